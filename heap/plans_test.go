package heap

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
)

// duringMarking runs fn after a cycle has taken its snapshot and before it has marked anything, and waits for its end.
func (f *fixture) duringMarking(fn func()) {
	var k *cycle
	f.interrupts.Inc()
	require.NoError(f.t, f.pause(f.main, "test", func(p pause) {
		p.wantsCycle = true
		p.young()
		k = p.cycle
	}))
	require.True(f.t, f.IsMarking())
	fn()
	f.interrupts.Dec()
	require.NoError(f.t, f.main.Blocking(func() { <-k.done }))
}

func TestEveryWayToHideAnObjectFromTheMarkerShadesIt(t *testing.T) {
	always := func(core.Ref) bool { return true }
	for name, hide := range map[string]func(f *fixture, array, weak core.Ref) core.Ref{
		"store": func(f *fixture, array, _ core.Ref) core.Ref {
			defer f.StoreRef(array, element(0), core.Null)
			return f.LoadRef(array, element(0))
		},
		"arraycopy": func(f *fixture, array, _ core.Ref) core.Ref {
			defer func() { require.NoError(f.t, f.ArrayCopy(array, 1, array, 0, 1)) }()
			return f.LoadRef(array, element(0))
		},
		"referent": func(f *fixture, _, weak core.Ref) core.Ref {
			f.AfterLoad(referentAt, f.LoadRef(weak, referentAt))
			return f.LoadRef(weak, referentAt)
		},
		"intern": func(f *fixture, _, _ core.Ref) core.Ref { return f.Interned().Find(1, always) },
	} {
		for _, collector := range []Collector{CMS, G1} {
			f := newFixture(t, Config{Collector: collector, Verify: true})
			array, target := f.hold(f.newArray(f.objects, 2)), f.hold(f.growTree(f.main, 3))
			f.StoreRef(array.Ref(), element(0), target.Ref())
			target.Set(f.growTree(f.main, 3))
			weak := f.refer(f.weak, target)
			target.Set(f.growTree(f.main, 3))
			f.Interned().Intern(1, target.Ref(), always)
			strong := f.hold(f.newArray(f.objects, 2))
			f.StoreRef(strong.Ref(), element(0), target.Ref())
			f.StoreRef(strong.Ref(), element(1), f.referentOf(weak))
			f.collectFull()
			strong.Set(core.Null)
			target.Set(core.Null)

			f.duringMarking(func() { target.Set(hide(f, array.Ref(), weak.Ref())) })
			require.NoError(t, f.Verify(f.main), name)
			assert.True(t, f.isTree(target.Ref(), 3), name)
			assert.Equal(t, name == "referent", f.referentOf(weak) != core.Null, name)
			assert.Equal(t, 1, f.Stats().Cycles)
		}
	}
}

// table is an old array of trees, some of which a test replaces.
func (f *fixture) table(entries int) core.Handle {
	table := f.hold(f.newArray(f.objects, entries))
	for i := range entries {
		f.replace(table, i)
	}
	return table
}

func (f *fixture) replace(table core.Handle, i int) {
	tree := f.growTree(f.main, 4)
	f.StoreRef(table.Ref(), element(i), tree)
}

func (f *fixture) requireTable(table core.Handle) {
	for i := range int(f.Length(table.Ref())) {
		if tree := f.LoadRef(table.Ref(), element(i)); tree != core.Null && !f.isTree(tree, 4) {
			require.Failf(f.t, "damaged", "entry %d", i)
		}
	}
}

func TestMixedCollectionsTakeTheMostGarbageFirst(t *testing.T) {
	const entries = 6000
	f := newFixture(t, Config{Collector: G1, MaxSize: 32 * mb, PauseGoal: time.Nanosecond, Repeatable: true})
	table := f.table(entries)
	f.collectFull()
	g := f.plan.(*garbageFirst)
	for i := range entries {
		if tree := f.LoadRef(table.Ref(), element(i)); i%8 < g.regions.indexOf(tree)%8 {
			f.StoreRef(table.Ref(), element(i), core.Null)
		}
	}
	f.collectConcurrently()
	require.Greater(t, len(g.candidates), 4)
	assert.Less(t, g.candidates[0].live*3, g.candidates[len(g.candidates)-1].live)

	require.NoError(t, f.Verify(f.main))

	before := g.regions.count[oldRegion]
	for len(g.candidates) > 0 {
		emptiest, left := g.candidates[0], len(g.candidates)
		f.collectYoung()
		require.Equal(t, freeRegion, emptiest.kind)
		require.Len(t, g.candidates, left-1, "the goal has time for no more than the least")
	}
	assert.Less(t, g.regions.count[oldRegion], before*3/4)
	require.NoError(t, f.Verify(f.main))
	assert.Equal(t, 1, f.Stats().FullCollections)
	f.requireTable(table)
}

func TestYoungCollectionsFreeLargeArraysInPlace(t *testing.T) {
	for _, collector := range []Collector{Serial, Parallel, G1} {
		f := newFixture(t, Config{Collector: collector, MaxSize: 96 * mb, Verify: true})
		holder := f.hold(f.newArray(f.objects, 1))
		f.collectFull()
		kept := f.newBytes(2 * mb)
		f.fillBytes(kept, 7)
		f.StoreRef(holder.Ref(), element(0), kept)
		f.collectYoung()
		f.collectYoung()
		assert.Equal(t, kept, f.LoadRef(holder.Ref(), element(0)))
		for range 100 {
			Elements[byte](f.Heap, f.newBytes(3*mb))[0] = 1
		}
		assert.True(t, allAre(Elements[byte](f.Heap, f.LoadRef(holder.Ref(), element(0))), 7))
		assert.Equal(t, 1, f.Stats().FullCollections)
		assert.Zero(t, f.Stats().Cycles)
	}
}

func TestSweptGapsAreReusedAndNothingMoves(t *testing.T) {
	const entries = 700
	f := newFixture(t, Config{Collector: CMS, MaxSize: 32 * mb, MaxTenuringAge: new(0)})
	table := f.table(entries)
	f.collectFull()
	c, kept := f.plan.(*markSweep), f.LoadRef(table.Ref(), element(0))
	for round := range 10 {
		for i := 1; i < entries; i++ {
			f.replace(table, i)
		}
		f.collectConcurrently()
		require.Less(t, c.old.used(), 4*entries*31*nodeSize, "round %d", round)
	}
	assert.Equal(t, kept, f.LoadRef(table.Ref(), element(0)))
	require.NoError(t, f.Verify(f.main))
	assert.Equal(t, 1, f.Stats().FullCollections)
	f.requireTable(table)
}

func TestOptionsSayWhichFullCollectionsOfCMSCompact(t *testing.T) {
	for _, test := range []struct {
		config Config
		want   []bool
	}{
		{Config{}, []bool{true, true, true}},
		{Config{SweepsBeforeCompaction: 2}, []bool{false, false, true, false}},
		{Config{NoCompactionAtFull: true}, []bool{false, false, false}},
	} {
		test.config.Collector, test.config.Verify, test.config.PretenureSize = CMS, true, 8*kb
		f := newFixture(t, test.config)
		for _, compacts := range test.want {
			f.newBytes(64 * kb)
			kept := f.hold(f.newBytes(64 * kb))
			was := kept.Ref()
			f.collectFull()
			assert.Equal(t, compacts, kept.Ref() != was)
		}
	}
}

func TestAFailedPromotionLosesNothing(t *testing.T) {
	for collector, failure := range map[Collector]string{CMS: "Concurrent mode failure", G1: "Pause Full (G1 Compaction Pause)"} {
		log, out := openLog(t, "gc")
		f := newFixture(t, Config{Collector: collector, MaxSize: 8 * mb, MaxTenuringAge: new(0), Log: log})
		table, random := f.table(6000), rand.New(rand.NewPCG(1, 2))
		f.collectFull()
		f.duringMarking(func() {
			for f.Stats().FullCollections < 2 {
				f.replace(table, random.IntN(6000))
			}
		})
		f.requireTable(table)
		assert.NoError(t, f.Verify(f.main))
		f.Close()
		assert.Contains(t, out.String(), failure)
		assert.Contains(t, out.String(), "Concurrent Mark Abort")
	}
}

func TestG1FillsItsHeapAndRecovers(t *testing.T) {
	f := newFixture(t, Config{Collector: G1, MaxSize: 8 * mb})
	list := f.hold(core.Null)
	for _, length := range []int32{30, 2000, 65_000} {
		assert.Greater(t, f.exhaust(list, length), 8*mb*85/100)
		f.newBytes(kb)
		require.NoError(t, f.Verify(f.main))
		list.Set(core.Null)
	}
	f.fillBytes(f.newBytes(7*mb), 1)
}

func TestShrinkGivesMemoryBack(t *testing.T) {
	resident := func(f *fixture) (n int) {
		for _, word := range slices.Collect(slices.Chunk(wordsAt(f.Memory, words(nullPage), words(f.config.addresses().heads-nullPage)), core.PageSize/8)) {
			if word[0] == ^uint64(0) {
				n += core.PageSize
			}
		}
		return n
	}
	underEachPlan(t, Config{MaxSize: 48 * mb}, func(t *testing.T, f *fixture) {
		kept, table := f.hold(f.growTree(f.main, 5)), f.hold(f.newArray(f.objects, 300))
		for i := range 300 {
			array := f.newArray(f.primitives[core.Long], 100*kb/8)
			for j := range Elements[int64](f.Heap, array) {
				Elements[int64](f.Heap, array)[j] = -1
			}
			f.StoreRef(table.Ref(), element(i), array)
		}
		f.collectConcurrently()
		require.Greater(t, resident(f), 25*mb)
		table.Set(core.Null)
		require.NoError(t, f.main.Blocking(f.Shrink))
		assert.Less(t, resident(f), 8*mb)
		assert.True(t, f.isTree(kept.Ref(), 5))
		f.fillBytes(f.newBytes(30*mb), 1)
		assert.NoError(t, f.Verify(f.main))
	})
}

func TestSlowPromotionGivesFlatMemory(t *testing.T) {
	c, err := Config{MaxSize: 6 * gb}.withDefaults(24 * gb)
	require.NoError(t, err)
	const live = 200 * mb
	s, now, old, most := newSizing(&c), time.Duration(0), live, 0
	s.young = c.MaxYoungSize
	// A server allocates 50 MB a second, of which 1 MB is promoted.
	for now < time.Hour {
		seconds := float64(s.eden()) / (50 * mb)
		now, old = now+time.Duration(seconds*float64(time.Second)), old+int(seconds*mb)
		if s.isThriftDue(old, now) {
			old = live
			s.afterOld(live)
			s.noteOldCollection(now, 150*time.Millisecond)
		}
		s.afterYoung(s.eden(), &harvest{work: 10 * mb, took: 10 * time.Millisecond}, now, 0)
		if now > 2*time.Minute {
			most = max(most, old+s.young)
		}
	}
	assert.Less(t, most, 400*mb)
}

func TestYoungGenerationFollowsTheGoals(t *testing.T) {
	settle := func(c Config) int {
		c.MaxSize = 3 * gb
		c, err := c.withDefaults(24 * gb)
		require.NoError(t, err)
		s, now := newSizing(&c), time.Duration(0)
		for range 50 {
			took := 5*time.Millisecond + time.Duration(s.eden()/100) // a gigabyte is allocated each second
			now += time.Duration(s.eden()) + took
			s.afterYoung(s.eden(), &harvest{work: s.eden() / 10, took: took}, now, c.PauseGoal)
		}
		return s.young
	}
	usual := settle(Config{})
	assert.Greater(t, settle(Config{TimeRatio: 99}), usual)
	assert.Less(t, settle(Config{TimeRatio: 2}), usual)
	assert.Less(t, settle(Config{PauseGoal: 7 * time.Millisecond}), usual)
	assert.Equal(t, 100*mb, settle(Config{NoAdaptiveSizing: true, InitialSize: 300 * mb}))
	assert.Equal(t, 768*mb, settle(Config{NewRatio: 3, InitialSize: 3 * gb}))
}

func TestOverheadLimit(t *testing.T) {
	streak := func(c Config, between time.Duration, used int) (n int) {
		var o overhead
		for now := time.Duration(0); n < 20; now += time.Second + between {
			if n++; o.exceeded(now, now+time.Second, used, &c) {
				return n
			}
		}
		return 0
	}
	assert.Equal(t, overheadStreak, streak(Config{MaxSize: gb}, time.Millisecond, gb-10*mb))
	assert.Zero(t, streak(Config{MaxSize: gb}, time.Second, gb-10*mb))
	assert.Zero(t, streak(Config{MaxSize: gb}, time.Millisecond, gb/2))
	assert.Zero(t, streak(Config{MaxSize: gb, NoOverheadLimit: true}, time.Millisecond, gb-10*mb))
}

func TestFreeListsHandOutEachWordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lists freeLists
		free, at := map[core.Ref]bool{}, core.Ref(1)
		for _, n := range rapid.SliceOf(rapid.Uint32Range(smallestGap, 300)).Draw(t, "gaps") {
			lists.add(space{at, at + core.Ref(n)})
			for range n {
				free[at] = true
				at++
			}
			at++
		}
		for _, n := range rapid.SliceOf(rapid.Uint32Range(2, 200)).Draw(t, "requests") {
			s := lists.take(core.Ref(n), core.Ref(2*n))
			require.True(t, s.size() == 0 || core.Ref(n) <= s.size() && s.size() <= core.Ref(2*n))
			for r := s.start; r < s.top; r++ {
				require.True(t, free[r])
				delete(free, r)
			}
			require.LessOrEqual(t, int(lists.words), len(free))
		}
	})
}

func openLog(t *testing.T, selection string) (*logging.Logger, *bytes.Buffer) {
	var settings logging.Settings
	_, err := settings.Add(selection + "::tags")
	require.NoError(t, err)
	out := new(bytes.Buffer)
	log, err := logging.Open(settings, out, nil)
	require.NoError(t, err)
	return log, out
}

func TestLogsHaveHotSpotsFormats(t *testing.T) {
	const change, sizes = `\d+K\(\d+K\)->\d+K\(\d+K\)`, ` \d+M->\d+M\(\d+M\) \d+\.\d{3}ms`
	for collector, lines := range map[Collector][]string{
		Serial: {
			`\[gc\] Using Serial`, `\[gc,start *\] GC\(0\) Pause Young \(test\)`,
			`\[gc,heap *\] GC\(0\) DefNew: ` + change + ` Eden: ` + change + ` From: ` + change, `\[gc,heap *\] GC\(0\) Tenured: ` + change,
			`\[gc *\] GC\(1\) Pause Full \(test\)` + sizes, `\[gc,cpu *\] GC\(1\) User=\d+\.\d\ds Sys=\d+\.\d\ds Real=\d+\.\d\ds`,
			`\[gc,heap,exit\]  def new generation   total \d+K, used \d+K \[0x\w{16}, 0x\w{16}, 0x\w{16}\)`,
			`\[gc,heap,exit\]   from space \d+K,   0% used .*`,
		},
		Parallel: {`.* GC\(0\) PSYoungGen: .*`, `.* GC\(0\) ParOldGen: ` + change, `.*  ParOldGen       total .*`},
		CMS: {
			`.* Using Concurrent Mark Sweep`, `.* GC\(0\) ParNew: .*`, `.* GC\(2\) Pause Initial Mark` + sizes, `.* GC\(2\) Concurrent Mark [\d.]+ms`,
			`.* GC\(2\) Pause Remark` + sizes, `.* GC\(2\) Concurrent Sweep [\d.]+ms`,
		},
		G1: {
			`.* GC\(0\) Eden regions: 1->0\(\d+\)`, `.* GC\(0\) Pause Young \(Normal\) \(test\)` + sizes,
			`.* GC\(1\) Pause Young \(Concurrent Start\) \(test\)` + sizes, `.* GC\(2\) Pause Cleanup` + sizes,
			`.* GC\(2\) Concurrent Mark Cycle [\d.]+ms`, `.*   region size 256K, 0 young \(0K\), 0 survivors \(0K\)`,
		},
	} {
		log, out := openLog(t, "gc*")
		f := newFixture(t, Config{Collector: collector, Log: log})
		f.collectYoung()
		f.collectConcurrently()
		f.LogSummary()
		for _, line := range lines {
			assert.Regexp(t, "(?m)^"+line+"$", out.String())
		}
	}
}

func TestVerboseCanBeTurnedOnAndOff(t *testing.T) {
	f, out := newFixture(t, Config{}), new(strings.Builder)
	for _, on := range []bool{false, true, false} {
		require.NoError(t, f.SetVerbose(on, out))
		assert.Equal(t, on, f.IsVerbose())
		f.collectFull()
	}
	assert.Regexp(t, `^\[[\d.]+s\]\[info\]\[gc\] GC\(1\) Pause Full[^\n]*\n$`, out.String())
}
