package linker

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/foreign"
	"github.com/weft-jvm/weft/vm/native"
)

// area is a kind of place for a value. The numbers are those of X86_64Architecture.StorageType.
type area int8

const (
	intRegister area = iota
	floatRegister
	_ // the x87's stack, for which the library has no layout
	stackSlot
	placeholder
	// nowhere is for a value that is passed in no place of its own.
	nowhere
)

// The placeholders of StubLocations.
const (
	targetAddress = iota
	returnBuffer
	capturedState
	placeholderCount
)

// place is a VMStorage. Its index counts the area's registers in the order of their use, or words.
type place struct {
	area  area
	index int
}

// argument is a parameter of the method handle that stands for a C function, or behind one.
type argument struct {
	place
	kind core.Kind
}

// The processor's numbers for rdi, rsi, rdx, rcx, r8 and r9, and for rax and rdx.
var argumentRegisters, resultRegisters = []int32{7, 6, 2, 1, 8, 9}, []int32{0, 2}

// placesOf reads a VMStorage[].
func placesOf(e native.Env, storages core.Handle, intRegisters []int32) []place {
	const class = abiPackage + "VMStorage"
	areaOf, numberOf := native.FieldOf[area](class, "type"), native.FieldOf[int32](class, "indexOrOffset")
	places := make([]place, e.Length(storages))
	for i := range places {
		places[i].area = nowhere
		storage := e.Element(storages, i)
		if storage.IsNull() {
			continue
		}
		// A variadic function is also passed a count in rax, which every call sets anyway.
		switch a, number := areaOf.Get(e, storage), numberOf.Get(e, storage); {
		case a == stackSlot:
			places[i] = place{a, int(number / 8)}
		case a != intRegister:
			places[i] = place{a, int(number)}
		case slices.Contains(intRegisters, number):
			places[i] = place{a, slices.Index(intRegisters, number)}
		}
	}
	return places
}

// argumentsOf reads a MethodType and the places of its parameters.
func argumentsOf(e native.Env, methodType, storages core.Handle) (all []argument) {
	types := native.FieldOf[core.Handle]("java/lang/invoke/MethodType", "ptypes").Get(e, methodType)
	for i, p := range placesOf(e, storages, argumentRegisters) {
		all = append(all, argument{p, kindOf(e.Arena.Mirrored(e.Element(types, i).Ref()))})
	}
	return all
}

func kindOf(c *core.Class) core.Kind {
	if c.Shape == core.ShapePrimitive {
		return c.Element
	}
	return core.Reference
}

// slotOf drops the bits of a register that C leaves undefined.
func slotOf(kind core.Kind, word uint64) core.Slot {
	if kind.IsWide() {
		return core.Slot(word)
	}
	return kind.Narrow(core.Slot(uint32(word)))
}

func (p place) in(r *foreign.Result) *uint64 {
	if p.area == floatRegister {
		return &r.Floats[p.index]
	}
	return &r.Ints[p.index]
}

// eachBuffered visits the words of the buffer through which a result in two registers passes. A
// floating-point register takes sixteen bytes of it.
func eachBuffered(buffer core.Addr, results []place, visit func(place, *uint64)) {
	for _, p := range results {
		if visit(p, core.At[uint64](buffer)); p.area == floatRegister {
			buffer += 8
		}
		buffer += 8
	}
}
