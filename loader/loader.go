// Package loader turns class files into the records of package core, and links and initialises them as
// chapter 5 of the JVMS orders.
//
// Everything that it learns lives in the arena: symbols, classes, each loader's dictionary, modules,
// packages and loader constraints. Go's heap holds only locks and work in progress.
//
// Invariants:
//   - A class is complete before it is in a dictionary: it has its layout, supertypes, dispatch tables
//     and mirror, and the compiler has been told what it overrides. Threads that define one name at
//     once each build a record, and the first to publish wins.
//   - A dictionary entry, and the result or LinkageError of resolving a pool entry, never changes.
//   - No mutex is held across an allocation in the Java heap, an upcall or a wait.
//   - A record lives as long as its realm; see unload.go. A caller keeps the classes and loaders that it
//     passes in reachable, and a new class is held by a handle of the thread that defined it.
package loader

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/loader/jimage"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// Invoker runs Java code for the loader.
type Invoker interface {
	// Invoke runs exactly the given method.
	Invoke(t *threads.Thread, m *core.Method, args ...core.Slot) (core.Slot, error)
	// Throwable returns the object of a Java exception, which is then no longer pending.
	Throwable(t *threads.Thread, err error) (core.Handle, error)
}

// Dependents is told of changes to the class hierarchy, with no lock held and before the new class can
// have an instance. By then [core.Method.Overridden] gives the new answers.
type Dependents interface {
	SubtypeAdded(t *threads.Thread, c *core.Class)
	// Redefined is called, with the world stopped, when methods have become obsolete.
	Redefined()
}

// Loader holds the classes of one VM.
type Loader struct {
	// Known and Offsets are complete once Bootstrap has returned.
	Known   Known
	Offsets Offsets

	arena    *core.Arena
	heap     *heap.Heap
	monitors *monitor.Monitors
	jdk      *jdk.JDK
	image    *jimage.Image
	appended bootPath

	invoker       Invoker
	dependents    Dependents
	transformer   atomic.Pointer[Transformer]
	observer      jmm.Observer
	isPreview     bool
	recordsOwners bool
	log           atomic.Pointer[io.Writer]
	onDefine      func(c *core.Class, source string)

	verifies, verifiesJDK bool

	symbolsLock sync.Mutex
	leases      symbolLeases
	// lock guards the tables of the catalog, and extending.
	lock sync.Mutex
	*catalog
	// extending holds the classes whose supertypes a thread is loading.
	extending map[extension]struct{}

	initLock    sync.Mutex
	initialized threads.Condition

	boxes     [core.KindCount]atomic.Pointer[core.Class]
	loadClass *core.Method
	builders  sync.Pool

	definingTime atomic.Duration
	unloader     unloader

	// passing is nil unless the arena may be cached. It holds what must not be, and is never unloaded.
	passing             *core.Realm
	ignoresArchive      bool
	lastingForms, woken atomic.Int32
}

// catalog is the root of the loader's data in the arena.
type catalog struct {
	symbols symbolTable

	classes     table[core.Class]  // by initiating loader and name
	dormant     table[core.Class]  // by fingerprint; it never changes in a running VM
	constraints table[constraint]  // by loader and class name
	linkers     table[core.Method] // by declaration and descriptor
	moduleGraph
	archive archive

	primitives [core.KindCount]core.Ptr[core.Class]

	boot     core.ClassLoader
	javaBase core.Module

	newestClass       core.Ptr[core.Class]
	newestBootPackage core.Ptr[core.Package]
	spareConstraints  core.Ptr[constraint] // chained through merged
}

// New opens the JDK's class library. The arena is new, or comes from the start-up cache.
func New(a *core.Arena, h *heap.Heap, m *monitor.Monitors, j *jdk.JDK) (*Loader, error) {
	image, err := jimage.Open(j.Image())
	if err != nil {
		return nil, fmt.Errorf("cannot read the JDK's class library: %w", err)
	}
	l := &Loader{
		arena: a, heap: h, monitors: m, jdk: j, image: image,
		catalog: core.Anchored[catalog](a, core.LoaderAnchor), extending: make(map[extension]struct{}),
	}
	l.builders.New = func() any { return &builder{Loader: l} }
	l.leases = newSymbolLeases()
	l.SetLimits(Limits{})
	h.AddRecordUser(l)
	h.SetRecordFinder(l.findRecords)
	if l.symbols.count != 0 {
		return l, nil
	}
	l.symbols.slots.Make(a, initialSymbolSlots)
	l.boot.Builtin, l.boot.Privileged, l.boot.Parallel = true, true, true
	l.boot.Title.Set(l.Intern("'bootstrap'"))
	l.initModule(&l.boot.Unnamed, &l.boot, core.Null)
	l.initModule(&l.javaBase, &l.boot, core.Null)
	l.javaBase.Name.Set(l.Intern(javaBaseName))
	return l, nil
}

// Close releases the files that the loader reads.
func (l *Loader) Close() error {
	err := l.image.Close()
	for _, entry := range l.appended.all() {
		err = errors.Join(err, entry.close())
	}
	return err
}

// SetInvoker supplies the means to run Java code. Like the other setters, it is called before any runs.
func (l *Loader) SetInvoker(invoker Invoker) { l.invoker = invoker }

// SetDependents attaches the compiler.
func (l *Loader) SetDependents(dependents Dependents) { l.dependents = dependents }

// Observe has the initialisation of classes reported.
func (l *Loader) Observe(o jmm.Observer) { l.observer = o }

// EnablePreview admits class files that use the preview features of the JDK's release.
func (l *Loader) EnablePreview() { l.isPreview = true }

// parseOptions admits the class files that the JDK's own VM would.
func (l *Loader) parseOptions(name string, mustMatch bool) classfile.Options {
	return classfile.Options{Name: name, MustMatch: mustMatch, Newest: uint16(classfile.OldestVersion - 1 + l.jdk.Release), Preview: l.isPreview}
}

// OnDefine sets a function that is told of each new class, and of where it came from.
func (l *Loader) OnDefine(report func(c *core.Class, source string)) { l.onDefine = report }

// DefiningTime is the time spent so far on parsing class files and building their records.
func (l *Loader) DefiningTime() time.Duration { return l.definingTime.Load() }

// Image is the JDK's class library.
func (l *Loader) Image() *jimage.Image { return l.image }

// Classes yields every class, array class and primitive type, newest first.
func (l *Loader) Classes() iter.Seq[*core.Class] {
	return func(yield func(*core.Class) bool) {
		for c := l.newestClass.Get(); c != nil && yield(c); c = c.Previous.Get() {
		}
	}
}

// enlist adds c to the chain of all classes. The caller holds l.lock.
func (all *catalog) enlist(c *core.Class) {
	c.Previous.Set(all.newestClass.Get())
	all.newestClass.Set(c)
}

// notePackage records that c's package has a class. The caller holds l.lock.
func (all *catalog) notePackage(c *core.Class) {
	if p := c.Package.Get(); !p.HasClasses.Swap(true) && c.Loader().IsBoot() {
		p.Previous.Set(all.newestBootPackage.Get())
		all.newestBootPackage.Set(p)
	}
}

func (l *Loader) mirror(c *core.Class) core.Handle { return l.arena.Handle(c.Mirror) }

func (l *Loader) refField(object core.Ref, offset uint32) core.Ref {
	return l.heap.LoadRef(object, int64(offset))
}

func (l *Loader) setRefField(object core.Ref, offset uint32, value core.Ref) {
	l.heap.StoreRef(object, int64(offset), value)
}

// hold puts a fresh reference into a handle.
func hold(t *threads.Thread, r core.Ref, err error) (core.Handle, error) {
	if err != nil {
		return core.Handle{}, err
	}
	return t.NewHandle(r), nil
}
