package threads

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

// looping is a task that calls a step until that says that it is the last.
type looping func(t *Thread) (more bool, err error)

func (step looping) Begin(t *Thread) error {
	for {
		if more, err := step(t); err != nil || !more {
			return err
		}
	}
}

func (step looping) Resume(t *Thread, outcome error) error {
	if outcome != nil {
		return outcome
	}
	return step.Begin(t)
}

func spawnTask(t require.TestingT, r *Registry, task Task) *Thread {
	thread, err := r.NewTaskThread(0, false)
	require.NoError(t, err)
	r.StartTask(thread, task)
	return thread
}

func TestLooseThreadsHoldNoGoroutineAndNoStack(t *testing.T) {
	r, before := newRegistry(t, Config{Cores: 2}), runtime.NumGoroutine()
	var parked []*Thread
	for range 20 * crowd {
		parked = append(parked, spawnTask(t, r, looping(func(self *Thread) (bool, error) { return true, self.BeginPark(Never) })))
		eventually(t, isSuspended(parked[len(parked)-1]))
	}
	assert.Less(t, runtime.NumGoroutine()-before, crowd)
	r.StopTheWorld(nil, "count", func(*World) {
		assert.Len(t, slices.DeleteFunc(parked, func(thread *Thread) bool { return thread.isStowed }), crowd-1)
	})
}

func TestRoamingReturnsToItsGoroutine(t *testing.T) {
	r := newRegistry(t, Config{Cores: 2})
	self, naps := newThread(t, r), 0
	r.Run(self, func() {
		require.NoError(t, self.Roam(looping(func(*Thread) (bool, error) {
			if naps++; naps == 20 {
				return false, nil
			}
			return true, self.BeginSleep(time.Microsecond)
		})))
		assert.Equal(t, 20, naps)
		assert.True(t, self.isRunning())
		assert.NoError(t, self.Sleep(time.Microsecond))

		self.Abandon()
		assert.ErrorIs(t, self.Roam(looping(func(*Thread) (bool, error) { return true, self.BeginYield() })), ErrAbandoned)
	})
}

// stamp fills a thread's frames and lock records with its id.
func stamp(t *Thread, words, locks int) {
	t.SP, t.LockTop = t.StackBase-8*core.Addr(words), t.LockBase
	for i := range words {
		core.SliceAt[core.ThreadID](t.SP, words)[i] = t.ID
	}
	for i := range t.ExtendLocks(locks) {
		t.Locks()[i].Displaced = uint64(t.ID)
	}
}

func isStamped(t *Thread) bool {
	frames := core.SliceAt[core.ThreadID](t.SP, int(t.StackBase-t.SP)/8)
	return t.Block.ID == t.ID && !slices.ContainsFunc(frames, func(id core.ThreadID) bool { return id != t.ID }) &&
		!slices.ContainsFunc(t.Locks(), func(r core.LockRecord) bool { return r.Displaced != uint64(t.ID) })
}

// Threads of random depths wait in random ways, while others read and change them.
func TestStowingKeepsFramesAndLocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := NewRegistry(Config{Cores: rapid.IntRange(1, 3).Draw(t, "cores")})
		defer r.Close()
		r.isCrowded.Store(true)
		var all []*Thread
		var faults atomic.Int32
		check := func(holds bool) {
			if !holds {
				faults.Inc()
			}
		}
		for range 6 {
			choices := rapid.SliceOfN(rapid.IntRange(0, 600), 1, 30).Draw(t, "choices")
			depth := 0
			all = append(all, spawnTask(t, r, looping(func(self *Thread) (bool, error) {
				check(isStamped(self) && int(self.StackBase-self.SP) == 8*depth && self.StackBase-self.StackLimit >= defaultStackSize)
				if len(choices) == 0 {
					return false, nil
				}
				depth, choices = choices[0], choices[1:]
				if other := r.Lookup(core.ThreadID(1 + depth%7)); other != nil {
					self.UnparkNext(other)
				}
				switch stamp(self, depth, depth%(homeLocks+2)); depth % 3 {
				case 0:
					return true, self.BeginYield()
				case 1:
					return true, self.BeginPark(Never)
				default:
					return true, self.BeginPark(r.After(time.Microsecond))
				}
			})))
		}
		for round := 0; len(all) > 0; round++ {
			all = slices.DeleteFunc(all, func(other *Thread) bool {
				defer other.Unpark()
				return !r.Handshake(nil, other, func() {
					if check(isStamped(other)); round%5 == 0 {
						records := other.ExtendLocks(1)
						records[len(records)-1].Displaced = uint64(other.ID)
					}
				})
			})
			r.StopTheWorld(nil, "check", func(w *World) {
				for other := range w.All() {
					check(isStamped(other))
				}
			})
			runtime.Gosched()
		}
		require.Zero(t, faults.Load())
	})
}

func TestIndexMatchesMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var x index
		model := map[core.ThreadID]*Thread{}
		for _, n := range rapid.SliceOfN(rapid.Uint64Range(1, 200), 0, 300).Draw(t, "ids") {
			id := core.ThreadID(n)
			require.True(t, model[id] == x.find(id))
			if model[id] == nil {
				model[id] = &Thread{ID: id}
				x.add(model[id])
			} else {
				x.remove(model[id])
				delete(model, id)
			}
			require.Len(t, model, x.count)
		}
	})
}

func TestAlarmsLeaveTheHeapInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h alarms
		var model []Deadline
		for _, due := range rapid.SliceOfN(rapid.Int64Range(0, 99), 0, 200).Draw(t, "times") {
			h, model = append(h, entry{}), append(model, Deadline(due))
			h.place(entry{Deadline(due), new(alarm)}, len(h)-1)
			if victim := h[int(due)%len(h)]; due%4 == 0 {
				require.Same(t, victim.alarm, h.remove(victim.index))
				i := slices.Index(model, victim.due)
				model = slices.Delete(model, i, i+1)
			}
		}
		for _, due := range slices.Sorted(slices.Values(model)) {
			require.Equal(t, due, h[0].due)
			h.remove(0)
		}
	})
}
