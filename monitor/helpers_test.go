package monitor

import (
	"runtime"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// patience bounds a wait for something that must happen. It only turns a hang into a failure.
const patience = 30 * time.Second

const notOwner = "java.lang.IllegalMonitorStateException: current thread is not owner"

// counterOffset is the place of the test class's one field, a long.
const counterOffset = 16

// configs are the modes that every protocol test runs in.
var configs = map[string]Config{
	"default":     {},
	"eager bulk":  {BulkRebiasThreshold: 2, BulkRevokeThreshold: 5},
	"ever rebias": {BulkRebiasThreshold: 1, BiasDecayTime: 1},
	"no biasing":  {NoBiasing: true},
	"heavy":       {HeavyMonitors: true, NoSpinning: true},
}

func drawConfig(t *rapid.T) Config {
	names := []string{"default", "eager bulk", "ever rebias", "no biasing", "heavy"}
	return configs[rapid.SampledFrom(names).Draw(t, "config")]
}

type testingT interface {
	require.TestingT
	Cleanup(func())
}

// fixture is a heap with one class, and the threads and monitors that go with it.
type fixture struct {
	*Monitors
	t     testingT
	arena *core.Arena
	heap  *heap.Heap
	class *core.Class
}

type noFrames struct{}

func (noFrames) VisitFrames(*threads.Thread, func(*core.Ref)) {}

func newFixture(t testingT, c Config, threadConfig threads.Config) *fixture {
	heapConfig, err := heap.Config{InitialSize: 16 << 20, MaxSize: 16 << 20}.WithDefaults()
	require.NoError(t, err)
	arena, err := core.NewArena(heapConfig.Span())
	require.NoError(t, err)
	registry := threads.NewRegistry(threadConfig)
	h, err := heap.New(arena, registry, heapConfig)
	require.NoError(t, err)
	t.Cleanup(func() {
		registry.Close()
		assert.NoError(t, arena.Close())
	})
	h.SetFrameRoots(noFrames{})
	h.SetReferenceLayout(heap.ReferenceLayout{Referent: 12, Next: 16, Discovered: 20, Timestamp: 24})

	f := &fixture{Monitors: New(h, registry, c), t: t, arena: arena, heap: h, class: core.New[core.Class](arena)}
	f.class.InstanceSize = counterOffset + 8
	f.InitClass(f.class)
	return f
}

func (f *fixture) newThread() *threads.Thread {
	t, err := f.registry.NewThread(0, false)
	require.NoError(f.t, err)
	return t
}

// run runs body as a short-lived thread on the calling goroutine.
func (f *fixture) run(body func(*threads.Thread)) {
	t := f.newThread()
	f.registry.Run(t, func() { body(t) })
}

func (f *fixture) spawn(body func(*threads.Thread)) *threads.Thread {
	t := f.newThread()
	f.registry.Start(t, func() { body(t) })
	return t
}

func (f *fixture) awaitAll() { require.NoError(f.t, f.registry.AwaitNonDaemons(nil)) }

func (f *fixture) allocate(t *threads.Thread) core.Handle {
	obj, err := f.heap.NewObject(t, f.class)
	require.NoError(f.t, err)
	return f.arena.Handle(f.arena.NewRoot(obj))
}

func (f *fixture) newObjects(n int) (objects []core.Handle) {
	f.run(func(t *threads.Thread) {
		for range n {
			objects = append(objects, f.allocate(t))
		}
	})
	return objects
}

func (f *fixture) newObject() core.Handle { return f.newObjects(1)[0] }

func (f *fixture) counter(obj core.Handle) *int64 {
	return core.At[int64](f.memory.Object(obj.Ref()) + counterOffset)
}

func (f *fixture) state(obj core.Handle) heap.State { return f.mark(obj.Ref()).State() }

// synchronized runs body under obj's lock.
func (f *fixture) synchronized(t *threads.Thread, obj core.Handle, body func()) {
	must(f.t, f.Enter(t, obj.Ref()))
	body()
	must(f.t, f.exitLikeGeneratedCode(t, obj.Ref()))
}

// must is cheap enough for benchmarks, and safe on any goroutine.
func must(t testingT, err error) {
	if err != nil {
		t.Errorf("unexpected error: %v", err)
	}
}

func (f *fixture) collect() { must(f.t, f.heap.Collect(nil, "test")) }

func (f *fixture) collectYoung() { must(f.t, f.heap.CollectYoung(nil, "test")) }

func (f *fixture) check() {
	f.registry.StopTheWorld(nil, "check", func(w *threads.World) { must(f.t, f.Check(w)) })
}

// actor is a thread that does what a test tells it, and is in I/O between orders.
type actor struct {
	*threads.Thread
	t       testingT
	orders  chan func() error
	results chan error
}

func (f *fixture) newActor() *actor {
	a := &actor{Thread: f.newThread(), t: f.t, orders: make(chan func() error), results: make(chan error, 1)}
	f.registry.Start(a.Thread, func() {
		var order func() error
		for a.Blocking(func() { order = <-a.orders }) == nil && order != nil {
			a.results <- order()
		}
	})
	f.t.Cleanup(func() { close(a.orders) })
	return a
}

func (a *actor) begin(order func() error) { a.orders <- order }

func (a *actor) result() error {
	select {
	case err := <-a.results:
		return err
	case <-time.After(patience):
		require.Fail(a.t, "the thread never returned", "its status is %v", a.Status())
		return nil
	}
}

func (a *actor) do(order func() error) error {
	a.begin(order)
	return a.result()
}

// reaches waits until the actor has stopped running with a status.
func (a *actor) reaches(status threads.Status) {
	eventually(a.t, func() bool { return a.Status() == status && !a.Registry().IsRunning(a.ID) })
}

func (a *actor) end() {
	a.begin(nil)
	a.reaches(threads.Terminated)
}

func eventually(t testingT, condition func() bool) {
	for deadline := time.Now().Add(patience); !condition(); runtime.Gosched() {
		require.True(t, time.Now().Before(deadline), "the condition never held")
	}
}

func (f *fixture) enterBy(a *actor, obj core.Handle) func() error {
	return func() error { return f.Enter(a.Thread, obj.Ref()) }
}

func (f *fixture) exitBy(a *actor, obj core.Handle) func() error {
	return func() error { return f.Exit(a.Thread, obj.Ref()) }
}

// lockOnce has the actor lock and unlock each object.
func (f *fixture) lockOnce(a *actor, objects ...core.Handle) {
	for _, obj := range objects {
		require.NoError(f.t, a.do(f.enterBy(a, obj)))
		require.NoError(f.t, a.do(f.exitBy(a, obj)))
	}
}

func (f *fixture) hashBy(a *actor, obj core.Handle) (hash int32) {
	require.NoError(f.t, a.do(func() (err error) {
		hash, err = f.Hash(a.Thread, obj.Ref())
		return err
	}))
	return hash
}
