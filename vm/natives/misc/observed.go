package misc

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/vm/native"
)

// bindObservedAccesses takes the place of bindAccesses in a VM that has an observer. It binds the weaker
// forms of the atomic updates too, since their bytecode would call the volatile one.
func bindObservedAccesses(c *native.Class, o jmm.Observer) {
	for _, t := range accessTypes {
		for suffix, mode := range map[string]jmm.Mode{"": jmm.Plain, "Opaque": jmm.Opaque, "Acquire": jmm.Acquire, "Release": jmm.Release, "Volatile": jmm.Volatile} {
			t.bindObservedPair(c, o, suffix, mode)
		}
	}
	for _, t := range accessTypes[:3] {
		for suffix, mode := range map[string]jmm.Mode{"": jmm.Volatile, "Acquire": jmm.Acquire, "Release": jmm.Release, "Plain": jmm.Opaque} {
			t.bindObservedAtomics(c, o, suffix, mode)
		}
	}
	for name, fence := range map[string]jmm.Fence{"loadFence": jmm.LoadFence, "storeFence": jmm.StoreFence, "fullFence": jmm.FullFence} {
		native.Proc1(c, name, func(e native.Env, _ core.Handle) error { return o.Fence(e.Thread, fence) })
	}
}

func (t accessType) access(args []core.Slot, mode jmm.Mode) jmm.Access {
	return jmm.Access{Object: core.HandleAt(core.RefIn(&args[baseSlot])), Offset: args[offsetSlot].Long(), Kind: t.kind, Mode: mode}
}

func (t accessType) bindObservedPair(c *native.Class, o jmm.Observer, suffix string, mode jmm.Mode) {
	if mode != jmm.Release {
		c.Raw("get"+t.name+suffix+location+")"+t.descriptor, func(e native.Env, args []core.Slot) (core.Slot, error) {
			value, err := o.Load(e.Thread, t.access(args, mode))
			if t.kind == core.Boolean {
				value = core.BoolSlot(value != 0)
			}
			return value, err
		})
	}
	if mode != jmm.Acquire {
		c.Raw("put"+t.name+suffix+location+t.descriptor+")V", func(e native.Env, args []core.Slot) (core.Slot, error) {
			return 0, o.Store(e.Thread, t.access(args, mode), &args[valueSlot])
		})
	}
}

func (t accessType) bindObservedAtomics(c *native.Class, o jmm.Observer, suffix string, mode jmm.Mode) {
	bind := func(name string, op jmm.Operation, returnsWitness bool) {
		compares, parameters, result := op >= jmm.CompareAndSet, t.descriptor, t.descriptor
		if compares {
			parameters += t.descriptor
		}
		if !returnsWitness {
			result = "Z"
		}
		c.Raw(name+t.name+suffix+location+parameters+")"+result, func(e native.Env, args []core.Slot) (core.Slot, error) {
			change := jmm.Change{Op: op, Value: &args[valueSlot]}
			if compares {
				change.Expected, change.Value = change.Value, &args[valueSlot+(len(args)-valueSlot)/2]
			}
			witness, done, err := o.Update(e.Thread, t.access(args, mode), change)
			if !returnsWitness {
				witness = core.BoolSlot(done)
			}
			return witness, err
		})
	}
	bind("weakCompareAndSet", jmm.WeakCompareAndSet, false)
	if suffix == "" {
		bind("compareAndSet", jmm.CompareAndSet, false)
	}
	if suffix != "Plain" {
		bind("compareAndExchange", jmm.CompareAndSet, true)
		bind("getAndSet", jmm.Swap, true)
	}
	if suffix != "Plain" && t.kind != core.Reference {
		bind("getAndAdd", jmm.Add, true)
	}
}
