package monitor

import (
	"runtime"
	"testing"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// newTunedFixture sets GOMAXPROCS as the weft command does.
func newTunedFixture(b *testing.B, c Config) *fixture {
	before := runtime.GOMAXPROCS(runtime.NumCPU() + 2)
	b.Cleanup(func() { runtime.GOMAXPROCS(before) })
	return newFixture(b, c, threads.Config{})
}

func BenchmarkUncontended(b *testing.B) {
	for _, name := range []string{"default", "no biasing", "heavy"} {
		b.Run(name, func(b *testing.B) {
			f := newTunedFixture(b, configs[name])
			obj := f.newObject()
			f.run(func(self *threads.Thread) {
				for b.Loop() {
					must(b, f.Enter(self, obj.Ref()))
					f.TryExit(self, obj.Ref())
				}
			})
		})
	}
}

func churn(x uint64, steps int) uint64 {
	for range steps {
		x = (x^x>>29)*6364136223846793005 + 1
	}
	return x
}

// benchmarkContention has four threads work for so many steps outside a lock and so many inside.
func benchmarkContention(b *testing.B, outside, inside int) {
	for name, config := range map[string]Config{"spinning": {}, "blocking": {NoSpinning: true}} {
		b.Run(name, func(b *testing.B) {
			f := newTunedFixture(b, config)
			obj := f.newObject()
			for range 4 {
				f.spawn(func(self *threads.Thread) { f.work(self, obj, b.N/4, outside, inside) })
			}
			f.awaitAll()
		})
	}
}

func (f *fixture) work(self *threads.Thread, obj core.Handle, rounds, outside, inside int) {
	x := uint64(self.ID)
	for range rounds {
		x = churn(x, outside)
		f.synchronized(self, obj, func() { *f.counter(obj) += int64(churn(x, inside)) })
		must(f.t, self.Poll())
	}
}

func BenchmarkContendedCounter(b *testing.B) { benchmarkContention(b, 4, 0) }

func BenchmarkMostlyPrivate(b *testing.B) { benchmarkContention(b, 400, 50) }

func BenchmarkHeldLong(b *testing.B) { benchmarkContention(b, 2000, 2000) }

func BenchmarkPingPong(b *testing.B) {
	f := newTunedFixture(b, Config{})
	f.passTurns(2, b.N/2, f.Notify, 0)
}
