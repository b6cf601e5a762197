package linker

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
)

// downcall is the plan for calling C functions of one signature.
type downcall struct {
	arguments  []argument
	stackWords int
	results    []place
	result     core.Kind

	capturesErrno bool
	// isCritical says that the function is short and does not call back. The thread goes on running, so
	// the function may be given addresses in the Java heap.
	isCritical bool
	habit      threads.Habit
}

func (l *linker) bindEntryPoint(c *native.Class) {
	c.Nothing("registerNatives")
	native.Func7(c, "makeDowncallStub", l.makeDowncall)
	native.Func1(c, "freeDowncallStub0", func(_ native.Env, address core.Addr) (bool, error) {
		_, existed := l.downcalls.LoadAndDelete(address)
		foreign.Unshare(address)
		return existed, nil
	})
}

func (l *linker) makeDowncall(e native.Env, methodType, _, arguments, results core.Handle, _ bool, captured int32, needsTransition bool) (core.Addr, error) {
	if err := l.start(e); err != nil {
		return 0, err
	}
	d := &downcall{
		arguments: argumentsOf(e, methodType, arguments), results: placesOf(e, results, resultRegisters),
		result:        kindOf(native.FieldOf[*core.Class]("java/lang/invoke/MethodType", "rtype").Get(e, methodType)),
		capturesErrno: captured != 0, isCritical: !needsTransition,
	}
	for _, a := range d.arguments {
		if a.area == stackSlot {
			d.stackWords = max(d.stackWords, a.index+1)
		}
	}
	address := foreign.Share(d)
	l.downcalls.Store(address, nil)
	return address, nil
}

// bindDowncall binds the method that takes a function's arguments, and then its NativeEntryPoint.
func (l *linker) bindDowncall(c *native.Class) {
	plan := native.FieldOf[core.Addr](entryPointClass, "downcallStubAddress")
	c.Raw("linkToNative", func(caller native.Env, args []core.Slot) (result core.Slot, err error) {
		d, e := foreign.Shared[downcall](plan.GetIn(caller, args[len(args)-1].Ref())), l.rt.Enter(caller.Thread)
		placeholders := d.prepare(&e.Call, caller.Arena.Memory, args)
		if d.capturesErrno && e.Call.ErrnoAt == nil {
			e.Call.ErrnoAt = foreign.Errno()
		}
		if d.isCritical {
			e.Call.Invoke()
		} else {
			err = e.Invoke(&d.habit)
		}
		if err == nil {
			result = d.deliver(&e.Call, &placeholders)
		}
		e.Leave()
		return result, err
	})
}

func (d *downcall) prepare(c *foreign.Call, memory core.Memory, args []core.Slot) (placeholders [placeholderCount]core.Addr) {
	c.Begin(0, d.stackWords)
	for _, a := range d.arguments {
		word := uint64(args[0])
		if a.kind == core.Reference { // an array or null, and then an offset
			if word = uint64(args[1]); args[0].Ref() != core.Null {
				word += uint64(memory.Object(args[0].Ref()))
			}
		}
		if args = args[1:]; a.kind.IsWide() {
			args = args[1:]
		}
		switch a.area {
		case intRegister:
			c.Set(foreign.Place(a.index), word)
		case floatRegister:
			c.Set(foreign.FirstFloat+foreign.Place(a.index), word)
		case stackSlot:
			c.Set(foreign.FirstStack+foreign.Place(a.index), word)
		case placeholder:
			placeholders[a.index] = core.Addr(word)
		case nowhere:
		}
	}
	c.Function = placeholders[targetAddress]
	return placeholders
}

func (d *downcall) deliver(c *foreign.Call, placeholders *[placeholderCount]core.Addr) core.Slot {
	if d.capturesErrno {
		*core.At[int32](placeholders[capturedState]) = c.Errno
	}
	if len(d.results) == 1 {
		return slotOf(d.result, *d.results[0].in(&c.Result))
	}
	eachBuffered(placeholders[returnBuffer], d.results, func(p place, word *uint64) { *word = *p.in(&c.Result) })
	return 0
}
