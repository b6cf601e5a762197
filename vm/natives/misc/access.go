package misc

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/vm/native"
)

// An access has the frame: this, base, offset (two slots), then its values.
const (
	baseSlot, offsetSlot, valueSlot = 1, 2, 4
	location                        = "(Ljava/lang/Object;J"
)

type accessType struct {
	name, descriptor string
	kind             core.Kind
}

// accessTypes starts with the three types that have atomic operations of their own. The library builds
// those of the rest from them.
var accessTypes = [...]accessType{
	{"Int", "I", core.Int}, {"Long", "J", core.Long}, {"Reference", "Ljava/lang/Object;", core.Reference},
	{"Short", "S", core.Short}, {"Char", "C", core.Char},
	{"Boolean", "Z", core.Boolean}, {"Byte", "B", core.Byte}, {"Float", "F", core.Float}, {"Double", "D", core.Double},
}

// bindAccesses binds the native accessors, and also the intrinsic ones, whose bytecode would order
// more than their mode asks or loop where one instruction does.
func bindAccesses(c *native.Class) {
	for _, t := range accessTypes {
		t.bindPair(c, "", jmm.Plain, "", jmm.Plain)
		t.bindPair(c, "Opaque", jmm.Opaque, "Opaque", jmm.Opaque)
		t.bindPair(c, "Acquire", jmm.Acquire, "Release", jmm.Release)
		t.bindPair(c, "Volatile", jmm.Volatile, "Volatile", jmm.Volatile)
	}
	for _, t := range accessTypes[:3] {
		t.bindAtomics(c)
	}
	bindFence(c, "loadFence", jmm.LoadFence)
	bindFence(c, "storeFence", jmm.StoreFence)
	bindFence(c, "fullFence", jmm.FullFence)
}

func (t accessType) bindPair(c *native.Class, getSuffix string, getMode jmm.Mode, putSuffix string, putMode jmm.Mode) {
	kind := t.kind
	bindAccess(c, "get"+t.name+getSuffix+location+")"+t.descriptor, func(e native.Env, args []core.Slot) core.Slot {
		value := jmm.Load(e.Heap, args[baseSlot].Ref(), args[offsetSlot].Long(), kind, getMode)
		if kind == core.Boolean {
			value = core.BoolSlot(value != 0) // Unsafe may have stored any byte there
		}
		return value
	})
	bindAccess(c, "put"+t.name+putSuffix+location+t.descriptor+")V", func(e native.Env, args []core.Slot) core.Slot {
		jmm.Store(e.Heap, args[baseSlot].Ref(), args[offsetSlot].Long(), kind, putMode, args[valueSlot])
		return 0
	})
}

func (t accessType) bindAtomics(c *native.Class) {
	kind, updateSlot := t.kind, valueSlot+1
	if kind.IsWide() {
		updateSlot++
	}
	exchange := func(e native.Env, args []core.Slot) core.Slot {
		return jmm.CompareAndExchange(e.Heap, args[baseSlot].Ref(), args[offsetSlot].Long(), kind, args[valueSlot], args[updateSlot])
	}
	compareAndSet := func(e native.Env, args []core.Slot) core.Slot {
		return core.BoolSlot(exchange(e, args) == args[valueSlot])
	}
	one, two := location+t.descriptor+")", location+t.descriptor+t.descriptor+")"
	bindAccess(c, "compareAndExchange"+t.name+two+t.descriptor, exchange)
	bindAccess(c, "compareAndSet"+t.name+two+"Z", compareAndSet)
	bindAccess(c, "weakCompareAndSet"+t.name+two+"Z", compareAndSet)
	bindAccess(c, "getAndSet"+t.name+one+t.descriptor, func(e native.Env, args []core.Slot) core.Slot {
		return jmm.GetAndSet(e.Heap, args[baseSlot].Ref(), args[offsetSlot].Long(), kind, args[valueSlot])
	})
	if kind != core.Reference {
		bindAccess(c, "getAndAdd"+t.name+one+t.descriptor, func(e native.Env, args []core.Slot) core.Slot {
			return jmm.GetAndAdd(e.Heap, args[baseSlot].Ref(), args[offsetSlot].Long(), kind, args[valueSlot])
		})
	}
}

func bindFence(c *native.Class, name string, fence jmm.Fence) {
	native.Proc1(c, name, func(native.Env, core.Handle) error {
		jmm.Issue(fence)
		return nil
	})
}

// bindAccess binds a method that has the frame of an access.
func bindAccess(c *native.Class, method string, access func(e native.Env, args []core.Slot) core.Slot) {
	c.Raw(method, func(e native.Env, args []core.Slot) (result core.Slot, err error) {
		if args[baseSlot].Ref() != core.Null {
			return access(e, args), nil
		}
		err = native.Touching(func() { result = access(e, args) })
		return result, err
	})
}
