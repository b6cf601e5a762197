package linker

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
)

// upcall is the plan for a C function that invokes a method handle. The handle catches all that its target
// throws, and ends the program.
type upcall struct {
	handle    core.Root
	arguments []argument
	results   []place
}

func (l *linker) makeUpcall(e native.Env, handle, _, registers core.Handle, _ bool, _ int64) (core.Addr, error) {
	if err := l.start(e); err != nil {
		return 0, err
	}
	storages := func(name string) core.Handle {
		return native.FieldOf[core.Handle](abiPackage+"UpcallLinker$CallRegs", name).Get(e, registers)
	}
	methodType := native.FieldOf[core.Handle]("java/lang/invoke/MethodHandle", "type").Get(e, handle)
	u := &upcall{e.Arena.NewRoot(handle.Ref()), argumentsOf(e, methodType, storages("argRegs")), placesOf(e, storages("retRegs"), resultRegisters)}
	function, err := foreign.NewCallback(l.rt.Callback(u.run))
	if err != nil {
		e.Arena.FreeRoot(u.handle)
		return 0, core.OutOfMemoryError.Errorf("Failed to allocate upcall stub: %v", err)
	}
	l.upcalls.Store(function, u.handle)
	return function, nil
}

func (l *linker) freeUpcall(e native.Env, function core.Addr) (bool, error) {
	handle, existed := l.upcalls.LoadAndDelete(function)
	if existed {
		foreign.FreeCallback(function)
		e.Arena.FreeRoot(handle.(core.Root))
	}
	return existed, nil
}

func (u *upcall) run(e native.Env, f *foreign.Frame) error {
	var few [8]core.Slot
	handle := e.Arena.Root(u.handle)
	slots := append(few[:0], core.RefSlot(handle))
	buffer := core.AddrOf(f) // whose registers are not needed once they have been read
	for _, a := range u.arguments {
		word := uint64(buffer)
		switch a.area {
		case intRegister:
			word = f.Ints[a.index]
		case floatRegister:
			word = f.Floats[a.index][0]
		case stackSlot:
			word = *core.At[uint64](f.Stack + core.Addr(8*a.index))
		case placeholder, nowhere:
		}
		if slots = append(slots, slotOf(a.kind, word)); a.kind.IsWide() {
			slots = append(slots, 0)
		}
	}
	result, err := e.Machine.Invoke(e.Thread, e.Loader.BasicTarget(handle), slots...)
	if len(u.results) == 1 {
		f.Return(uint64(result))
	} else {
		eachBuffered(buffer, u.results, func(p place, word *uint64) { *p.in(&f.Result) = *word })
	}
	return err
}
