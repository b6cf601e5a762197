package interp

import (
	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/threads"
)

// IsUnlinked reports whether an instruction has yet to be quickened.
func IsUnlinked(op code.Op) bool {
	return op == bc.Ldc || op >= bc.Getstatic && op <= bc.Anewarray || op == bc.Checkcast || op == bc.Instanceof
}

// Link resolves what an instruction of method names, and quickens it. It initialises no class.
func (m *Machine) Link(t *threads.Thread, method *core.Method, in *code.Insn) error {
	defer t.ReleaseHandles(t.HandleMark())
	if m.observer != nil {
		site := jmm.Site{Method: method.ID(), Insn: core.OffsetOf(in)}
		m.observer.Linking(t, site)
		defer m.observer.Linked(t, site)
	}
	switch op := in.Snapshot().Op; op {
	case bc.Ldc:
		constant, err := m.Loader.ResolveConstant(t, method.Source(), in.Pool())
		if err != nil {
			return err
		}
		if constant.Root != 0 {
			m.quicken(in, code.LoadRoot, int32(constant.Root), 0)
		} else {
			m.quicken(in, code.Const, int32(constant.Bits), uint32(constant.Bits>>32))
		}
	case bc.Getstatic, bc.Putstatic, bc.Getfield, bc.Putfield:
		field, err := m.Loader.ResolveField(t, method, in.Pool(), op)
		if err != nil {
			return err
		}
		m.quicken(in, m.quickFieldOp(method, op, field), int32(field.Offset), uint32(field.ID()))
	case bc.Invokevirtual, bc.Invokespecial, bc.Invokestatic, bc.Invokeinterface, bc.Invokedynamic:
		return m.linkCall(t, method, in, op)
	case bc.Newarray:
		m.quicken(in, code.NewArray, int32(m.Loader.PrimitiveArray(core.Kind(in.C)).ID()), 0)
	case bc.New, bc.Anewarray, bc.Checkcast, bc.Instanceof:
		return m.linkClass(t, method, in, op)
	}
	return nil
}

func (m *Machine) quicken(in *code.Insn, op code.Op, x int32, y uint32) {
	m.linking.Lock()
	defer m.linking.Unlock()
	if IsUnlinked(in.Op) {
		in.Quicken(op, x, y)
	}
}

func fieldOp(op code.Op, field *core.Field) code.Op {
	get, put := code.GetAny, code.PutAny
	switch {
	case op == bc.Getstatic:
		return code.GetStatic
	case op == bc.Putstatic:
		return code.PutStatic
	case jmm.FieldMode(field) != jmm.Plain, heap.IsReferent(field):
	case field.Kind == core.Reference:
		get, put = code.Get32, code.PutRef
	case field.Kind.Size() == 4:
		get, put = code.Get32, code.Put32
	case field.Kind.IsWide():
		get, put = code.Get64, code.Put64
	}
	if op == bc.Getfield {
		return get
	}
	return put
}

func (m *Machine) linkClass(t *threads.Thread, method *core.Method, in *code.Insn, op code.Op) error {
	class, err := m.Loader.ResolveClass(t, method.Source(), in.Pool())
	if err != nil {
		return err
	}
	switch op {
	case bc.New:
		if op = code.NewObject; class.IsArray() || class.Access.Has(core.AccAbstract|core.AccInterface) {
			return core.InstantiationError.Errorf("%s", core.DottedName(class.Name.Get().String()))
		}
	case bc.Anewarray:
		op = code.NewArray
		if class, err = m.Loader.ArrayOf(t, class); err != nil {
			return err
		}
	case bc.Checkcast:
		op = code.Cast
	default:
		op = code.InstanceOf
	}
	m.quicken(in, op, int32(class.ID()), in.Y) // a type test from the cache has its profile
	return nil
}

func (m *Machine) linkCall(t *threads.Thread, method *core.Method, in *code.Insn, op code.Op) error {
	call := in.Call()
	if call.Failure != 0 {
		t.Pending = m.Root(call.Failure)
		return core.ErrPending
	}
	resolved, err := m.Loader.ResolveCall(t, method, in.Pool(), op)
	if err != nil && op == bc.Invokedynamic {
		return m.recordFailure(t, method, in, err)
	} else if err != nil {
		return err
	}

	m.linking.Lock()
	defer m.linking.Unlock()
	if in.Op != op || call.Failure != 0 {
		return nil
	}
	var named core.ClassID
	if op == bc.Invokeinterface {
		named = resolved.Named.ID()
	}
	if call.Target != resolved.Method.ID() || call.Named != named {
		call.ForgetReceivers() // those of an earlier process
	}
	call.Target, call.Named, call.Appendix = resolved.Method.ID(), named, resolved.Appendix
	switch {
	case op == bc.Invokestatic || op == bc.Invokedynamic:
		in.Quicken(code.CallStatic, in.X, 0)
	case resolved.Dispatch == core.Direct && op != bc.Invokeinterface:
		in.Quicken(code.CallDirect, in.X, 0)
	default:
		in.Quicken(code.CallVirtual, in.X, 0)
	}
	return nil
}

// recordFailure makes a LinkageError the lasting result of an invokedynamic (JVMS 5.4.3), unless
// another thread has settled the instruction first.
func (m *Machine) recordFailure(t *threads.Thread, method *core.Method, in *code.Insn, failure error) error {
	thrown, err := m.Throwable(t, failure)
	if err != nil {
		return err
	}
	linkageError, err := m.Loader.BootClass(t, string(core.LinkageError))
	if err != nil {
		return err
	}
	if !m.ClassOf(thrown.Ref()).IsSubtypeOf(linkageError) {
		t.Pending = thrown.Ref()
		return core.ErrPending
	}
	m.linking.Lock()
	defer m.linking.Unlock()
	if call := in.Call(); in.Op == bc.Invokedynamic && call.Failure == 0 {
		call.Failure = m.Arena.Of(core.OffsetOf(method)).NewRoot(thrown.Ref())
	}
	return nil
}
