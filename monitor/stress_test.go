package monitor

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

func inEveryConfig(t *testing.T, test func(*testing.T, *fixture)) {
	for name, config := range configs {
		t.Run(name, func(t *testing.T) {
			for _, cores := range []int{1, 4} {
				f := newFixture(t, config, threads.Config{Cores: cores})
				test(t, f)
				f.check()
			}
		})
	}
}

// TestMutualExclusion has threads work along a row of fresh objects, so that every change of state
// races with locking, hashing and collection.
func TestMutualExclusion(t *testing.T) {
	const workers, rounds = 6, 20
	inEveryConfig(t, func(t *testing.T, f *fixture) {
		objects := f.newObjects(200)
		hashes := make([]atomic.Int32, len(objects))
		for worker := range workers {
			f.spawn(func(self *threads.Thread) {
				random := rand.New(rand.NewPCG(1, uint64(worker)))
				disturb := func(i int) {
					switch n := random.IntN(2000); {
					case n < 1:
						must(t, f.heap.Collect(self, "test"))
					case n < 3:
						must(t, f.heap.CollectYoung(self, "test"))
					case n < 6:
						f.registry.StopTheWorld(self, "check", func(w *threads.World) { must(t, f.Check(w)) })
					case n < 25:
						hash, err := f.Hash(self, objects[i].Ref())
						must(t, err)
						hashes[i].CompareAndSwap(0, hash)
						assert.Equal(t, hashes[i].Load(), hash)
					case n < 100:
						must(t, self.Yield())
					default:
						must(t, self.Poll())
					}
				}
				for i, obj := range objects {
					for range rounds {
						depth := 1 + random.IntN(2)
						for range depth {
							must(t, f.enters()[random.IntN(2)](self, obj.Ref()))
						}
						before := *f.counter(obj)
						disturb(i)
						*f.counter(obj) = before + 1
						for range depth {
							must(t, f.exits()[random.IntN(3)](self, obj.Ref()))
						}
						disturb(i)
					}
				}
			})
		}
		f.awaitAll()
		for _, obj := range objects {
			assert.EqualValues(t, workers*rounds, *f.counter(obj))
		}
	})
}

// passTurns has players take turns in order, each waiting until the counter comes round to it.
func (f *fixture) passTurns(players, turns int, notify func(*threads.Thread, core.Ref) error, timeout time.Duration) int64 {
	obj := f.newObject()
	for player := range players {
		f.spawn(func(self *threads.Thread) {
			for range turns {
				f.synchronized(self, obj, func() {
					for int(*f.counter(obj))%players != player {
						must(f.t, f.Wait(self, obj.Ref(), timeout))
					}
					*f.counter(obj)++
					must(f.t, notify(self, obj.Ref()))
				})
			}
		})
	}
	f.awaitAll()
	return *f.counter(obj)
}

func TestNoNotificationIsLost(t *testing.T) {
	inEveryConfig(t, func(t *testing.T, f *fixture) {
		assert.EqualValues(t, 2*2000, f.passTurns(2, 2000, f.Notify, 0))
		assert.EqualValues(t, 5*300, f.passTurns(5, 300, f.NotifyAll, 0))
		assert.EqualValues(t, 3*300, f.passTurns(3, 300, f.NotifyAll, 20*time.Microsecond))
	})
}
