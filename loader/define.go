package loader

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/threads"
)

// Definition is a request to make a class.
type Definition struct {
	Loader *core.ClassLoader
	// Name is the internal name that the class must have, or "" for whichever it gives itself. A hidden
	// class takes this name instead of its own.
	Name string
	// Bytes is the class file. It must lie outside the Java heap, and is not kept.
	Bytes  []byte
	Source string

	ProtectionDomain, ClassData core.Handle

	Hidden bool
	// Alone says that a hidden class is not kept by its loader.
	Alone bool
	// NestHost, if not nil, is the host of the nest that a hidden class joins.
	NestHost *core.Class
	// Privileged honours the annotations that only the JDK may use, whatever the loader.
	Privileged bool
	// Generated says that the bytes were made as the program ran, and not read from a file.
	Generated bool

	fromImage, resident bool
	fingerprint         core.Fingerprint
	// transformation is nil unless an agent has changed Bytes.
	transformation *Transformation
}

// builder makes one class at a time, and keeps its scratch memory for the next.
type builder struct {
	*Loader
	file       classfile.File
	class      *core.Class
	home       core.Allocator
	realm      *core.Realm // home, if that is one
	interfaces []*core.Class
	// origin is where the start of the class file would lie, had all of it been copied into the arena.
	origin core.Offset
	// started is the start of the work that definingTime does not hold yet.
	started time.Time

	ids        []core.ClassID
	kinds      []core.Kind
	offsets    []uint32
	space      space
	vtable     []core.MethodID
	signatures signatureTable
	overridden []*core.Method
}

// Define makes a class from a class file.
func (l *Loader) Define(t *threads.Thread, d Definition) (*core.Class, error) {
	c, fresh, err := l.define(t, &d)
	if err == nil && !fresh {
		return nil, core.LinkageError.Errorf("loader %v attempted duplicate %s definition for %v. (%s)",
			d.Loader.Title.Get(), kindOfClass(c), c, lineageOf(c))
	}
	return c, err
}

// define returns the class that the loader knows by the file's name, and whether this call made it.
func (l *Loader) define(t *threads.Thread, d *Definition) (c *core.Class, fresh bool, err error) {
	if l.IsTransforming() && !d.Hidden {
		if err := l.transformDefinition(t, d); err != nil {
			return nil, false, err
		}
	}
	if !d.fromImage { // the program must be able to load the classes that report the lack of room
		if err := l.makeRoom(t, len(d.Bytes)); err != nil {
			return nil, false, err
		}
	}
	if d.fingerprint = l.fingerprintOf(d); d.fingerprint != 0 {
		if c, err = l.findDormant(t, d); c != nil {
			err = l.wake(t, d, c)
		}
		if err != nil {
			return nil, false, err
		} else if c != nil {
			return l.publishDefined(d, c)
		}
	}
	b := l.builders.Get().(*builder)
	b.started = time.Now()
	defer func() {
		l.definingTime.Add(time.Since(b.started))
		b.file.Bytes, b.home, b.realm = nil, nil, nil
		l.builders.Put(b)
	}()
	trusted := d.fromImage || d.Privileged && d.Loader.IsBoot()
	options := l.parseOptions(d.Name, d.Name != "" && !d.Hidden)
	options.Trusted, options.Lenient = trusted, d.Loader.Builtin
	if err := b.file.Parse(d.Bytes, options); err != nil {
		return nil, false, err
	}
	b.home = b.chooseHome(d)
	if b.realm, _ = b.home.(*core.Realm); b.realm != nil {
		b.realm.Pin()
		defer b.realm.Unpin()
	}
	name, err := b.chooseName(d)
	if err != nil {
		return nil, false, err
	}
	if existing := l.lookup(d.Loader, name); existing != nil && !d.Hidden {
		return existing, false, nil
	}
	if err := b.build(t, d, name); err != nil {
		return nil, false, err
	}
	if c = b.class; b.realm != nil {
		t.NewHandle(l.mirror(c).Ref())
	}
	l.announce(t, c, b.overridden)
	winner, fresh, err := l.publishDefined(d, c)
	if !fresh {
		b.home.FreeRoot(c.Mirror)
	}
	return winner, fresh, err
}

func (l *Loader) publishDefined(d *Definition, c *core.Class) (winner *core.Class, fresh bool, err error) {
	if winner, err = l.publish(c); winner == c {
		l.reportDefined(c, d.Source)
	}
	return winner, winner == c, err
}

func (b *builder) chooseName(d *Definition) (*core.Symbol, error) {
	name := intern(b.Loader, b.realm, b.file.Name())
	switch {
	case d.Name == "" || d.Name == name.String():
	case d.Hidden && classfile.ValidClassName(d.Name) && d.Name[0] != '[':
		name = intern(b.Loader, b.realm, d.Name)
	default:
		return nil, core.NoClassDefFoundError.Errorf("%s (wrong name: %v)", d.Name, name)
	}
	if !d.Loader.Privileged && isPlatformName(name.String()) {
		return nil, core.SecurityException.Errorf("Class loader (instance of): %v tried to load prohibited package name: %s",
			d.Loader.Title.Get(), core.DottedName(packageName(name.String())))
	}
	return name, nil
}

// isPlatformName reports whether only the boot and the platform loader may define a class of this name.
func isPlatformName(name string) bool { return strings.HasPrefix(name, "java/") }

func (b *builder) build(t *threads.Thread, d *Definition, name *core.Symbol) error {
	b.definingTime.Add(time.Since(b.started))
	super, err := b.loadSupertypes(t, d, name)
	b.started = time.Now()
	if err != nil {
		return err
	}
	file, c := &b.file, core.New[core.Class](b.home)
	b.class = c
	c.MajorVersion, c.MinorVersion, c.Access, c.This = file.Major, file.Minor, file.Access, file.This
	c.Package.Set(b.packageFor(d.Loader, packageName(name.String())))
	if c.Name.Set(name); d.Hidden {
		c.Traits |= core.HiddenClass
		c.Name.Set(intern(b.Loader, b.realm, fmt.Sprintf("%v%s%016x", name, core.HiddenMark, c.ID())))
	}
	if b.joinNest(d, c); d.resident {
		c.Traits |= core.Resident
	} else if b.realm == nil {
		c.Fingerprint = d.fingerprint
	}
	b.setSupertypes(super)
	b.copyPool()
	b.copyBody()
	if d.transformation != nil {
		r := b.revisionOf(c)
		r.AtLoad = true
		r.Untransformed.Fill(b.home, d.transformation.Untransformed)
	}
	privileged := d.Privileged || d.Loader.Privileged
	b.makeFields(privileged)
	b.makeMethods(privileged)
	setTraits(c)
	if err := b.checkSupertypes(t, c); err != nil {
		return err
	}
	b.layOutInstance()
	if err := b.makeDispatchTables(); err != nil {
		return err
	}
	if b.Known.Class == nil {
		return nil // Bootstrap makes the mirror once it can
	}
	return b.giveMirror(t, d, c)
}

func (l *Loader) joinNest(d *Definition, c *core.Class) {
	if d.Hidden {
		host := cmp.Or(d.NestHost, c)
		c.NestHost.Set(host)
		homeOf(l, c).Need(core.OffsetOf(host))
	}
}

// giveMirror makes a class that has been defined ready to have instances.
func (l *Loader) giveMirror(t *threads.Thread, d *Definition, c *core.Class) error {
	l.monitors.InitClass(c)
	if err := l.makeMirror(t, c); err != nil {
		return err
	}
	l.setRefField(l.mirror(c).Ref(), l.Offsets.ProtectionDomain, d.ProtectionDomain.Ref())
	l.setRefField(l.mirror(c).Ref(), l.Offsets.classData, d.ClassData.Ref())
	return nil
}

func (b *builder) copyPool() {
	c := b.class
	pool := c.Pool.Make(b.home, len(b.file.Pool))
	b.symbolsLock.Lock()
	defer b.symbolsLock.Unlock()
	for i := range pool {
		from, to := &b.file.Pool[i], &pool[i]
		to.Tag, to.First, to.Second = from.Tag, from.First, from.Second
		switch from.Tag {
		case core.TagUtf8:
			to.Value.Store(uint64(core.OffsetOf(internLocked(b.Loader, b.realm, b.file.Utf8(core.PoolIndex(i))))))
		case core.TagInteger, core.TagFloat, core.TagLong, core.TagDouble:
			to.Value.Store(b.file.Bits(core.PoolIndex(i)))
		}
	}
	pool[c.This].Value.Store(uint64(c.Declared().ID()))
}

func (b *builder) copyBody() {
	b.class.Body.Fill(b.home, b.file.Bytes[b.file.Body:])
	b.origin = b.class.Body.Start - core.Offset(b.file.Body)
	b.class.Attributes = b.locate(b.file.Attributes)
}

// locate turns a position in the class file's body into the offset of its copy.
func (b *builder) locate(position int) core.Offset { return b.origin + core.Offset(position) }

func (b *builder) fillMember(m *core.Member, from *classfile.Member, privileged bool) {
	c := b.class
	m.Class.Set(c)
	m.Name.Set(c.Utf8(from.Name))
	m.Descriptor.Set(c.Utf8(from.Descriptor))
	if m.Access = from.Access; privileged && from.Annotations != 0 {
		m.Traits = annotatedTraits(c, b.file.Bytes[from.Annotations:])
	}
}

// makeFields puts injected fields last, so that the others keep the indices that the class file gives them.
func (b *builder) makeFields(privileged bool) {
	c, declared := b.class, b.file.Fields
	var injected []injectedField
	if c.Loader().IsBoot() {
		injected = b.injectedFields(c.Name.Get().String())
	}
	fields := c.Fields.Make(b.home, len(declared)+len(injected))
	for i := range declared {
		f, from := &fields[i], &declared[i]
		b.fillMember(&f.Member, from, privileged)
		f.Kind = core.KindOf(f.Descriptor.Get().String()[0])
		f.ConstantValue, f.Attributes = from.ConstantValue, b.locate(from.Attributes)
	}
	c.Fields.Len = uint32(len(declared))
	for _, extra := range injected {
		if FindField(c, extra.name) != nil {
			continue
		}
		f := &fields[c.Fields.Len]
		c.Fields.Len++
		f.Class.Set(c)
		f.Name.Set(b.Intern(extra.name))
		f.Descriptor.Set(b.Intern(extra.descriptor))
		f.Access, f.Traits, f.Kind = core.AccPrivate, core.Injected, core.KindOf(extra.descriptor[0])
	}
}

func (b *builder) makeMethods(privileged bool) {
	methods := b.class.Methods.Make(b.home, len(b.file.Methods))
	b.kinds = b.kinds[:0]
	for i := range methods {
		m, from := &methods[i], &b.file.Methods[i]
		b.fillMember(&m.Member, from, privileged)
		if b.class.Is(core.HiddenClass) {
			m.Traits |= core.HiddenFrame
		}
		m.Attributes = b.locate(from.Attributes)
		before := len(b.kinds)
		b.kinds = appendShape(b.kinds, m)
		m.Args.Len = uint32(len(b.kinds) - before)
		if from.Code != 0 {
			b.fillCode(m, readerAt(b.class, b.locate(from.Code)))
		}
	}
	// One allocation holds the argument kinds of all the methods.
	at := b.home.Allocate(len(b.kinds))
	copy(core.SliceAt[core.Kind](at, len(b.kinds)), b.kinds)
	for i := range methods {
		methods[i].Args.Start = b.arena.Offset(at)
		at += core.Addr(methods[i].Args.Len)
	}
}

// appendShape sets m's Result, and appends the kinds of its argument slots.
func appendShape(kinds []core.Kind, m *core.Method) []core.Kind {
	descriptor := m.Descriptor.Get().String()
	m.Result = core.KindOf(core.ResultOf(descriptor)[0])
	if !m.IsStatic() {
		kinds = append(kinds, core.Reference)
	}
	return core.AppendArgKinds(kinds, descriptor)
}

func (b *builder) fillCode(m *core.Method, r Reader) {
	m.MaxStack, m.MaxLocals = uint16(r.U2()), uint16(r.U2())
	m.Code.Len = uint32(r.U4())
	m.Code.Start = r.Take(int(m.Code.Len)).offset()
	if count := r.U2(); count != 0 {
		handlers := m.Handlers.Make(b.home, count)
		for i := range handlers {
			handlers[i] = core.Handler{Start: uint16(r.U2()), End: uint16(r.U2()), Target: uint16(r.U2()), CatchType: r.Index()}
		}
	}
}

// makeMirror allocates c's java.lang.Class. A class from the cache has its static fields laid out, and a root.
func (l *Loader) makeMirror(t *threads.Thread, c *core.Class) error {
	if c.MirrorSize == 0 {
		layOutStatics(c, l.Known.Class.InstanceSize)
		c.Modifiers = modifiersOf(c)
	}
	mirror, err := l.heap.NewSized(t, l.Known.Class, int(c.MirrorSize))
	if err != nil {
		return err
	}
	l.heap.Store(mirror, core.MirroredClassOffset, core.Int, core.Slot(c.ID()))
	l.setRefField(mirror, l.Offsets.classLoader, l.arena.Root(c.Loader().Object))
	l.setRefField(mirror, l.Offsets.classModule, l.arena.Root(c.Module().Object))
	if component := c.Component.Get(); component != nil {
		l.setRefField(mirror, l.Offsets.componentType, l.mirror(component).Ref())
		l.setRefField(mirror, l.Offsets.ProtectionDomain, l.refField(l.mirror(component).Ref(), l.Offsets.ProtectionDomain))
	}
	if l.Offsets.modifiers != 0 {
		l.heap.Store(mirror, int64(l.Offsets.modifiers), core.Char, core.Slot(c.Modifiers))
		l.heap.Store(mirror, int64(l.Offsets.primitive), core.Boolean, core.BoolSlot(c.Shape == core.ShapePrimitive))
	}
	if c.Mirror == 0 {
		c.Mirror = homeOf(l, c).NewRoot(mirror)
	} else {
		l.mirror(c).Set(mirror)
	}
	return nil
}

// MetadataSize is what a class's records, constant pool, vtable and bytecode take.
func MetadataSize(c *core.Class) int {
	size := core.SizeOf[core.Class]() + sizeOfAll(&c.Fields) + sizeOfAll(&c.Methods) + sizeOfAll(&c.Pool) + sizeOfAll(&c.Vtable)
	methods := c.Methods.All()
	for i := range methods {
		size += sizeOfAll(&methods[i].Code) + sizeOfAll(&methods[i].Handlers)
	}
	return size
}

func sizeOfAll[T any](records *core.Array[T]) int { return int(records.Len) * core.SizeOf[T]() }

// publish enters a new class into its loader's dictionary, and returns the class that is then there.
func (l *Loader) publish(c *core.Class) (*core.Class, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if !c.Is(core.HiddenClass) {
		if winner, err := l.enter(c.Loader(), c); winner != c {
			return winner, err
		}
	}
	l.enlist(c)
	l.notePackage(c)
	return c, nil
}
