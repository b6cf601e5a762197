package loader

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
)

// This file holds what the VM must know about particular classes and annotations of the JDK.

const (
	javaBaseName = "java.base"

	objectName         = "java/lang/Object"
	className          = "java/lang/Class"
	classLoaderName    = "java/lang/ClassLoader"
	cloneableName      = "java/lang/Cloneable"
	moduleName         = "java/lang/Module"
	referenceName      = "java/lang/ref/Reference"
	methodHandleName   = "java/lang/invoke/MethodHandle"
	varHandleName      = "java/lang/invoke/VarHandle"
	memberNameName     = "java/lang/invoke/MemberName"
	resolvedMethodName = "java/lang/invoke/ResolvedMethodName"

	// recordField is the injected int through which an object finds its record in the arena.
	recordField = "<record>"
	// MemberOffsetField is the injected int in which a resolved MemberName keeps its field's offset.
	MemberOffsetField = "<offset>"

	// ScopedValuesField is the injected array in which a Thread caches its scoped values.
	ScopedValuesField = "<scopedValues>"
	// OwnableName is the superclass of the locks of java.util.concurrent.
	OwnableName = "java/util/concurrent/locks/AbstractOwnableSynchronizer"
	// OwnerSiteField is the long that [Loader.RecordOwnerSites] injects into it.
	OwnerSiteField = "<site>"
)

type injectedField struct{ name, descriptor string }

// injectedFields lists the fields to add to a boot class, unless this JDK declares them itself.
func (l *Loader) injectedFields(class string) []injectedField {
	switch class {
	case className:
		return []injectedField{{recordField, "I"}, {"protectionDomain", "Ljava/lang/Object;"}, {"signers", "[Ljava/lang/Object;"}}
	case classLoaderName, moduleName, resolvedMethodName:
		return []injectedField{{recordField, "I"}}
	case "java/lang/Thread":
		return []injectedField{{ScopedValuesField, "[Ljava/lang/Object;"}}
	case memberNameName:
		return []injectedField{{MemberOffsetField, "I"}}
	case OwnableName:
		if l.recordsOwners {
			return []injectedField{{OwnerSiteField, "J"}}
		}
	}
	return nil
}

// RecordOwnerSites gives every lock of java.util.concurrent an [OwnerSiteField], and lets a Go body
// replace the method that sets a lock's owner. It is called before [Loader.Bootstrap].
func (l *Loader) RecordOwnerSites() { l.recordsOwners = true }

var boxNames = [core.KindCount]string{
	core.Boolean: "java/lang/Boolean", core.Char: "java/lang/Character", core.Float: "java/lang/Float",
	core.Double: "java/lang/Double", core.Byte: "java/lang/Byte", core.Short: "java/lang/Short",
	core.Int: "java/lang/Integer", core.Long: "java/lang/Long",
}

// setTraits derives a class's shape and traits from its supertypes, members and name.
func setTraits(c *core.Class) {
	if super := c.Super.Get(); super != nil {
		c.Shape = super.Shape
		c.Traits |= super.Traits & (core.HasFinalizer | core.Cloneable | core.MagicAccessor | core.NamesRecords)
		if c.Access.Has(core.AccFinal) && super.Name.Get().String() == "java/lang/Record" && ClassAttribute(c, "Record") != nil {
			c.Traits |= core.RecordClass
		}
	}
	for _, id := range c.Interfaces.All() {
		c.Traits |= core.MemoryOf(c).Class(id).Traits & core.Cloneable
	}
	methods := c.Methods.All()
	for i := range methods {
		switch m := &methods[i]; {
		case m.IsStatic():
		case c.IsInterface():
			if !m.Access.Has(core.AccAbstract) {
				c.Traits |= core.DeclaresDefaults
			}
		case m.Name.Get().String() == "finalize" && m.Descriptor.Get().String() == "()V":
			if c.Traits |= core.HasFinalizer; m.Code.Len == 1 && bytecode.Op(m.Code.All()[0]) == bytecode.Return {
				c.Traits &^= core.HasFinalizer
			}
		}
	}
	if c.Is(core.HiddenClass | core.RecordClass) {
		c.Traits |= core.TrustedFinals
	}
	if c.Loader().IsBoot() {
		setBootTraits(c)
	}
}

func setBootTraits(c *core.Class) {
	name := c.Name.Get().String()
	switch name {
	case className:
		c.Shape, c.Traits = core.ShapeMirror, c.Traits|core.NamesRecords
	case classLoaderName, resolvedMethodName, "java/lang/Throwable":
		c.Traits |= core.NamesRecords
	case "java/lang/ref/SoftReference":
		c.Shape = core.ShapeSoft
	case "java/lang/ref/WeakReference":
		c.Shape = core.ShapeWeak
	case "java/lang/ref/FinalReference":
		c.Shape = core.ShapeFinal
	case "java/lang/ref/PhantomReference":
		c.Shape = core.ShapePhantom
	case cloneableName:
		c.Traits |= core.Cloneable
	case OwnableName:
		if FindField(c, OwnerSiteField) != nil {
			c.Traits |= core.NamesRecords
			DeclaredMethod(c, "setExclusiveOwnerThread", "(Ljava/lang/Thread;)V").Traits |= core.Intrinsic
		}
	case "java/lang/ScopedValue$Carrier": // HotSpot mends its bindings after an overflow instead
		for methods, i := c.Methods.All(), 0; i < len(methods); i++ {
			if methods[i].Name.Get().String() == "runWith" {
				methods[i].Traits |= core.ReservedStack
			}
		}
	case "jdk/internal/reflect/MagicAccessorImpl":
		c.Traits |= core.MagicAccessor
	case "java/lang/invoke/CallSite":
		return // its target is final, yet the VM rewrites it
	}
	switch c.Package.Get().Name.Get().String() {
	case "java/lang":
		for kind, box := range boxNames {
			if name == box {
				c.Boxed = core.Kind(kind)
			}
		}
		c.Traits |= core.TrustedFinals
	case "java/lang/invoke", "sun/invoke/util":
		c.Traits |= core.TrustedFinals
	case "java/util/concurrent/atomic":
		if strings.Contains(name, "FieldUpdater$") {
			c.Traits |= core.TrustedFinals
		}
	}
}

// annotatedTraits reads a RuntimeVisibleAnnotations attribute of privileged code.
func annotatedTraits(c *core.Class, annotations Reader) (traits core.MemberTraits) {
	for name := range annotationTypes(c, annotations) {
		switch name {
		case "Ljdk/internal/vm/annotation/Stable;":
			traits |= core.Stable
		case "Ljdk/internal/vm/annotation/Hidden;":
			traits |= core.HiddenFrame
		case "Ljdk/internal/vm/annotation/ForceInline;":
			traits |= core.ForceInline
		case "Ljdk/internal/vm/annotation/DontInline;":
			traits |= core.DontInline
		case "Ljdk/internal/vm/annotation/IntrinsicCandidate;":
			traits |= core.Intrinsic
		case "Ljdk/internal/vm/annotation/ReservedStackAccess;":
			traits |= core.ReservedStack
		case "Ljdk/internal/reflect/CallerSensitive;":
			traits |= core.CallerSensitive
		case "Ljava/lang/invoke/LambdaForm$Compiled;":
			traits |= core.LambdaForm
		}
	}
	return traits
}

// isContended reports whether the JDK asks that a class's instances share no cache line.
func isContended(c *core.Class) bool {
	if !c.Loader().IsBoot() {
		return false
	}
	for name := range annotationTypes(c, ClassAttribute(c, "RuntimeVisibleAnnotations")) {
		if name == "Ljdk/internal/vm/annotation/Contended;" {
			return true
		}
	}
	return false
}

// isTracedSpecially reports whether the collector treats a reference field by rules of its own.
func isTracedSpecially(f *core.Field) bool {
	name := f.Name.Get().String()
	return (name == "referent" || name == "discovered") && isBootClass(f.Class.Get(), referenceName)
}

func isBootClass(c *core.Class, name string) bool {
	return c.Name.Get().String() == name && c.Loader().IsBoot()
}

// IsPolymorphic reports whether m is the declaration of a signature-polymorphic method (JVMS 2.9.3).
func IsPolymorphic(m *core.Method) bool {
	const flags = core.AccNative | core.AccVarargs
	c := m.Class.Get()
	return m.Access&flags == flags && (isBootClass(c, methodHandleName) || isBootClass(c, varHandleName))
}

func linkerNamed(name string) core.Linker {
	switch name {
	case "invokeBasic":
		return core.InvokeBasic
	case "linkToStatic":
		return core.LinkToStatic
	case "linkToSpecial":
		return core.LinkToSpecial
	case "linkToVirtual":
		return core.LinkToVirtual
	case "linkToInterface":
		return core.LinkToInterface
	default:
		return core.NoLinker
	}
}

// isGeneratedByJDK reports whether a generated class is one of java.lang.invoke's. Those hold names and
// shapes, and get every value from outside.
func isGeneratedByJDK(d *Definition) bool {
	return d.Hidden && strings.Contains(d.Name, "$$Lambda") || d.Loader.IsBoot() && packageName(d.Name) == "java/lang/invoke"
}

// IsPlumbing reports whether m is a part of reflection or of a method handle, and so nobody's caller.
func IsPlumbing(m *core.Method) bool {
	c := m.Class.Get()
	return m.Is(core.LambdaForm) || m.Name.Get().String() == "invoke" && isBootClass(c, "java/lang/reflect/Method") ||
		extendsBootClass(c, "jdk/internal/reflect/MethodAccessorImpl")
}

// IsTrustedFinal reports whether even reflection is forbidden to write a field.
func IsTrustedFinal(f *core.Field) bool {
	return f.Access.Has(core.AccFinal) && (f.IsStatic() || f.Class.Get().Is(core.HiddenClass|core.RecordClass))
}
