package heap

import (
	"cmp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// The fields of a node, a Reference and a mirror.
const (
	stampAt, leftAt, rightAt, nodeSize = 12, 16, 20, 24

	referentAt, queueAt, nextAt, discoveredAt, timestampAt, referenceSize = 12, 16, 20, 24, 32, 40

	mirrorNameAt, staticsAt, staticCount, clockAt, mirrorSize = 16, 24, 200, 824, 832
)

var noFields = []uint32{}

type testingT interface {
	require.TestingT
	Cleanup(func())
}

// testClock is the system's clock, except that tests can make it jump.
type testClock struct {
	threads.Clock
	skipped atomic.Duration
}

func (c *testClock) Nanos() int64 { return c.Clock.Nanos() + int64(c.skipped.Load()) }

func (c *testClock) skip(d time.Duration) { c.skipped.Add(d) }

// fixture is a heap with a few classes, whose first thread is the test's goroutine.
type fixture struct {
	*Heap
	t     testingT
	main  *threads.Thread
	clock *testClock

	object, node, leaf, mirror, owner *core.Class
	soft, weak, final, phantom        *core.Class
	objects, nodes, leaves            *core.Class
	primitives                        map[core.Kind]*core.Class
}

func newFixture(t testingT, c Config) *fixture {
	f := newUnbootedFixture(t, c)
	f.boot()
	return f
}

func newUnbootedFixture(t testingT, c Config) *fixture {
	c.Collector, c.Repeatable = cmp.Or(c.Collector, Serial), c.Collector == 0
	c, err := c.withDefaults(64 * mb)
	require.NoError(t, err)
	arena, err := core.NewArena(c.Span())
	require.NoError(t, err)
	f := &fixture{t: t, clock: &testClock{Clock: threads.SystemClock()}, primitives: map[core.Kind]*core.Class{}}
	registry := threads.NewRegistry(threads.Config{Cores: 4, Clock: f.clock})
	f.Heap, err = New(arena, registry, c)
	require.NoError(t, err)
	f.main, err = registry.NewThread(0, false)
	require.NoError(t, err)
	registry.Attach(f.main)
	t.Cleanup(func() {
		registry.Detach(f.main)
		registry.Close()
		f.Close()
		require.NoError(t, arena.Close())
	})

	f.object = f.define("java/lang/Object", nil, core.ShapeInstance, 16, noFields)
	f.node = f.define("test/Node", f.object, core.ShapeInstance, nodeSize, []uint32{leftAt, rightAt})
	f.leaf = f.define("test/Leaf", f.object, core.ShapeInstance, 16, noFields)
	f.mirror = f.define("java/lang/Class", f.object, core.ShapeMirror, staticsAt, []uint32{mirrorNameAt})
	f.owner = f.define("test/Statics", f.object, core.ShapeInstance, 16, noFields)
	f.owner.MirrorSize, f.owner.StaticRefStart, f.owner.StaticRefCount = mirrorSize, staticsAt, staticCount
	reference := func(name string, shape core.Shape) *core.Class {
		return f.define(name, f.object, shape, referenceSize, []uint32{queueAt, nextAt})
	}
	f.soft, f.weak = reference("Soft", core.ShapeSoft), reference("Weak", core.ShapeWeak)
	f.final, f.phantom = reference("Final", core.ShapeFinal), reference("Phantom", core.ShapePhantom)
	f.objects = f.arrayOf(f.object, f.object)
	f.nodes, f.leaves = f.arrayOf(f.node, f.objects), f.arrayOf(f.leaf, f.objects)
	for k := core.Boolean; k <= core.Long; k++ {
		f.primitives[k] = f.define("["+string(k.Letter()), f.object, core.ShapePrimitiveArray, 0, noFields)
		f.primitives[k].Element = k
	}
	return f
}

func (f *fixture) boot() {
	f.owner.Mirror = f.arena.NewRoot(f.newMirror())
	clock := core.New[core.Field](f.arena)
	clock.Class.Set(f.owner)
	clock.Offset = clockAt
	f.SetReferenceLayout(ReferenceLayout{
		Referent: referentAt, Discovered: discoveredAt, Next: nextAt, Timestamp: timestampAt, Clock: clock,
	})
}

func (f *fixture) define(name string, super *core.Class, shape core.Shape, size uint32, refs []uint32) *core.Class {
	header := core.SizeOf[core.Symbol]()
	at := f.arena.Allocate(header + len(name))
	core.At[core.Symbol](at).Len = uint32(len(name))
	copy(core.SliceAt[byte](at+core.Addr(header), len(name)), name)

	c := core.New[core.Class](f.arena)
	c.Name.Set(core.At[core.Symbol](at))
	c.Prototype.Store(uint64(BiasedMark(0, 0)))
	c.Shape, c.InstanceSize = shape, size
	c.RefOffsets.Fill(f.arena, refs)
	if super != nil {
		c.Display, c.Depth = super.Display, super.Depth+1
	}
	c.Display[c.Depth] = c.ID()
	return c
}

func (f *fixture) arrayOf(component, super *core.Class) *core.Class {
	c := f.define("[L"+component.Name.Get().String()+";", super, core.ShapeRefArray, 0, noFields)
	c.Element = core.Reference
	c.Component.Set(component)
	return c
}

func (f *fixture) must(r core.Ref, err error) core.Ref {
	if err != nil {
		require.NoError(f.t, err)
	}
	return r
}

func (f *fixture) hold(r core.Ref) core.Handle { return f.main.NewHandle(r) }

func (f *fixture) newNode(t *threads.Thread, stamp int32) core.Ref {
	r := f.must(f.NewObject(t, f.node))
	f.Store(r, stampAt, core.Int, core.IntSlot(stamp))
	return r
}

func (f *fixture) stamp(node core.Ref) int32 { return f.Load(node, stampAt, core.Int).Int() }

func (f *fixture) newArray(c *core.Class, n int) core.Ref {
	return f.must(f.NewArray(f.main, c, int32(n)))
}

func (f *fixture) newBytes(n int) core.Ref { return f.newArray(f.primitives[core.Byte], n) }

func (f *fixture) newMirror() core.Ref {
	r := f.must(f.NewSized(f.main, f.mirror, mirrorSize))
	*core.At[core.ClassID](f.Object(r) + core.MirroredClassOffset) = f.owner.ID()
	return r
}

func (f *fixture) markOf(r core.Ref) Mark { return Mark(MarkOf(f.Memory, r).Load()) }

func (f *fixture) collectYoung() { require.NoError(f.t, f.CollectYoung(f.main, "test")) }

func (f *fixture) collectFull() { require.NoError(f.t, f.Collect(f.main, "test")) }

func (f *fixture) collectConcurrently() { require.NoError(f.t, f.CollectConcurrently(f.main, "test")) }

func (f *fixture) generations() *generations { return f.plan.(*generations) }

var everyCollector = []Collector{Serial, Parallel, CMS, G1}

func underEachPlan(t *testing.T, c Config, test func(t *testing.T, f *fixture)) {
	for _, c.Collector = range everyCollector {
		t.Run(c.Collector.Names().Title, func(t *testing.T) { test(t, newFixture(t, c)) })
	}
}

// underEachCollector runs a test with every way to collect that every plan has.
func underEachCollector(t *testing.T, c Config, test func(t *testing.T, f *fixture, collect func())) {
	for name, collect := range collectors {
		t.Run(name, func(t *testing.T) {
			underEachPlan(t, c, func(t *testing.T, f *fixture) { test(t, f, func() { collect(f) }) })
		})
	}
}

// collectors names the ways to collect.
var collectors = map[string]func(*fixture){
	"young": (*fixture).collectYoung, "full": (*fixture).collectFull, "concurrent": (*fixture).collectConcurrently,
}

// spawn runs body as a new thread, and returns a function with which the first thread joins it.
func (f *fixture) spawn(body func(*threads.Thread)) (t *threads.Thread, join func()) {
	t, err := f.registry.NewThread(0, false)
	require.NoError(f.t, err)
	var done sync.WaitGroup
	done.Add(1)
	f.registry.Start(t, func() {
		defer done.Done()
		body(t)
	})
	return t, func() { require.NoError(f.t, f.main.Blocking(done.Wait)) }
}

// inParallel runs body as n threads and waits for them.
func (f *fixture) inParallel(n int, body func(t *threads.Thread, index int)) {
	for i := range n {
		_, join := f.spawn(func(t *threads.Thread) { body(t, i) })
		defer join()
	}
}

// growTree builds a complete binary tree whose nodes carry their depth.
func (f *fixture) growTree(t *threads.Thread, depth int32) core.Ref {
	if depth == 0 {
		return f.newNode(t, 0)
	}
	mark := t.HandleMark()
	left := t.NewHandle(f.growTree(t, depth-1))
	right := t.NewHandle(f.growTree(t, depth-1))
	node := f.newNode(t, depth)
	f.StoreRef(node, leftAt, left.Ref())
	f.StoreRef(node, rightAt, right.Ref())
	t.ReleaseHandles(mark)
	return node
}

func (f *fixture) isTree(node core.Ref, depth int32) bool {
	if depth < 0 || node == core.Null {
		return depth < 0 && node == core.Null
	}
	return f.stamp(node) == depth && f.isTree(f.LoadRef(node, leftAt), depth-1) && f.isTree(f.LoadRef(node, rightAt), depth-1)
}

func element(i int) int64 { return ElementOffset(core.Reference, int32(i)) }
