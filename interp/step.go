package interp

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

// step is the interpreter's slow path. It runs the newest frame's instruction, or removes what kept
// the loop from running it, or returns what it throws.
func (m *Machine) step(t *threads.Thread, f *Frame) error {
	in, r := f.Insn(), f.Slots()
	var result core.Ref
	var err error
	switch op := in.Opcode(); op {
	case code.GetStatic, code.PutStatic:
		return m.Loader.Initialize(t, m.Field(core.FieldID(in.Y)).Class.Get())
	case code.CallStatic:
		return m.Loader.Initialize(t, m.Method(in.Call().Target).Class.Get())
	case code.NewObject:
		class := m.Class(core.ClassID(in.X))
		if !Usable(class, t.ID) {
			return m.Loader.Initialize(t, class)
		}
		result, err = m.Heap.NewObject(t, class)
	case code.NewArray:
		result, err = m.Heap.NewArray(t, m.Class(core.ClassID(in.X)), r[in.B].Int())
	case bc.Multianewarray:
		result, err = m.multianewarray(t, f)
	case code.Finalize:
		err = m.RegisterFinalizer(t, r[in.B].Ref())
	case bc.Checkcast, bc.Instanceof:
		// Null passes the one and fails the other even if the class cannot be resolved.
		if err = m.Link(t, m.Method(f.Method), in); !core.IsJavaException(err) || r[in.B].Ref() != core.Null {
			return err
		}
		t.Pending, err = core.Null, nil
	case bc.Monitorenter, bc.Monitorexit, code.Unlock:
		err = m.stepLock(t, f)
	default:
		if code.IsObserved(op) {
			return m.stepObserved(t, f)
		}
		if IsUnlinked(op) {
			return m.Link(t, m.Method(f.Method), in)
		}
		return m.fault(t, in, r)
	}
	if err == nil {
		f.Complete(core.RefSlot(result))
	}
	return err
}

// Usable reports whether a thread may use a class without waiting for its initialisation.
func Usable(c *core.Class, thread core.ThreadID) bool {
	state := core.ClassState(c.State.Load())
	return state == core.Initialized || state == core.Initializing && c.Initializer.Load() == uint64(thread)
}

// fault returns the exception of an instruction whose checks fail. It returns nil if they hold, which
// happens when another thread quickened the instruction just after the loop had declined it.
func (m *Machine) fault(t *threads.Thread, in *code.Insn, r []core.Slot) error {
	op := in.Opcode()
	switch {
	case op == bc.Return || op == bc.Ireturn:
		return core.IllegalMonitorStateException.New()
	case code.IsDivision(op):
		return core.ArithmeticException.Errorf("/ by zero")
	case op == code.Const || op == code.LoadRoot || op == code.InstanceOf:
		return nil
	}
	object := r[in.B].Ref()
	switch {
	case op == code.Cast:
		if class := m.Class(core.ClassID(in.X)); object != core.Null && !m.ClassOf(object).IsSubtypeOf(class) {
			return loader.CastError(m.ClassOf(object), class)
		}
	case object == core.Null:
		return core.NullPointerException.New()
	case op == bc.Athrow:
		t.Pending = object
		return core.ErrPending
	case op >= bc.Iaload && op <= bc.Sastore:
		if index, length := r[in.C].Int(), m.Length(object); index < 0 || index >= length {
			return core.ArrayIndexOutOfBoundsException.Errorf("Index %d out of bounds for length %d", index, length)
		}
		return core.ArrayStoreException.Errorf("%s", core.DottedName(m.ClassOf(r[in.A].Ref()).Name.Get().String()))
	}
	return nil
}

func (m *Machine) stepLock(t *threads.Thread, f *Frame) error {
	in, own := f.Insn(), t.Locks()[f.Locks/core.LockRecordSize:]
	if in.Op == code.Unlock {
		if len(own) != 1 {
			return core.IllegalMonitorStateException.New()
		}
		return m.Monitors.Exit(t, own[0].Object)
	}
	switch object := f.Slots()[in.B].Ref(); {
	case object == core.Null:
		return core.NullPointerException.New()
	case in.Op == bc.Monitorenter:
		return m.Monitors.Enter(t, object)
	case slices.ContainsFunc(own, func(record core.LockRecord) bool { return record.Object == object }):
		return m.Monitors.Exit(t, object)
	default:
		return core.IllegalMonitorStateException.Errorf("current thread is not owner")
	}
}

// RegisterFinalizer hands an object whose class has a finalizer to the class library.
func (m *Machine) RegisterFinalizer(t *threads.Thread, object core.Ref) error {
	defer t.ReleaseHandles(t.HandleMark())
	held := t.NewHandle(object)
	register := m.registerFinalizer.Load()
	if register == nil {
		class, err := m.Loader.BootClass(t, "java/lang/ref/Finalizer")
		if err != nil {
			return err
		}
		if err = m.Loader.Initialize(t, class); err != nil {
			return err
		}
		register = loader.FindMethod(class, "register", "(Ljava/lang/Object;)V")
		m.registerFinalizer.Store(register)
		m.Arena.OnRewind(func() { m.registerFinalizer.Store(nil) })
	}
	_, err := m.Invoke(t, register, held.Slot())
	return err
}

func (m *Machine) multianewarray(t *threads.Thread, f *Frame) (core.Ref, error) {
	in := f.Insn()
	class, err := m.Loader.ResolveClass(t, m.Method(f.Method).Source(), in.Pool())
	if err != nil {
		return core.Null, err
	}
	var lengths []int32
	for _, reg := range in.Call().Args.All() {
		lengths = append(lengths, f.Slots()[reg].Int())
	}
	return m.NewMultiArray(t, class, lengths)
}

// NewMultiArray makes an array of the given class, and arrays within it for each further length.
func (m *Machine) NewMultiArray(t *threads.Thread, class *core.Class, lengths []int32) (core.Ref, error) {
	element := class
	for _, length := range lengths {
		if !element.IsArray() {
			return core.Null, core.VerifyError.Errorf("%v has fewer than %d dimensions", class.Name.Get(), len(lengths))
		}
		if element = element.Component.Get(); length < 0 {
			return core.Null, core.NegativeArraySizeException.Errorf("%d", length)
		}
	}
	return m.newNested(t, class, lengths)
}

func (m *Machine) newNested(t *threads.Thread, class *core.Class, lengths []int32) (core.Ref, error) {
	array, err := m.Heap.NewArray(t, class, lengths[0])
	if err != nil || len(lengths) == 1 {
		return array, err
	}
	defer t.ReleaseHandles(t.HandleMark())
	outer := t.NewHandle(array)
	for i := range int64(lengths[0]) {
		inner, err := m.newNested(t, class.Component.Get(), lengths[1:])
		if err != nil {
			return core.Null, err
		}
		m.Heap.StoreRef(outer.Ref(), core.DataOffset+i<<core.Reference.Shift(), inner)
	}
	return outer.Ref(), nil
}
