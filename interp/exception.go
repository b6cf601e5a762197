package interp

import (
	"errors"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
)

// unwind throws err in the newest frame. It returns the way to a handler, or else throws what leaves
// the current call from Go.
func (m *Machine) unwind(t *threads.Thread, err error) Transfer {
	for {
		if err = m.raise(t, err); !isPending(err) {
			return Throwing(err)
		}
		switch f := Top(t); f.Type {
		case Compiled:
			next := m.compiler.Unwind(t)
			if err = next.Err; err == nil {
				return next
			}
		case Interpreted:
			var caught bool
			if caught, err = m.findHandler(t, f); caught {
				return Transfer{Action: Interpret}
			}
			if isPending(err) {
				err = m.leaveAbruptly(t, f)
			}
		default:
			return Throwing(err)
		}
	}
}

// findHandler moves a frame to the handler of the pending exception, if it has one. A catch type that
// fails to resolve replaces the exception, and the search goes on with the handlers after it.
func (m *Machine) findHandler(t *threads.Thread, f *Frame) (caught bool, err error) {
	method := m.Method(f.Method)
	body := code.BodyOf(method)
	at := body.IndexOf(f.Insn())
	for _, catch := range body.Catches.All() {
		if !catch.Covers(at) {
			continue
		}
		if catch.Type != 0 {
			class, err := m.catchType(t, method.Source(), catch.Type)
			if err != nil && !isPending(err) {
				return false, err
			}
			if err != nil || !m.ClassOf(t.Pending).IsSubtypeOf(class) {
				continue
			}
		}
		f.pc = core.AddrOf(body.At(catch.Target))
		return true, nil
	}
	return false, core.ErrPending
}

func (m *Machine) catchType(t *threads.Thread, from *core.Class, index core.PoolIndex) (*core.Class, error) {
	if class := loader.ResolvedClass(from, index); class != nil {
		return class, nil
	}
	defer t.ReleaseHandles(t.HandleMark())
	thrown := t.NewHandle(t.Pending)
	t.Pending = core.Null
	if m.observer != nil {
		m.observer.Linking(t, jmm.Site{})
		defer m.observer.Linked(t, jmm.Site{})
	}
	class, err := m.Loader.ResolveClass(t, from, index)
	if err != nil {
		return nil, m.raise(t, err)
	}
	t.Pending = thrown.Ref()
	return class, nil
}

// leaveAbruptly pops a frame and releases its locks. If it holds any but a synchronized method's own,
// it has broken structured locking (JVMS 2.11.10), and that becomes the exception.
func (m *Machine) leaveAbruptly(t *threads.Thread, f *Frame) error {
	err := core.ErrPending
	if held := LocksHeld(t) - f.Locks; held > core.LockRecordSize || held != 0 && !code.HoldsOwnLock(m.Method(f.Method)) {
		err = m.raise(t, core.IllegalMonitorStateException.New())
	}
	for LocksHeld(t) > f.Locks {
		if exitErr := m.Monitors.Exit(t, newestLock(t)); exitErr != nil {
			err = exitErr
			break
		}
	}
	Pop(t)
	return err
}

func newestLock(t *threads.Thread) core.Ref {
	return core.At[core.LockRecord](t.LockTop - core.LockRecordSize).Object
}

// isPending is on the path of every exception, and ErrPending is never wrapped.
func isPending(err error) bool { return err == core.ErrPending } //nolint:errorlint

// raise gives a requested exception its object, and makes that the pending one. Other errors pass.
func (m *Machine) raise(t *threads.Thread, err error) error {
	if isPending(err) {
		return err
	}
	request, ok := errors.AsType[*core.Exception](err)
	if !ok {
		return err
	}
	defer t.ReleaseHandles(t.HandleMark())
	t.Pending = core.Null
	if request.Class == core.StackOverflowError || request.Class == core.OutOfMemoryError {
		return m.raiseExhaustion(t, request)
	}
	return m.raiseNew(t, request)
}

func (m *Machine) raiseNew(t *threads.Thread, request *core.Exception) error {
	class, err := m.Loader.BootClass(t, string(request.Class))
	if err != nil {
		return m.raiseOwnFailure(t, request, err)
	}
	descriptor, args := "()V", []core.Handle(nil)
	if request.Message != "" {
		message, err := m.Loader.NewString(t, request.Message)
		if err != nil {
			return m.raiseOwnFailure(t, request, err)
		}
		descriptor, args = "(Ljava/lang/String;)V", []core.Handle{t.NewHandle(message)}
	}
	throwable, err := m.Construct(t, class, descriptor, args...)
	if err != nil {
		return m.raiseOwnFailure(t, request, err)
	}
	t.Pending = throwable.Ref()
	return core.ErrPending
}

// raiseOwnFailure handles an error in the making of an exception. Only a lack of stack or heap is
// Java's to catch: anything else means that the class library is unusable, and would recur for ever.
func (m *Machine) raiseOwnFailure(t *threads.Thread, request *core.Exception, err error) error {
	failure, requested := errors.AsType[*core.Exception](err)
	if !requested || failure.Class == core.StackOverflowError || failure.Class == core.OutOfMemoryError {
		return m.raise(t, err)
	}
	return errors.New("cannot construct " + request.Error() + ": " + failure.Error())
}

// raiseExhaustion constructs an error with the help of the stack's reserve. If stack or heap runs out
// meanwhile, an error made at start-up stands in.
func (m *Machine) raiseExhaustion(t *threads.Thread, request *core.Exception) error {
	if t.Recovering {
		spare := m.spareOutOfMemory
		if request.Class == core.StackOverflowError {
			spare = m.spareStackOverflow
		}
		if t.Pending = m.Root(spare); t.Pending == core.Null {
			return errors.New(request.Error() + " during start-up")
		}
		return core.ErrPending
	}
	limit := t.StackLimit
	t.Recovering = true
	t.SetStackLimit(limit - core.StackReserve/2)
	err := m.raiseNew(t, request)
	t.SetStackLimit(limit)
	t.Recovering = false
	return err
}

// PrepareErrors makes the errors that are thrown when there is no room to make one.
func (m *Machine) PrepareErrors(t *threads.Thread) error {
	defer t.ReleaseHandles(t.HandleMark())
	outOfMemory, err := m.Throwable(t, core.OutOfMemoryError.Errorf("Java heap space"))
	if err != nil {
		return err
	}
	stackOverflow, err := m.Throwable(t, core.StackOverflowError.New())
	if err != nil {
		return err
	}
	m.spareOutOfMemory, m.spareStackOverflow = m.Arena.NewRoot(outOfMemory.Ref()), m.Arena.NewRoot(stackOverflow.Ref())
	// As on HotSpot, an error that all threads share takes no suppressed exceptions, cause or trace.
	for _, name := range []string{"suppressedExceptions", "cause", "stackTrace"} {
		if field := loader.FindField(m.Loader.Known.Throwable, name); field != nil {
			m.Heap.StoreRef(outOfMemory.Ref(), int64(field.Offset), core.Null)
			m.Heap.StoreRef(stackOverflow.Ref(), int64(field.Offset), core.Null)
		}
	}
	return nil
}

// Throwable returns the object of a Java exception, which is then no longer pending. Any other error
// comes back as the error.
func (m *Machine) Throwable(t *threads.Thread, err error) (core.Handle, error) {
	if err = m.raise(t, err); !isPending(err) {
		return core.Handle{}, err
	}
	thrown := t.NewHandle(t.Pending)
	t.Pending = core.Null
	return thrown, nil
}

// Construct initialises a class, and makes an instance with a constructor that takes only references.
func (m *Machine) Construct(t *threads.Thread, class *core.Class, descriptor string, args ...core.Handle) (core.Handle, error) {
	constructor := loader.FindMethod(class, "<init>", descriptor)
	if constructor == nil || constructor.Class.Get() != class {
		return core.Handle{}, core.NoSuchMethodError.Errorf("%v.<init>%s", class.Name.Get(), descriptor)
	}
	if err := m.Loader.Initialize(t, class); err != nil {
		return core.Handle{}, err
	}
	object, err := m.Heap.NewObject(t, class)
	if err != nil {
		return core.Handle{}, err
	}
	this := t.NewHandle(object)
	slots := append(make([]core.Slot, 0, 8), this.Slot())
	for _, arg := range args {
		slots = append(slots, arg.Slot())
	}
	_, err = m.Invoke(t, constructor, slots...)
	return this, err
}
