package core

import "sync/atomic"

// ClassDetails is what only the loader and reflection read of a class.
type ClassDetails struct {
	MajorVersion, MinorVersion uint16
	// This is the pool entry by which the class names itself.
	This PoolIndex
	// ItableSize is the number of an interface's methods that have a place in an itable.
	ItableSize uint16
	// Boxed is the primitive kind that the class wraps, or Void.
	Boxed Kind
	// FieldsEnd is where the last instance field ends, and Gaps the holes before it that a subclass may fill.
	FieldsEnd uint32
	Gaps      Array[Gap]

	// Attributes is the class's attribute table, as the class file has it. Arrays and primitives have none.
	Attributes Offset
	// Body is the class file from the end of its pool on.
	Body Array[byte]
	// Bootstraps locates the entries of the BootstrapMethods attribute, once one has been needed.
	Bootstraps Ptr[Array[Offset]]

	// Package is the run-time package; an array class has its element's, and a primitive type java.lang.
	Package  Ptr[Package]
	NestHost Ptr[Class] // nil until it is first needed
	// Previous chains all the classes of a VM, newest first.
	Previous Ptr[Class]

	// Revision is nil unless an agent has changed the class, and Redefines unless this is an edition of one.
	Revision  Ptr[Revision]
	Redefines Ptr[Class]

	// InitFailure holds the cause of the errors that later uses of an Erroneous class throw.
	InitFailure Root

	// Fingerprint is zero unless the class can be dormant in the start-up cache, and Twin chains the dormant
	// classes that have the same one. A class is Dormant until this process defines it, and Claimed by the
	// thread that does. Only profiles and compiled code name a dormant class.
	Fingerprint      Fingerprint
	Twin             Ptr[Class]
	Dormant, Claimed atomic.Bool
	// Verdict, once a class with a fingerprint has passed the verifier, lists the classes that this loaded.
	Verdict Ptr[Array[ClassID]]
}

// Fingerprint is a hash of a class file and of how it was defined.
type Fingerprint uint64

// Gap is a run of unused bytes in an instance.
type Gap struct{ Start, End uint32 }

// FieldDetails is what only the loader and reflection read of a field.
type FieldDetails struct {
	// ConstantValue is the pool entry with a static field's first value, or zero.
	ConstantValue PoolIndex
	// Attributes is the field's attribute table, as the class file has it. Injected fields have none.
	Attributes Offset
}

// MethodDetails is what only the loader, reflection and stack traces read of a method.
type MethodDetails struct {
	// Attributes is the method's attribute table, as the class file has it. Stand-ins and linkers have none.
	Attributes Offset
	// Edition is nil unless a redefinition made the method.
	Edition Ptr[Class]
}

// ClassLoader is the record of a java.lang.ClassLoader, or of the boot loader.
type ClassLoader struct {
	Object  Root             // zero for the boot loader
	Title   Ptr[Symbol]      // as messages name it, such as 'app'
	Parent  Ptr[ClassLoader] // nil for the boot loader
	Unnamed Module

	// Builtin marks the JDK's own three loaders, and Privileged the boot and the platform loader.
	Builtin, Privileged bool
	// Parallel is set if the loader does its own locking.
	Parallel bool
}

// IsBoot reports whether this is the boot loader.
func (l *ClassLoader) IsBoot() bool { return l.Object == 0 }

// Module is the record of a java.lang.Module.
type Module struct {
	Name, Version, Location Ptr[Symbol] // each may be nil; only an unnamed module has no name
	Loader                  Ptr[ClassLoader]
	// Object holds null until the class library has defined the module.
	Object Root
	// Open modules export every package.
	Open, ReadsAllUnnamed atomic.Bool
}

// IsNamed reports whether the module is not a loader's unnamed one.
func (m *Module) IsNamed() bool { return m.Name.Get() != nil }

// Package is the record of a run-time package: one name in one loader.
type Package struct {
	Name   Ptr[Symbol] // in internal form
	Module Ptr[Module]
	// Previous chains the packages of the boot loader that have classes, newest first.
	Previous Ptr[Package]

	HasClasses, ExportedToAll, ExportedToAllUnnamed atomic.Bool
}

// Module returns the module that a class belongs to.
func (c *Class) Module() *Module { return c.Package.Get().Module.Get() }

// Loader returns a class's defining loader.
func (c *Class) Loader() *ClassLoader { return c.Module().Loader.Get() }

// String names the class as Class.getName does.
func (c *Class) String() string { return DottedName(c.Name.Get().String()) }
