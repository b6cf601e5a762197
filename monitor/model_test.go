package monitor

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

func drawIndex[T any](t *rapid.T, label string, from []T) int {
	return rapid.IntRange(0, len(from)-1).Draw(t, label)
}

// lockModel is all that a lock is, whatever its form.
type lockModel struct {
	obj       core.Handle
	owner     *actor
	depth     int
	hash      int32
	contender *actor // blocked in Enter
}

func TestLocksMatchModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, drawConfig(t), threads.Config{Cores: 2})
		actors := []*actor{f.newActor(), f.newActor(), f.newActor()}
		locks := []*lockModel{{obj: f.newObject()}, {obj: f.newObject()}, {obj: f.newObject()}}
		isBlocked := func(a *actor) bool {
			return slices.ContainsFunc(locks, func(l *lockModel) bool { return l.contender == a })
		}
		step := func(action func(*rapid.T, *actor, *lockModel)) func(*rapid.T) {
			return func(t *rapid.T) {
				if a := actors[drawIndex(t, "thread", actors)]; !isBlocked(a) {
					action(t, a, locks[drawIndex(t, "lock", locks)])
				}
			}
		}
		enter := func(t *rapid.T, a *actor, l *lockModel) {
			how := f.enters()[drawIndex(t, "how", f.enters())]
			order := func() error { return how(a.Thread, l.obj.Ref()) }
			if l.owner == nil || l.owner == a {
				require.NoError(t, a.do(order))
				l.owner = a
				l.depth++
			} else if l.contender == nil {
				a.begin(order)
				a.reaches(threads.Blocked)
				l.contender = a
			}
		}
		released := func(t *rapid.T, l *lockModel) {
			if l.owner, l.contender, l.depth = l.contender, nil, 0; l.owner != nil {
				require.NoError(t, l.owner.result())
				l.depth = 1
			}
		}
		exit := func(t *rapid.T, a *actor, l *lockModel) {
			how := f.exits()[drawIndex(t, "how", f.exits())]
			err := a.do(func() error { return how(a.Thread, l.obj.Ref()) })
			if l.owner != a {
				require.EqualError(t, err, notOwner)
				return
			}
			require.NoError(t, err)
			if l.depth--; l.depth == 0 {
				released(t, l)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"enter": step(enter),
			"exit":  step(exit),
			"visit": step(func(t *rapid.T, a *actor, l *lockModel) {
				if enter(t, a, l); l.owner == a {
					exit(t, a, l)
				}
			}),
			"hash": step(func(t *rapid.T, a *actor, l *lockModel) {
				hash := f.hashBy(a, l.obj)
				if l.hash == 0 {
					l.hash = hash
				}
				require.Positive(t, hash)
				require.Equal(t, l.hash, hash)
			}),
			"wait": step(func(t *rapid.T, a *actor, l *lockModel) {
				if l.owner == a && l.contender == nil {
					require.NoError(t, a.do(func() error { return f.Wait(a.Thread, l.obj.Ref(), time.Nanosecond) }))
				}
			}),
			"replace object": step(func(_ *rapid.T, _ *actor, l *lockModel) {
				if l.owner == nil {
					l.obj.Set(core.Null)
					*l = lockModel{obj: f.newObject()}
				}
			}),
			"replace thread": step(func(t *rapid.T, a *actor, _ *lockModel) {
				a.end()
				actors[slices.Index(actors, a)] = f.newActor()
				for _, l := range locks {
					if l.owner == a {
						released(t, l)
					}
				}
			}),
			"collect":       func(*rapid.T) { f.collect() },
			"collect young": func(*rapid.T) { f.collectYoung() },
			"": func(t *rapid.T) {
				f.check()
				for _, a := range actors {
					records := 0
					for _, l := range locks {
						require.Equal(t, l.owner == a, f.Holds(a.Thread, l.obj.Ref()))
						if l.owner == a {
							records += l.depth
						}
					}
					require.Len(t, a.Locks(), records)
					require.Empty(t, a.results)
				}
			},
		})
	})
}

// waiterModel is a thread inside Wait.
type waiterModel struct {
	*actor
	depth                 int
	notified, interrupted bool
}

func TestWaitSetMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, drawConfig(t), threads.Config{Cores: 2})
		obj, notifier, holding := f.newObject(), f.newActor(), false
		idle := []*actor{f.newActor(), f.newActor(), f.newActor()}
		var waiting, leaving []*waiterModel

		// Each waiter that leaves reports what it found, and releases the lock for the next.
		type finding struct {
			depth int
			flag  bool
		}
		findings := make(map[*actor]*finding)
		for _, a := range idle {
			findings[a] = new(finding)
		}
		notify := func(call func(*threads.Thread, core.Ref) error, count int) func(*rapid.T) {
			return func(t *rapid.T) {
				err := notifier.do(func() error { return call(notifier.Thread, obj.Ref()) })
				if !holding {
					require.EqualError(t, err, notOwner)
					return
				}
				require.NoError(t, err)
				for range min(count, len(waiting)) {
					waiting[0].notified = true
					waiting, leaving = waiting[1:], append(leaving, waiting[0])
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) {
				if holding || len(idle) == 0 {
					return
				}
				w := &waiterModel{actor: idle[0], depth: rapid.IntRange(1, 3).Draw(t, "depth")}
				timeout, status, found := time.Duration(0), threads.Waiting, findings[w.actor]
				if rapid.Bool().Draw(t, "timed") {
					timeout, status = time.Hour, threads.TimedWaiting
				}
				for range w.depth {
					require.NoError(t, w.do(f.enterBy(w.actor, obj)))
				}
				w.begin(func() error {
					err := f.Wait(w.Thread, obj.Ref(), timeout)
					for *found = (finding{flag: w.Interrupted(true)}); f.Holds(w.Thread, obj.Ref()); found.depth++ {
						must(t, f.Exit(w.Thread, obj.Ref()))
					}
					return err
				})
				w.reaches(status)
				idle, waiting = idle[1:], append(waiting, w)
			},
			"enter or exit": func(t *rapid.T) {
				order := f.enterBy(notifier, obj)
				if holding {
					order = f.exitBy(notifier, obj)
				}
				require.NoError(t, notifier.do(order))
				holding = !holding
			},
			"notify":     notify(f.Notify, 1),
			"notify all": notify(f.NotifyAll, len(idle)),
			"interrupt": func(t *rapid.T) {
				if all := slices.Concat(waiting, leaving); len(all) > 0 {
					w := all[drawIndex(t, "waiter", all)]
					w.Interrupt()
					w.interrupted = true
					if i := slices.Index(waiting, w); i >= 0 {
						waiting, leaving = slices.Delete(waiting, i, i+1), append(leaving, w)
					}
				}
			},
			"stray wakes": func(*rapid.T) {
				for _, w := range slices.Concat(waiting, leaving) {
					w.Signal()
					w.Unpark()
				}
			},
			"collect":       func(*rapid.T) { f.collect() },
			"collect young": func(*rapid.T) { f.collectYoung() },
			"": func(t *rapid.T) {
				for _, w := range leaving {
					if holding {
						w.reaches(threads.Blocked)
						continue
					}
					if err := w.result(); w.notified {
						require.NoError(t, err)
					} else {
						require.EqualError(t, err, "java.lang.InterruptedException")
					}
					require.Equal(t, finding{w.depth, w.notified && w.interrupted}, *findings[w.actor])
					require.Equal(t, threads.Runnable, w.Status())
					idle = append(idle, w.actor)
				}
				if !holding {
					leaving = nil
				}
				f.check()
				for _, w := range slices.Concat(waiting, leaving) {
					require.Empty(t, w.results)
				}
			},
		})
	})
}
