package monitor

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// replay rebuilds each mark word from the changes that it is told of.
type replay struct {
	t       *testing.T
	marks   map[core.Ref]heap.Mark
	entered atomic.Int64
}

func (*replay) Entering(t *threads.Thread, _ core.Ref) core.LockSite { return core.LockSite(t.ID) }

func (r *replay) Entered(t *threads.Thread, record *core.LockRecord, _ Form) {
	assert.EqualValues(r.t, t.ID, record.Site)
	r.entered.Inc()
}

func (r *replay) Released(t *threads.Thread, record core.LockRecord) {
	assert.EqualValues(r.t, t.ID, record.Site)
}
func (*replay) CounterOfRemoved(*core.Method, int, *core.Class) int { return 0 }
func (*replay) CounterAt(*core.Method, int) int                     { return 0 }
func (*replay) Spun(*threads.Thread, bool, int)                     {}
func (*replay) Bulk(*threads.Thread, *core.Class, Cause)            {}
func (*replay) Follows(core.Ref) bool                               { return true }

func (r *replay) Changed(c Change) {
	assert.Equal(r.t, r.marks[c.Object], c.From, "before %v", c.Cause)
	assert.NotEqual(r.t, c.From, c.To, c.Cause)
	r.marks[c.Object] = c.To
}

func TestObserverIsToldOfEveryChangeInOrder(t *testing.T) {
	const workers, rounds = 4, 10
	for name, config := range configs {
		observer := &replay{t: t, marks: map[core.Ref]heap.Mark{}}
		config.Observer, config.Detail = observer, Marks
		f := newFixture(t, config, threads.Config{Cores: workers})
		objects := f.newObjects(100)
		for _, obj := range objects {
			observer.marks[obj.Ref()] = f.mark(obj.Ref())
		}
		for worker := range workers {
			f.spawn(func(self *threads.Thread) {
				random := rand.New(rand.NewPCG(2, uint64(worker)))
				for i := range rounds * len(objects) {
					obj := objects[i/rounds]
					must(t, f.Enter(self, obj.Ref()))
					switch random.IntN(30) {
					case 0:
						_, err := f.Hash(self, objects[random.IntN(len(objects))].Ref())
						must(t, err)
					case 1:
						must(t, f.Wait(self, obj.Ref(), time.Microsecond))
					case 2:
						f.registry.StopTheWorld(self, "deflate", func(*threads.World) { f.table.deflateIdle() })
					default:
						must(t, self.Yield())
					}
					must(t, f.Exit(self, obj.Ref()))
				}
			})
		}
		f.awaitAll()
		f.check()
		assert.EqualValues(t, workers*rounds*len(objects), observer.entered.Load(), name)
		for _, obj := range objects {
			assert.Equal(t, f.mark(obj.Ref()), observer.marks[obj.Ref()], name)
		}
	}
}

func TestCounterHasTheSizeThatGeneratedCodeAssumes(t *testing.T) {
	assert.Equal(t, CounterSize, core.SizeOf[Counter]())
}

// alarmClock hands the test the function of a timer that is set for an hour.
type alarmClock struct {
	threads.Clock
	ring func()
}

func (c *alarmClock) AfterFunc(d time.Duration, fire func()) threads.Timer {
	if d == time.Hour {
		c.ring = fire
	}
	return c.Clock.AfterFunc(d, fire)
}

func TestBiasingStartsAfterTheDelay(t *testing.T) {
	for _, closedFirst := range []bool{false, true} {
		clock := &alarmClock{Clock: threads.SystemClock()}
		f := newFixture(t, Config{BiasStartupDelay: time.Hour}, threads.Config{Clock: clock})
		t.Cleanup(f.Close)
		early := f.newObject()
		if closedFirst {
			f.Close()
		}
		clock.ring()
		late := f.newObject()
		f.lockOnce(f.newActor(), early, late)
		assert.Equal(t, heap.Unlocked, f.state(early))
		assert.Equal(t, closedFirst, f.state(late) == heap.Unlocked)

		lateClass := core.New[core.Class](f.arena)
		f.InitClass(lateClass)
		assert.Equal(t, heap.Biased, heap.Mark(lateClass.Prototype.Load()).State())
	}
}
