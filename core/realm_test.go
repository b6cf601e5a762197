package core

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// tenant is a realm whose blocks are filled with one byte.
type tenant struct {
	realm  *Realm
	fill   byte
	blocks [][]byte
}

func (n *tenant) check(t require.TestingT, a *Arena) {
	for _, block := range n.blocks {
		require.Equal(t, len(block), bytes.Count(block, []byte{n.fill}))
		require.Same(t, n.realm, a.RealmOf(OffsetOf(&block[0])))
		require.Same(t, n.realm, a.RealmOf(OffsetOf(&block[len(block)-1])))
	}
}

func unloadAllBut(a *Arena, kept ...*tenant) {
	a.DetachRealms()
	for _, n := range kept {
		n.realm.Reach()
	}
	a.BuryRealms(func(bool) {})
}

func TestRealmsNeverShareMemoryThatIsInUse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, err := NewArena(0)
		require.NoError(t, err)
		defer func() { require.NoError(t, a.Close()) }()
		var live, watched []*tenant // watched ones have died during the reading
		var reading *Reading
		t.Repeat(map[string]func(*rapid.T){
			"allocate": func(t *rapid.T) {
				i := rapid.IntRange(0, len(live)).Draw(t, "realm")
				if i == len(live) {
					live = append(live, &tenant{realm: a.NewRealm(), fill: rapid.ByteMin(1).Draw(t, "fill")})
				}
				n, size := live[i], rapid.IntRange(1, 2*largestChunk).Draw(t, "size")
				block := SliceAt[byte](n.realm.Allocate(size), size)
				require.Equal(t, size, bytes.Count(block, []byte{0}))
				copy(block, bytes.Repeat([]byte{n.fill}, size))
				n.blocks = append(n.blocks, block)
			},
			"unload": func(t *rapid.T) {
				live = slices.DeleteFunc(live, func(n *tenant) bool {
					dies := rapid.Bool().Draw(t, "dies")
					if dies && reading != nil {
						watched = append(watched, n)
					}
					return dies
				})
				unloadAllBut(a, live...)
			},
			"begin or end reading": func(t *rapid.T) {
				if reading == nil {
					reading = new(a.BeginReading())
					return
				}
				require.Equal(t, len(watched) > 0, reading.IsStale())
				reading.End()
				reading, watched = nil, nil
			},
			"": func(t *rapid.T) {
				for _, n := range slices.Concat(live, watched) {
					n.check(t, a)
				}
				require.Equal(t, len(live) > 0, a.HasRealms())
			},
		})
	})
}

func TestDeadRealmsGiveBackMemoryAndRoots(t *testing.T) {
	a, err := NewArena(0)
	require.NoError(t, err)
	defer func() { require.NoError(t, a.Close()) }()
	survivor := &tenant{realm: a.NewRealm()}
	root := survivor.realm.NewRoot(7)
	churn := func() (footprint, roots int) {
		for size := range 100 {
			r := a.NewRealm()
			r.Allocate(100 * size)
			r.NewRoot(8)
		}
		unloadAllBut(a, survivor)
		return a.Footprint(), len(a.Roots())
	}
	footprint, roots := churn()
	laterFootprint, laterRoots := churn()
	require.Equal(t, []int{footprint, roots, a.Used()}, []int{laterFootprint, laterRoots, a.InUse()})
	require.Equal(t, Ref(7), a.Root(root))
	require.NotContains(t, a.Roots(), Ref(8))
}

func TestUnloadingReturnsMemoryToTheKernel(t *testing.T) {
	a, err := NewArena(0)
	require.NoError(t, err)
	defer func() { require.NoError(t, a.Close()) }()
	tenants := make([]*tenant, 3)
	for i := range tenants {
		n := &tenant{realm: a.NewRealm(), fill: byte(i + 1)}
		n.blocks = [][]byte{SliceAt[byte](n.realm.Allocate(returnAfter+300), returnAfter+300)}
		copy(n.blocks[0], bytes.Repeat([]byte{n.fill}, returnAfter+300))
		tenants[i] = n
	}
	unloadAllBut(a, tenants[0], tenants[2])

	pages, err := os.Open("/proc/self/pagemap")
	require.NoError(t, err)
	defer func() { require.NoError(t, pages.Close()) }()
	for i, n := range tenants {
		var entry [8]byte
		_, err := pages.ReadAt(entry[:], int64(AddrOf(&n.blocks[0][returnAfter/2]))/int64(os.Getpagesize())*8)
		require.NoError(t, err)
		require.Equal(t, i != 1, entry[7]&0xc0 != 0, "present or swapped")
	}
	tenants[0].check(t, a)
	tenants[2].check(t, a)
}
