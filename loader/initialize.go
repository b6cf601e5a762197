package loader

import (
	"errors"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

func stateOf(c *core.Class) core.ClassState { return core.ClassState(c.State.Load()) }

// Link verifies c and its supertypes, and completes their preparation. It may load classes. A class that fails
// stays as it was, so each later attempt fails afresh.
func (l *Loader) Link(t *threads.Thread, c *core.Class) error {
	if stateOf(c) != core.Loaded {
		return nil
	}
	if super := c.Super.Get(); super != nil {
		if err := l.Link(t, super); err != nil {
			return err
		}
	}
	for iface := range classesOf(&c.Interfaces) {
		if err := l.Link(t, iface); err != nil {
			return err
		}
	}
	if err := l.verify(t, c); err != nil {
		return err
	}
	if !c.Loader().IsBoot() {
		if err := l.constrainOverrides(c); err != nil {
			return err
		}
	}
	c.State.CompareAndSwap(uint32(core.Loaded), uint32(core.Linked))
	return nil
}

// Initialize follows JVMS 5.5. It returns at once if t is itself in the middle of initialising c.
func (l *Loader) Initialize(t *threads.Thread, c *core.Class) error {
	if c.IsInitialized() || c.Initializer.Load() == uint64(t.ID) {
		return nil
	}
	return l.initialize(t, c)
}

func (l *Loader) initializedBootClass(t *threads.Thread, name string) (*core.Class, error) {
	c, err := l.BootClass(t, name)
	if err != nil {
		return nil, err
	}
	return c, l.Initialize(t, c)
}

func (l *Loader) initialize(t *threads.Thread, c *core.Class) error {
	if err := l.Link(t, c); err != nil {
		return err
	}
	if l.observer != nil {
		if err := l.observer.Initializing(t, c); err != nil {
			return err
		}
	}
	found, claimErr := l.claim(t, c)
	if l.observer != nil && found != core.Linked {
		l.observer.Initialized(t, c, false)
	}
	switch {
	case claimErr != nil || found == core.Initialized:
		return claimErr
	case found == core.Erroneous:
		defer t.ReleaseHandles(t.HandleMark())
		return l.throwCaused(t, core.NoClassDefFoundError.Errorf("Could not initialize class %v", c), l.arena.Handle(c.InitFailure))
	}
	err := l.runInitializers(t, c)
	if err != nil {
		err = l.failInitialization(t, c, err)
	}
	if l.observer != nil {
		l.observer.Initialized(t, c, true)
	}
	l.initLock.Lock()
	defer l.initLock.Unlock()
	if err != nil {
		c.State.Store(uint32(core.Erroneous))
	} else {
		c.State.Store(uint32(core.Initialized))
	}
	c.Initializer.Store(0)
	l.initialized.Broadcast()
	return err
}

// claim waits until no other thread is initialising c, and returns the state that it then finds. If that
// is Linked, the job has become t's.
func (l *Loader) claim(t *threads.Thread, c *core.Class) (core.ClassState, error) {
	l.initLock.Lock()
	defer l.initLock.Unlock()
	t.AwaitClass(c)
	defer t.AwaitClass(nil)
	for stateOf(c) == core.Initializing {
		if err := l.initialized.Wait(t, &l.initLock); err != nil {
			return core.Initializing, err
		}
	}
	found := stateOf(c)
	if found == core.Linked {
		c.Initializer.Store(uint64(t.ID))
		c.State.Store(uint32(core.Initializing))
	}
	return found, nil
}

func (l *Loader) runInitializers(t *threads.Thread, c *core.Class) error {
	if err := l.setConstantValues(t, c); err != nil {
		return err
	}
	if super := c.Super.Get(); super != nil && !c.IsInterface() {
		if err := l.Initialize(t, super); err != nil {
			return err
		}
		if err := l.initializeInterfaces(t, c); err != nil {
			return err
		}
	}
	initializer := DeclaredMethod(c, core.InitializerName, "()V")
	if initializer == nil {
		return nil
	}
	_, err := l.invoker.Invoke(t, initializer)
	return err
}

// initializeInterfaces initialises the superinterfaces that have default methods, each after its own.
func (l *Loader) initializeInterfaces(t *threads.Thread, c *core.Class) error {
	for iface := range classesOf(&c.Interfaces) {
		err := l.initializeInterfaces(t, iface)
		if err == nil && iface.Is(core.DeclaresDefaults) {
			err = l.Initialize(t, iface)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) setConstantValues(t *threads.Thread, c *core.Class) error {
	fields := c.Fields.All()
	for i := range fields {
		f := &fields[i]
		if f.ConstantValue == 0 {
			continue
		}
		constant, err := l.ResolveConstant(t, c, f.ConstantValue)
		if err != nil {
			return err
		}
		l.heap.Store(l.mirror(c).Ref(), int64(f.Offset), f.Kind, f.Kind.Narrow(constant.Bits)|core.RefSlot(l.arena.Root(constant.Root)))
	}
	return nil
}

// failInitialization keeps an account of what went wrong for later users of c, and returns what this
// one is to throw.
func (l *Loader) failInitialization(t *threads.Thread, c *core.Class, err error) error {
	defer t.ReleaseHandles(t.HandleMark())
	thrown, err := l.invoker.Throwable(t, err)
	if err != nil {
		return err
	}
	if err := l.recordInitFailure(t, c, thrown); err != nil {
		return err
	}
	if extendsBootClass(l.arena.ClassOf(thrown.Ref()), anyError) {
		return throw(t, thrown)
	}
	return l.throwCaused(t, core.ExceptionInInitializerError.New(), thrown)
}

// recordInitFailure makes an error with the text and stack trace of the original, so that the class keeps
// nothing alive that the original refers to.
func (l *Loader) recordInitFailure(t *threads.Thread, c *core.Class, original core.Handle) error {
	// Early in boot the failure is fatal, and the class library cannot yet be relied on.
	if !l.hasModules() {
		return nil
	}
	text := l.arena.ClassOf(original.Ref()).String()
	if message := l.messageOf(original.Ref()); message != "" {
		text += ": " + message
	}
	record, err := l.invoker.Throwable(t, core.ExceptionInInitializerError.Errorf("Exception %s [in thread \"%s\"]", text, l.threadName(t)))
	if errors.Is(err, threads.ErrAbandoned) {
		return err
	}
	if err != nil || !isBootClass(l.arena.ClassOf(record.Ref()), string(core.ExceptionInInitializerError)) {
		return nil // there was no room for it, and the class does without
	}
	offsets := &l.Offsets
	l.setRefField(record.Ref(), offsets.backtrace, l.refField(original.Ref(), offsets.backtrace))
	l.setRefField(record.Ref(), offsets.stackTrace, l.refField(original.Ref(), offsets.stackTrace))
	l.heap.Store(record.Ref(), int64(offsets.depth), core.Int, l.heap.Load(original.Ref(), int64(offsets.depth), core.Int))
	c.InitFailure = homeOf(l, c).NewRoot(record.Ref())
	return nil
}

func (l *Loader) threadName(t *threads.Thread) string {
	if t.Object == core.Null {
		return ""
	}
	class := l.arena.ClassOf(t.Object)
	for !isBootClass(class, "java/lang/Thread") {
		class = class.Super.Get()
	}
	if name := l.refField(t.Object, FindField(class, "name").Offset); name != core.Null {
		return l.GoString(name)
	}
	return ""
}
