package interp

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

// Native is the Go body of a method. args is its frame, whose references the collector updates.
type Native func(t *threads.Thread, args []core.Slot) (core.Slot, error)

// Natives supplies the bodies of native methods, and of intrinsic ones that have bytecode too.
type Natives interface {
	// Find returns nil if it has no body for the method.
	Find(m *core.Method) Native
}

// call begins a call whose arguments are in Block.Args.
func (m *Machine) call(t *threads.Thread, method *core.Method) Transfer {
	switch {
	case method.Entry.Load() != 0:
		return m.compiler.Call(t, method)
	case method.Native.Load() != 0:
		return Outcome(m.CallNative(t, method))
	case method.Replacement.Get() != nil:
		return Calling(method.Current())
	case method.Body.Load() != 0:
		return m.enter(t, method)
	default:
		return m.callIrregular(t, method)
	}
}

// callIrregular handles a method's first call, and the methods that have no body to run.
func (m *Machine) callIrregular(t *threads.Thread, method *core.Method) Transfer {
	var err error
	switch {
	case method.Linker != core.NoLinker:
		method, err = m.followLinker(t, method)
	case method.Failure.Get() != nil || method.Access.Has(core.AccAbstract):
		err = loader.SelectionError(method, m.ClassOf(t.Args[0].Ref()))
	default:
		err = m.Prepare(method)
	}
	if err != nil {
		return Throwing(err)
	}
	return Calling(method)
}

// Prepare binds a method to its Go body or decodes it. It runs no Java code and reaches no safepoint.
func (m *Machine) Prepare(method *core.Method) error {
	isNative := method.Access.Has(core.AccNative)
	if (isNative || method.Is(core.Intrinsic)) && m.bind(method) {
		return nil
	}
	if isNative {
		return core.UnsatisfiedLinkError.Errorf("%s", core.DottedName(method.Class.Get().Name.Get().String())+
			"."+method.Name.Get().String()+method.Descriptor.Get().String())
	}
	_, err := code.DecodeObserved(m.Arena, method, m.fuel, m.eventsOf(method))
	return err
}

func (m *Machine) bind(method *core.Method) bool {
	m.linking.Lock()
	defer m.linking.Unlock()
	if method.Native.Load() != 0 {
		return true
	}
	body := m.natives.Find(method)
	if body == nil {
		return false
	}
	m.bindTo(method, body)
	return true
}

// Bind gives a native method a body, in place of any that it has.
func (m *Machine) Bind(method *core.Method, body Native) {
	m.linking.Lock()
	defer m.linking.Unlock()
	m.bindTo(method, body)
}

func (m *Machine) bindTo(method *core.Method, body Native) {
	bound := append(*m.bound.Load(), body)
	m.bound.Store(&bound)
	m.Arena.OnRewind(func() { m.bound.Store(new((*m.bound.Load())[:len(*m.bound.Load())-1])) })
	method.Native.Store(uint32(len(bound)))
}

// enter pushes the frame of an interpreted method.
func (m *Machine) enter(t *threads.Thread, method *core.Method) Transfer {
	body := code.BodyOf(method)
	if m.Overflows(t, t.SP-core.Addr(FrameSize(body))) {
		return Throwing(core.StackOverflowError.New())
	}
	args := t.Args[:method.Args.Len]
	f := PushInterpreted(t, method, 0)
	copy(f.Slots(), args)
	body.Calls++
	body.Fuel -= CallFuel
	if body.Fuel >= 0 && !t.PollRequested() {
		return Transfer{Action: Interpret}
	}
	if err := m.checkIn(t, method, nil); err != nil {
		Pop(t) // the method has not begun, so its handlers do not apply
		return Throwing(err)
	}
	if method.Entry.Load() == 0 {
		return Transfer{Action: Interpret}
	}
	copy(args, f.Slots())
	Pop(t)
	return Calling(method)
}

// checkIn answers a poll and reports spent fuel, on entry to a method or at one of its loops.
func (m *Machine) checkIn(t *threads.Thread, method *core.Method, loop *code.Insn) error {
	if body := code.BodyOf(method); body.Fuel < 0 && m.compiler == nil {
		body.Fuel = m.fuel
	} else if body.Fuel < 0 {
		if err := m.compiler.Hot(t, method, loop); err != nil {
			return err
		}
	}
	if t.PollRequested() {
		return t.PollJava()
	}
	return nil
}

// CallNative runs the Go body of a bound method on the arguments in Block.Args.
func (m *Machine) CallNative(t *threads.Thread, method *core.Method) (result core.Slot, err error) {
	caller, handles := t.SP, t.HandleMark()
	// The frame is small and makes no call without an Entry frame, so the reserve covers it.
	args := push(t, Arguments, FrameHeaderSize+8*method.Args.Len, method.ID()).Slots()
	for i := range args {
		args[i] = t.Args[i]
	}
	body := (*m.bound.Load())[method.Native.Load()-1]
	if method.Access.Has(core.AccSynchronized) {
		result, err = m.callLocked(t, method, body, args)
	} else {
		result, err = body(t, args)
	}
	jmm.Issue(jmm.Freeze) // a native builds objects, strings among them, with no constructor
	if threads.IsUnwinding(err) {
		return 0, err // the frame stays until [Machine.Resume]
	} else if err = t.Interject(err); err != nil {
		err = m.raise(t, err) // while the native's frame is there to be traced
	}
	t.ReleaseHandles(handles)
	t.SP = caller
	return result, err
}

func (m *Machine) callLocked(t *threads.Thread, method *core.Method, body Native, args []core.Slot) (core.Slot, error) {
	lock := m.Handle(method.Class.Get().Mirror)
	if !method.IsStatic() {
		lock = t.NewHandle(args[0].Ref())
	}
	if err := m.Monitors.Enter(t, lock.Ref()); err != nil {
		return 0, err
	}
	result, err := body(t, args)
	if exitErr := m.Monitors.Exit(t, lock.Ref()); err == nil {
		err = exitErr
	}
	return result, err
}

// followLinker finds the method to which one of java.lang.invoke's linkers leads. The trailing
// MemberName needs no removal: the target simply takes one argument fewer.
func (m *Machine) followLinker(t *threads.Thread, linker *core.Method) (*core.Method, error) {
	first, member := t.Args[0].Ref(), t.Args[linker.Args.Len-1].Ref()
	if first == core.Null && linker.Linker != core.LinkToStatic {
		return nil, core.NullPointerException.New()
	}
	switch linker.Linker {
	case core.InvokeBasic:
		return m.Loader.BasicTarget(first), nil
	case core.LinkToVirtual, core.LinkToInterface:
		return selectMethod(m.ClassOf(first), m.Loader.MemberTarget(member))
	default:
		return m.Loader.MemberTarget(member), nil
	}
}

func selectMethod(receiver *core.Class, method *core.Method) (*core.Method, error) {
	if selected := receiver.Select(method); selected != nil {
		return selected, nil
	}
	return nil, notImplemented(receiver, method.Class.Get())
}

func notImplemented(receiver, iface *core.Class) error {
	return core.IncompatibleClassChangeError.Errorf("Class %s does not implement the requested interface %s",
		core.DottedName(receiver.Name.Get().String()), core.DottedName(iface.Name.Get().String()))
}

// dispatch selects the target of a virtual call that missed the first entry of its inline cache.
func (m *Machine) dispatch(call *code.Call, class core.ClassID) (*core.Method, error) {
	if second := code.Selection(call.Seen[1].Load()); second.Class() == class {
		code.Count(&call.Hits[1])
		return m.Method(second.Method()), nil
	}
	receiver := m.Class(class)
	if call.Named != 0 && !receiver.IsSubtypeOf(m.Class(call.Named)) {
		return nil, notImplemented(receiver, m.Class(call.Named))
	}
	selected, err := selectMethod(receiver, m.Method(call.Target))
	if err != nil {
		return nil, err
	}
	entry := 0
	for ; entry < len(call.Seen); entry++ {
		seen := &call.Seen[entry]
		if old := code.Selection(seen.Load()); old == 0 || call.Hits[len(call.Seen)] == 0 && m.isDisplaced(call, entry) {
			seen.CompareAndSwap(uint64(old), uint64(code.Selects(class, selected.ID())))
			call.Hits[entry] = 0
		}
		if code.Selection(seen.Load()).Class() == class {
			break
		}
	}
	if code.Count(&call.Hits[entry]); entry == len(call.Seen) {
		call.Reconsider(code.Selects(class, selected.ID()))
	}
	return selected, nil
}

// isDisplaced reports whether an entry of a full inline cache names a class that only an earlier process
// has loaded, which may since have been edited.
func (m *Machine) isDisplaced(call *code.Call, entry int) bool {
	return call.Seen[len(call.Seen)-1].Load() != 0 && m.Class(code.Selection(call.Seen[entry].Load()).Class()).Dormant.Load()
}
