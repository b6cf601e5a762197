package heap

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// intern interns a node by its stamp, with a hash that often collides.
func (f *fixture) intern(candidate core.Ref, stamp int32) core.Ref {
	return f.Interned().Intern(uint32(stamp/3), candidate, func(r core.Ref) bool { return f.stamp(r) == stamp })
}

func TestInternTableMatchesModel(t *testing.T) {
	const keys = 100
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, small)
		held := f.hold(f.newArray(f.objects, keys))
		member := func(key int) core.Ref { return f.LoadRef(held.Ref(), element(key)) }
		someKeys := func(t *rapid.T, each func(key int)) {
			first := rapid.IntRange(0, keys-1).Draw(t, "first")
			for key := range rapid.SampledFrom([]int{1, 10, 60}).Draw(t, "count") {
				each((first + key) % keys)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"intern": func(t *rapid.T) {
				someKeys(t, func(key int) {
					got := f.intern(f.newNode(f.main, int32(key)), int32(key))
					require.True(t, f.stamp(got) == int32(key) && (member(key) == core.Null || member(key) == got))
					f.StoreRef(held.Ref(), element(key), got)
				})
			},
			"drop":  func(t *rapid.T) { someKeys(t, func(key int) { f.StoreRef(held.Ref(), element(key), core.Null) }) },
			"young": func(*rapid.T) { f.collectYoung() },
			"full": func(t *rapid.T) {
				f.collectFull()
				for key := range keys {
					require.True(t, member(key) == f.intern(core.Null, int32(key)), "key %d", key)
				}
			},
		})
	})
}

func TestYoungCollectionDropsInternedGarbage(t *testing.T) {
	f := newFixture(t, small)
	kept := f.hold(f.intern(f.newNode(f.main, 1), 1))
	f.intern(f.newNode(f.main, 2), 2)
	f.collectYoung()
	assert.Equal(t, 1, f.Interned().Len())
	assert.Equal(t, kept.Ref(), f.Interned().Find(0, func(core.Ref) bool { return true }))
}

func TestThreadsAgreeOnInternedObjects(t *testing.T) {
	const keys, mutators = 3000, 3
	f := newFixture(t, Config{MaxSize: 16 * mb, YoungSize: 64 * kb})
	seen := f.Handle(f.arena.NewRoot(f.newArray(f.objects, keys*mutators)))
	f.inParallel(mutators, func(thread *threads.Thread, id int) {
		for key := range keys {
			member := f.intern(f.newNode(thread, int32(key)), int32(key))
			f.StoreRef(seen.Ref(), element(id*keys+key), member)
		}
	})
	all := refRun(f.Memory, seen.Ref(), f.objects)
	assert.Equal(t, all[:len(all)-keys], all[keys:])
}
