package interp

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/threads"
)

// Observe installs an observer, before any Java code runs.
func (m *Machine) Observe(o jmm.Observer) { m.observer = o }

// Observer returns the VM's observer, or nil.
func (m *Machine) Observer() jmm.Observer { return m.observer }

func (m *Machine) eventsOf(method *core.Method) jmm.Events {
	if m.observer == nil {
		return 0
	}
	return m.observer.Watch(method)
}

// observedOps gives the observed form of each field access, from getstatic on.
var observedOps = [...]code.Op{code.ObservedGetStatic, code.ObservedPutStatic, code.ObservedGet, code.ObservedPut}

// quickFieldOp returns the instruction that a field access of method becomes.
func (m *Machine) quickFieldOp(method *core.Method, op code.Op, field *core.Field) code.Op {
	if m.eventsOf(method)&jmm.Accesses != 0 && m.observer.WatchField(method, field) {
		return observedOps[op-bc.Getstatic]
	}
	return fieldOp(op, field)
}

// Site is where an interpreted frame stands.
func (f *Frame) Site() jmm.Site { return jmm.Site{Method: f.Method, Insn: core.Offset(f.pc)} }

// Caller returns the frame under one that is not compiled. It is valid only below the thread's StackBase.
func (f *Frame) Caller() *Frame { return f.caller() }

// ActivationAt translates a site.
func (m *Machine) ActivationAt(site jmm.Site) Activation {
	method := m.Method(site.Method)
	body := code.BodyOf(method)
	return Activation{method, int(body.BCIs.All()[body.IndexOf(core.At[code.Insn](m.Addr(site.Insn)))])}
}

// SkipToReturn is for an observer that has done a method's work during its entry. The frame, which holds
// no lock, goes on at one of its returns.
func (m *Machine) SkipToReturn(f *Frame, result core.Slot) {
	insns := code.BodyOf(m.Method(f.Method)).Insns.All()
	exit := &insns[slices.IndexFunc(insns, func(in code.Insn) bool { return in.Op == bc.Ireturn || in.Op == bc.Return })]
	f.Slots()[exit.B] = result
	f.pc = core.AddrOf(exit) - code.InsnSize // the entry's own completion steps forward
}

// stepObserved runs an instruction that calls the observer.
func (m *Machine) stepObserved(t *threads.Thread, f *Frame) (err error) {
	in, r := f.Insn(), registers(core.AddrOf(f))
	a := jmm.Access{Object: core.HandleAt(core.RefIn(r.at(in.B))), Kind: in.Kind, Site: f.Site()}
	switch in.Op {
	case code.ObservedGet, code.ObservedPut, code.ObservedGetStatic, code.ObservedPutStatic:
		field := m.Field(core.FieldID(in.Y))
		a.Offset, a.Field, a.Mode = int64(in.X), field.ID(), jmm.FieldMode(field)
		if field.IsStatic() {
			class := field.Class.Get()
			if !Usable(class, t.ID) {
				return m.Loader.Initialize(t, class)
			}
			a.Object = m.Handle(class.Mirror)
		} else if a.Object.IsNull() {
			return core.NullPointerException.New()
		}
	case code.ObservedLoad, code.ObservedStore:
		if a.Kind, err = m.checkElement(t, r, f); err != nil {
			return err
		}
		a.Offset = core.DataOffset + int64(r.int(in.C))<<a.Kind.Shift()
	case code.ObservedFreeze:
		m.observer.Freeze(t, r.ref(0))
		jmm.Issue(jmm.Freeze)
	case code.ObservedEntry:
		err = m.observer.Entered(t, m.Method(f.Method))
	default:
		err = m.observer.Looping(t, a.Site)
	}
	var result core.Slot
	switch in.Op {
	case code.ObservedGet, code.ObservedGetStatic, code.ObservedLoad:
		if result, err = m.observer.Load(t, a); err == nil {
			*r.at(in.A) = result
		}
	case code.ObservedPut, code.ObservedPutStatic, code.ObservedStore:
		value := r.at(in.A)
		if a.Kind != a.Kind.Widened() {
			// The register may be a local variable, which keeps its value. No call is under way, so Args is free.
			value = &t.Args[0]
			*value = a.Kind.Narrow(*r.at(in.A))
		}
		err = m.observer.Store(t, a, value)
	}
	if err == nil {
		f.pc += code.InsnSize
	}
	return err
}

// checkElement makes the checks of an observed element access, and returns the kind of the element.
func (m *Machine) checkElement(t *threads.Thread, r registers, f *Frame) (core.Kind, error) {
	in := f.Insn()
	if !m.outOfBounds(r, in) {
		class := m.ClassOf(r.ref(in.B))
		if class.Shape != core.ShapeRefArray {
			return class.Element, nil
		}
		if in.Op == code.ObservedLoad || r.ref(in.A) == core.Null || m.ClassOf(r.ref(in.A)).IsSubtypeOf(class.Component.Get()) {
			return core.Reference, nil
		}
	}
	plain := *in
	plain.Op = code.Op(in.Y)
	return core.Void, m.fault(t, &plain, f.Slots())
}
