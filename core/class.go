package core

import (
	"slices"
	"sync/atomic"
)

// ClassID is the offset of a [Class]. Every object holds one.
type ClassID Offset

// Access is a set of access flags from a class file.
type Access uint16

// The access flags of JVMS 4.1, 4.5 and 4.6.
const (
	AccPublic       Access = 0x0001
	AccPrivate      Access = 0x0002
	AccProtected    Access = 0x0004
	AccStatic       Access = 0x0008
	AccFinal        Access = 0x0010
	AccSuper        Access = 0x0020
	AccSynchronized Access = 0x0020
	AccVolatile     Access = 0x0040
	AccBridge       Access = 0x0040
	AccTransient    Access = 0x0080
	AccVarargs      Access = 0x0080
	AccNative       Access = 0x0100
	AccInterface    Access = 0x0200
	AccAbstract     Access = 0x0400
	AccStrict       Access = 0x0800
	AccSynthetic    Access = 0x1000
	AccAnnotation   Access = 0x2000
	AccEnum         Access = 0x4000
	AccModule       Access = 0x8000
)

// Has reports whether any of the flags is set.
func (a Access) Has(flags Access) bool { return a&flags != 0 }

// Shape tells the collector how to size and trace the instances of a class.
type Shape uint8

// The shapes.
const (
	ShapeInstance Shape = iota
	ShapeMirror         // java.lang.Class: an instance, then the static fields of the mirrored class
	ShapeSoft
	ShapeWeak
	ShapeFinal
	ShapePhantom
	ShapeRefArray
	ShapePrimitiveArray
	ShapePrimitive // int.class and its kin, which have no instances
)

// ClassState is how far a class has come through JVMS 5.
type ClassState uint32

// The states, in the order in which a class passes them.
const (
	Loaded ClassState = iota
	Linked
	Initializing
	Erroneous
	Initialized
)

// ClassTraits is a set of facts about a class that its access flags do not give.
type ClassTraits uint16

// The traits.
const (
	HiddenClass  ClassTraits = 1 << iota
	HasFinalizer             // its finalize method does something
	Cloneable
	TrustedFinals // final instance fields never change: records, hidden classes, java.lang.invoke
	MagicAccessor // code that reflection generated, exempt from access checks
	RecordClass
	DeclaresDefaults // an interface with an instance method that is not abstract
	NamesRecords     // its instances hold offsets of records, which they keep from being unloaded
	Resident         // of java.base as the JDK's image has it, or an array of such a class or of a primitive type
)

// DisplaySize is the depth of the hierarchy down to which a subtype test is one comparison.
const DisplaySize = 8

// Class is the record of a class, an interface, an array class or a primitive type.
type Class struct {
	// Prototype is the mark word of a new instance: biased to nobody, or unlocked if the class does not bias.
	Prototype atomic.Uint64

	// Display holds the superclass at each depth, the class itself included. Depth is the class's own
	// place in it, or DisplaySize if it is secondary: an interface, a deep class or an array of either.
	// Secondaries lists every secondary supertype, the class itself included.
	Display     [DisplaySize]ClassID
	Secondaries Array[ClassID]
	Depth       uint8

	Shape Shape
	// Element is the kind of an array's elements, or of the primitive type itself.
	Element Kind
	// Modifiers differs from Access for a nested class. It is set with the mirror.
	Access, Modifiers Access
	Traits            ClassTraits

	// InstanceSize is the aligned size of an instance that is not an array. RefOffsets lists its
	// reference fields in rising order, inherited ones too, but never Reference.referent or
	// Reference.discovered.
	InstanceSize uint32
	RefOffsets   Array[uint32]

	// Vtable and Itable give the method that a call selects. Where selection fails, they hold a method
	// whose Failure says why.
	Vtable Array[MethodID]
	Itable Array[ItableEntry]

	// Mirror is the java.lang.Class, of MirrorSize bytes. StaticRefCount reference fields lie side by
	// side in it from StaticRefStart.
	Mirror                                     Root
	MirrorSize, StaticRefStart, StaticRefCount uint32

	// State holds a ClassState, and Initializer the ThreadID that is running the class's initialiser.
	State       atomic.Uint32
	Initializer atomic.Uint64

	Name       Ptr[Symbol] // in internal form
	Super      Ptr[Class]
	Component  Ptr[Class] // of an array class
	ArrayClass Ptr[Class] // nil until it is first needed
	Interfaces Array[ClassID]
	Fields     Array[Field]
	Methods    Array[Method]
	Pool       Array[Constant]

	Bias BiasHistory
	ClassDetails
}

// BiasHistory is what the bulk rebias and revoke heuristic remembers of a class.
type BiasHistory struct {
	Revocations atomic.Uint32
	// OwnRevocations counts those that owners have made since FirstOwn, in order to hash or to wait.
	OwnRevocations     atomic.Uint32
	LastBulk, FirstOwn atomic.Int64 // on the VM's clock
}

// ItableEntry holds what a class selects for the methods of one interface. Methods is the offset of a
// run of MethodIDs, indexed by [Method.Index].
type ItableEntry struct {
	Interface ClassID
	Methods   Offset
}

// ID returns the class's id, or zero for nil.
func (c *Class) ID() ClassID { return ClassID(OffsetOf(c)) }

// IsInterface reports whether c is an interface.
func (c *Class) IsInterface() bool { return c.Access.Has(AccInterface) }

// IsArray reports whether c is an array class.
func (c *Class) IsArray() bool { return c.Shape == ShapeRefArray || c.Shape == ShapePrimitiveArray }

// IsInitialized reports whether the class's initialiser has completed normally.
func (c *Class) IsInitialized() bool { return ClassState(c.State.Load()) == Initialized }

// Is reports whether the class has any of the traits.
func (c *Class) Is(traits ClassTraits) bool { return c.Traits&traits != 0 }

// IsSubtypeOf reports whether an instance of c is an instance of super.
func (c *Class) IsSubtypeOf(super *Class) bool {
	if super.Depth < DisplaySize {
		return c.Display[super.Depth] == super.ID()
	}
	return slices.Contains(c.Secondaries.All(), super.ID())
}

// Select returns the method that a virtual or interface call of m runs on an instance of c, or nil
// if c does not implement the interface that declares m.
func (c *Class) Select(m *Method) *Method {
	memory := MemoryOf(c)
	switch m.Dispatch {
	case ByVtable:
		return memory.Method(c.Vtable.All()[m.Index])
	case ByItable:
		owner := m.Class.Get().ID()
		for _, entry := range c.Itable.All() {
			if entry.Interface == owner {
				return memory.Method(*At[MethodID](memory.Addr(entry.Methods) + 4*Addr(m.Index)))
			}
		}
		return nil
	default:
		return m
	}
}
