package heap

import (
	"math/rand/v2"
	"testing"

	"github.com/weft-jvm/weft/core"
)

func (f *fixture) reportPauses(b *testing.B) {
	s := f.Stats()
	b.ReportMetric(float64(s.YoungTime)/float64(b.N), "young-ns/op")
	b.ReportMetric(float64(s.FullTime)/float64(b.N), "full-ns/op")
}

func BenchmarkShortLivedTrees(b *testing.B) {
	f := newFixture(b, Config{MaxSize: 512 * mb})
	for i := int32(0); b.Loop(); i++ {
		f.growTree(f.main, 6+i%10)
	}
	f.reportPauses(b)
}

// BenchmarkReplaceOldEntries keeps about 300 MB alive, and replaces random parts of it.
func BenchmarkReplaceOldEntries(b *testing.B) {
	const entries = 300_000
	f := newFixture(b, Config{MaxSize: gb})
	table, body := f.hold(f.newArray(f.objects, entries)), f.hold(core.Null)
	random := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		body.Set(f.newBytes(400 + random.IntN(1000)))
		entry := f.growTree(f.main, 1)
		f.StoreRef(f.LoadRef(entry, leftAt), leftAt, body.Ref())
		f.StoreRef(table.Ref(), element(random.IntN(entries)), entry)
	}
	f.reportPauses(b)
}

// BenchmarkLargeArrays drops large arrays while many small objects stay alive.
func BenchmarkLargeArrays(b *testing.B) {
	const recent, entries = 8, 2_000_000
	f := newFixture(b, Config{MaxSize: gb})
	table := f.hold(f.newArray(f.objects, entries))
	random := rand.New(rand.NewPCG(1, 2))
	for i := 0; b.Loop(); i++ {
		large := f.newBytes((1 + random.IntN(16)) * mb)
		f.StoreRef(table.Ref(), element(i%recent), large)
		f.newBytes((1 + random.IntN(8)) * mb)
		for range 2000 {
			entry := f.newBytes(4)
			f.StoreRef(table.Ref(), element(recent+random.IntN(entries-recent)), entry)
		}
	}
	f.reportPauses(b)
}

func BenchmarkCollectTree(b *testing.B) {
	const depth = 18
	for name, collect := range collectors {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b, Config{MaxSize: gb, YoungSize: 200 * mb})
			tree := f.hold(core.Null)
			for b.Loop() {
				b.StopTimer()
				tree.Set(f.growTree(f.main, depth))
				b.StartTimer()
				collect(f)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N<<(depth+1)), "ns/object")
		})
	}
}
