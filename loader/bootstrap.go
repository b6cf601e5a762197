package loader

import (
	"fmt"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Known holds the classes that the VM cannot do without.
type Known struct {
	Object, Class, String, Throwable, Cloneable, Serializable, ClassLoader, Module *core.Class

	resolvedMethod *core.Class
	arrays         [core.KindCount]*core.Class
}

// Offsets locates the fields that the VM reads and writes in the class library's objects.
type Offsets struct {
	// The path from a MethodHandle to its code: form, vmentry, method, and then a [core.MethodID].
	HandleForm, FormEntry, MemberMethod, ResolvedTarget uint32
	// Fields of java.lang.Class.
	ProtectionDomain, Signers uint32

	memberClass, memberFlags                                            uint32
	stringValue, stringCoder                                            uint32
	classLoader, classModule, componentType, classData                  uint32
	loaderRecord, loaderTitle, loaderUnnamed, loaderLocks, loaderParent uint32
	moduleRecord, moduleName, moduleLoader                              uint32
	// These are zero in the releases that lack them.
	modifiers, primitive, resolvedHolder uint32

	message, cause, backtrace, depth, stackTrace uint32
}

// Primitive returns the class of a primitive type or of void.
func (l *Loader) Primitive(k core.Kind) *core.Class { return l.primitives[k].Get() }

// PrimitiveArray returns the class of the arrays of a primitive type.
func (l *Loader) PrimitiveArray(k core.Kind) *core.Class { return l.Known.arrays[k] }

// Bootstrap loads the known classes and makes the primitive types. It runs no Java code.
func (l *Loader) Bootstrap(t *threads.Thread) error {
	b := bootstrapper{Loader: l, thread: t}
	known, offsets := &l.Known, &l.Offsets
	known.Object = b.load(objectName, nil)
	mirrors := b.load(className, fieldOffsets{
		"classLoader": &offsets.classLoader, "module": &offsets.classModule, "componentType": &offsets.componentType,
		"classData": &offsets.classData, "protectionDomain": &offsets.ProtectionDomain, "signers": &offsets.Signers,
	})
	if b.err != nil {
		return b.err
	}
	known.Class = mirrors
	offsets.modifiers, offsets.primitive = offsetIfAny(mirrors, "modifiers"), offsetIfAny(mirrors, "primitive")
	if err := l.makeFirstObjects(t); err != nil {
		return err
	}
	known.Cloneable = b.load(cloneableName, nil)
	known.Serializable = b.load("java/io/Serializable", nil)
	known.String = b.load("java/lang/String", fieldOffsets{"value": &offsets.stringValue, "coder": &offsets.stringCoder})
	known.Throwable = b.load("java/lang/Throwable", fieldOffsets{
		"detailMessage": &offsets.message, "cause": &offsets.cause, "backtrace": &offsets.backtrace,
		"depth": &offsets.depth, "stackTrace": &offsets.stackTrace,
	})
	known.ClassLoader = b.load(classLoaderName, fieldOffsets{
		recordField: &offsets.loaderRecord, "nameAndId": &offsets.loaderTitle,
		"unnamedModule": &offsets.loaderUnnamed, "parallelLockMap": &offsets.loaderLocks, "parent": &offsets.loaderParent,
	})
	known.Module = b.load(moduleName, fieldOffsets{
		recordField: &offsets.moduleRecord, "name": &offsets.moduleName, "loader": &offsets.moduleLoader,
	})
	b.load(methodHandleName, fieldOffsets{"form": &offsets.HandleForm})
	b.load("java/lang/invoke/LambdaForm", fieldOffsets{"vmentry": &offsets.FormEntry})
	b.load(memberNameName, fieldOffsets{"method": &offsets.MemberMethod, "clazz": &offsets.memberClass, "flags": &offsets.memberFlags})
	known.resolvedMethod = b.load(resolvedMethodName, fieldOffsets{recordField: &offsets.ResolvedTarget})
	if b.err != nil {
		return b.err
	}
	offsets.resolvedHolder = offsetIfAny(known.resolvedMethod, "vmholder")
	l.loadClass = FindMethod(known.ClassLoader, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")
	return l.makePrimitives(t)
}

// makeFirstObjects gives a mirror to each class so far: those that Class needs, or all from the cache.
func (l *Loader) makeFirstObjects(t *threads.Thread) (err error) {
	early := slices.Collect(l.Classes())
	for _, c := range early {
		l.monitors.InitClass(c)
	}
	var archived []core.Ref
	if l.UsesArchive() {
		if archived, err = l.unpack(t); err != nil {
			return err
		}
	}
	for _, c := range slices.Backward(early) {
		if err := l.makeMirror(t, c); err != nil {
			return err
		}
	}
	if l.UsesArchive() {
		l.offer(archived)
	}
	return nil
}

func offsetIfAny(c *core.Class, field string) uint32 {
	if found := FindField(c, field); found != nil {
		return found.Offset
	}
	return 0
}

func (l *Loader) makePrimitives(t *threads.Thread) (err error) {
	for _, k := range [...]core.Kind{core.Void, core.Boolean, core.Char, core.Float, core.Double, core.Byte, core.Short, core.Int, core.Long} {
		if l.Primitive(k) == nil {
			if err := l.makePrimitive(t, k); err != nil {
				return err
			}
		}
		if k == core.Void {
			continue
		}
		if l.Known.arrays[k], err = l.ArrayOf(t, l.Primitive(k)); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) makePrimitive(t *threads.Thread, k core.Kind) error {
	c := core.New[core.Class](l.arena)
	c.Name.Set(l.Intern(k.String()))
	c.Package.Set(l.Known.Object.Package.Get())
	c.Shape, c.Element, c.Access, c.Traits = core.ShapePrimitive, k, core.AccPublic|core.AccFinal|core.AccAbstract, core.Resident
	c.Display[0] = c.ID()
	c.State.Store(uint32(core.Initialized))
	l.enlist(c)
	l.primitives[k].Set(c)
	return l.makeMirror(t, c)
}

// bootstrapper loads classes until the first failure.
type bootstrapper struct {
	*Loader
	thread *threads.Thread
	err    error
}

type fieldOffsets map[string]*uint32

func (b *bootstrapper) load(name string, fields fieldOffsets) *core.Class {
	if b.err != nil {
		return nil
	}
	c, err := b.BootClass(b.thread, name)
	if err != nil {
		b.err = fmt.Errorf("the JDK in %s is unusable: %s", b.jdk.Home, err.Error())
		return nil
	}
	for field, offset := range fields {
		if found := FindField(c, field); found != nil {
			*offset = found.Offset
		} else {
			b.err = fmt.Errorf("unsupported JDK in %s: it has no field %v.%s", b.jdk.Home, c, field)
		}
	}
	return c
}
