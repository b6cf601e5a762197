package loader

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Building the module graph is most of the library's boot, and gives the same objects each time. The
// library is written to take them from an archive instead: it looks for them in certain static fields before
// it makes them. Everything else is initialised again in each process, so nothing of the environment is kept.

// archivedFields lists where the library looks, by class.
var archivedFields = [...]struct{ class, field string }{
	{"java/util/ImmutableCollections", "archivedObjects"},
	{"java/lang/Module$ArchivedData", "archivedData"},
	{"java/lang/ModuleLayer", "EMPTY_LAYER"},
	{"java/lang/module/Configuration", "EMPTY_CONFIGURATION"},
	{"jdk/internal/loader/ArchivedClassLoaders", "archivedClassLoaders"},
	{"jdk/internal/module/ArchivedBootLayer", "archivedBootLayer"},
}

// archiveIndex is one more than an object's position in an archive, or zero for null.
type archiveIndex uint32

// archive holds objects, and the records of the modules as they were when those were saved.
type archive struct {
	// objects has them side by side as in the heap, with an archiveIndex for each reference, and a mark word
	// that is zero unless it holds a hash.
	objects  core.Array[uint64]
	count    uint32
	statics  core.Array[archivedStatic]
	roots    core.Array[archivedRoot]
	interned core.Array[archivedString]
	// enums stay initialised, so that their constants are those in the archive. The library expects the
	// classes of the other objects to be initialised when it takes them.
	enums, classes core.Array[core.ClassID]

	graph  moduleGraph
	grants core.Array[archivedGrants]
}

type archivedStatic struct {
	field  core.FieldID
	object archiveIndex
}

type archivedRoot struct {
	root   core.Root
	object archiveIndex
}

type archivedString struct {
	hash   uint32
	object archiveIndex
}

// eachReference visits the offsets of an object's references. It is no mirror and no java.lang.ref.Reference.
func eachReference(m core.Memory, object core.Ref, visit func(offset int64)) {
	c := m.ClassOf(object)
	for _, offset := range c.RefOffsets.All() {
		visit(int64(offset))
	}
	if c.Shape == core.ShapeRefArray {
		for i := range m.Length(object) {
			visit(heap.ElementOffset(core.Reference, i))
		}
	}
}

// archiver copies objects. It reaches no safepoint.
type archiver struct {
	*Loader
	found   []core.Ref
	indices map[core.Ref]archiveIndex
	words   []uint64

	statics        []archivedStatic
	interned       []archivedString
	enums, classes []core.ClassID
}

// Archive saves the module graph of a VM that has just booted with no module option, and will run no program.
func (l *Loader) Archive(t *threads.Thread) error {
	if err := l.resetLoaders(t); err != nil {
		return err
	}
	a := archiver{Loader: l, indices: map[core.Ref]archiveIndex{core.Null: 0}}
	for _, place := range archivedFields {
		var field *core.Field
		if c := l.FindLoaded(&l.boot, place.class); c != nil {
			field = FindField(c, place.field)
		}
		if field == nil || a.addStatic(field) == 0 {
			return fmt.Errorf("this JDK has nothing to archive in %s.%s", place.class, place.field)
		}
	}
	for next := 0; next < len(a.found); next++ {
		if err := a.copyObject(a.found[next]); err != nil {
			return err
		}
	}
	saved := &l.archive
	saved.count = uint32(len(a.found))
	saved.objects.Fill(l.arena, a.words)
	saved.statics.Fill(l.arena, a.statics)
	saved.interned.Fill(l.arena, a.interned)
	saved.enums.Fill(l.arena, a.enums)
	saved.classes.Fill(l.arena, a.classes)
	var roots []archivedRoot
	for _, root := range l.saveModules() {
		roots = append(roots, archivedRoot{root, a.indices[l.arena.Root(root)]})
	}
	saved.roots.Fill(l.arena, roots)
	return nil
}

// resetLoaders has the platform and the application loader drop their classes and class paths.
func (l *Loader) resetLoaders(t *threads.Thread) error {
	holder := l.FindLoaded(&l.boot, "jdk/internal/loader/ClassLoaders")
	for _, name := range [...]string{"PLATFORM_LOADER", "APP_LOADER"} {
		field := FindField(holder, name)
		if field == nil {
			return errors.New("this JDK has no ClassLoaders." + name)
		}
		object := t.NewHandle(l.refField(l.mirror(holder).Ref(), field.Offset))
		for c := l.arena.ClassOf(object.Ref()); c != nil; c = c.Super.Get() {
			if reset := DeclaredMethod(c, "resetArchivedStates", "()V"); reset != nil {
				if _, err := l.invoker.Invoke(t, reset, object.Slot()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (a *archiver) indexOf(object core.Ref) archiveIndex {
	index, known := a.indices[object]
	if !known {
		a.found = append(a.found, object)
		index = archiveIndex(len(a.found))
		a.indices[object] = index
	}
	return index
}

func (a *archiver) addStatic(f *core.Field) archiveIndex {
	index := a.indexOf(a.refField(a.mirror(f.Class.Get()).Ref(), f.Offset))
	a.statics = append(a.statics, archivedStatic{f.ID(), index})
	return index
}

func (a *archiver) copyObject(object core.Ref) error {
	c, mark := a.arena.ClassOf(object), heap.Mark(heap.MarkOf(a.arena.Memory, object).Load())
	if !c.Is(core.Resident) || c.Shape != core.ShapeInstance && !c.IsArray() || mark.State() != heap.Biased && mark.State() != heap.Unlocked {
		return fmt.Errorf("an instance of %v cannot be archived", c)
	}
	if err := a.addClass(c); err != nil {
		return err
	}
	start := len(a.words)
	a.words = append(a.words, core.SliceAt[uint64](a.arena.Object(object), heap.SizeOf(a.arena.Memory, object)/8)...)
	if a.words[start] = 0; mark.State() == heap.Unlocked && mark.Hash() != 0 {
		a.words[start] = uint64(mark.WithAge(0))
	}
	eachReference(a.arena.Memory, object, func(offset int64) {
		word, shift := &a.words[start+int(offset/8)], offset%8*8
		*word = *word&^(0xffffffff<<shift) | uint64(a.indexOf(a.heap.LoadRef(object, offset)))<<shift
	})
	if c == a.Known.String {
		hash := hashText(a.stringBytes(object))
		if a.heap.Interned().Find(hash, func(member core.Ref) bool { return member == object }) != core.Null {
			a.interned = append(a.interned, archivedString{hash, a.indices[object]})
		}
	}
	return nil
}

func (a *archiver) addClass(c *core.Class) error {
	switch {
	case c.IsArray() || slices.Contains(a.classes, c.ID()) || slices.Contains(a.enums, c.ID()):
	case !extendsBootClass(c, "java/lang/Enum"):
		a.classes = append(a.classes, c.ID())
	default:
		a.enums = append(a.enums, c.ID())
		for fields, i := c.Fields.All(), 0; i < len(fields); i++ {
			if f := &fields[i]; !isBootClass(c.Super.Get(), "java/lang/Enum") || f.IsStatic() && f.Kind != core.Reference {
				return fmt.Errorf("%v has more than its constants, and cannot be archived", c)
			} else if f.IsStatic() {
				a.addStatic(f)
			}
		}
	}
	return nil
}

// unpack makes the objects of the archive, and returns them by index. No collection can happen yet.
func (l *Loader) unpack(t *threads.Thread) (objects []core.Ref, err error) {
	saved, memory := &l.archive, l.arena.Memory
	objects = make([]core.Ref, 1, saved.count+1)
	for words := saved.objects.All(); len(words) > 0; {
		var object core.Ref
		c, length := memory.Class(core.ClassID(words[1])), int32(words[1]>>32)
		if c.IsArray() {
			object, err = l.heap.NewArray(t, c, length)
		} else {
			object, err = l.heap.NewObject(t, c)
		}
		if err != nil {
			return nil, err
		}
		fresh := core.SliceAt[uint64](memory.Object(object), heap.SizeOf(memory, object)/8)
		if copy(fresh[1:], words[1:]); words[0] != 0 {
			fresh[0] = words[0]
		}
		objects, words = append(objects, object), words[len(fresh):]
	}
	for _, object := range objects[1:] {
		eachReference(memory, object, func(offset int64) {
			if place := core.At[archiveIndex](memory.Object(object) + core.Addr(offset)); *place != 0 {
				target := objects[*place]
				*place = 0
				l.heap.StoreRef(object, offset, target)
			}
		})
	}
	for _, r := range saved.roots.All() {
		l.arena.Handle(r.root).Set(objects[r.object])
	}
	for _, s := range saved.interned.All() {
		l.heap.Interned().Intern(s.hash, objects[s.object], func(core.Ref) bool { return false })
	}
	return objects, nil
}

// offer puts the archive's objects where the library looks for them. The classes have their mirrors.
func (l *Loader) offer(objects []core.Ref) {
	for _, s := range l.archive.statics.All() {
		f := l.arena.Field(s.field)
		l.setRefField(l.mirror(f.Class.Get()).Ref(), f.Offset, objects[s.object])
	}
	for c := range classesOf(&l.archive.enums) {
		c.State.Store(uint32(core.Initialized))
	}
}

// InitializeArchived initialises the classes of the objects that came from the archive.
func (l *Loader) InitializeArchived(t *threads.Thread) error {
	for c := range classesOf(&l.archive.classes) {
		if err := l.Initialize(t, c); err != nil {
			return err
		}
	}
	return nil
}
