package core

import "sync/atomic"

// FieldID is the offset of a [Field].
type FieldID Offset

// MethodID is the offset of a [Method].
type MethodID Offset

// MemberTraits is a set of facts about a member, most from annotations that only the JDK may use.
type MemberTraits uint16

// The traits.
const (
	Injected        MemberTraits = 1 << iota // a field that the VM adds, unseen by reflection
	Stable                                   // @Stable
	HiddenFrame                              // left out of stack traces: @Hidden, or of a hidden class
	CallerSensitive                          // @CallerSensitive
	LambdaForm                               // @LambdaForm.Compiled
	ForceInline                              // @ForceInline
	DontInline                               // @DontInline
	Intrinsic                                // @IntrinsicCandidate
	ReservedStack                            // @ReservedStackAccess: a stack overflow must not leave its work half done
)

// Member is what fields and methods have in common.
type Member struct {
	Class      Ptr[Class]
	Name       Ptr[Symbol]
	Descriptor Ptr[Symbol]
	Access     Access
	Traits     MemberTraits
}

// IsStatic reports whether the member belongs to the class and not to its instances.
func (m *Member) IsStatic() bool { return m.Access.Has(AccStatic) }

// Is reports whether the member has any of the traits.
func (m *Member) Is(traits MemberTraits) bool { return m.Traits&traits != 0 }

// Field is the record of a field.
type Field struct {
	Member
	// Offset counts from the start of the instance or, for a static field, of its class's mirror.
	Offset uint32
	Kind   Kind
	FieldDetails
}

// ID returns the field's id.
func (f *Field) ID() FieldID { return FieldID(OffsetOf(f)) }

// Dispatch says how a virtual or interface call finds its target.
type Dispatch uint8

// The ways to dispatch.
const (
	Direct   Dispatch = iota // static, private, a constructor, or impossible to override
	ByVtable                 // Index is a position in the receiver's vtable
	ByItable                 // Index is a position in the receiver's itable entry for the method's interface
)

// Linker marks the methods through which java.lang.invoke transfers control. The loader makes one
// record for each descriptor with which one is called.
type Linker uint8

// The linkers.
const (
	NoLinker Linker = iota
	InvokeBasic
	LinkToStatic
	LinkToSpecial
	LinkToVirtual
	LinkToInterface
)

// Handler is an entry of a method's exception table.
type Handler struct {
	Start, End, Target uint16
	CatchType          PoolIndex // zero catches everything
}

// Method is the record of a method.
type Method struct {
	Execution
	Member

	// Args has the declared kind of each argument slot: the receiver first, and Void for the second
	// half of a long or double.
	Args   Array[Kind]
	Result Kind

	Dispatch Dispatch
	Linker   Linker
	Index    uint32

	// Overridden is set, for good, before any class in which a call of this method selects another
	// can have an instance.
	Overridden atomic.Bool
	// Failure, if not nil, marks a stand-in for a selection that fails: calling it throws.
	Failure Ptr[Symbol]

	MaxStack, MaxLocals uint16
	Code                Array[byte]
	Handlers            Array[Handler]

	MethodDetails
}

// ID returns the method's id, or zero for nil.
func (m *Method) ID() MethodID { return MethodID(OffsetOf(m)) }

// String names the method in full, as in java/lang/Object.wait(J)V.
func (m *Method) String() string {
	return m.Class.Get().Name.Get().String() + "." + m.Name.Get().String() + m.Descriptor.Get().String()
}
