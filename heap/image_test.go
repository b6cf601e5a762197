package heap

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// fromImage makes a heap with an image of another fixture's, whose classes have the same ids.
func fromImage(t testingT, c Config, image Image) *fixture {
	c.ImageSize, c.ImageTables = len(image.Objects), mapped(t, image.Tables)
	f := newUnbootedFixture(t, c)
	copy(f.imageBytes(), image.Objects)
	f.boot()
	return f
}

func mapped(t testingT, data []byte) []byte {
	m, err := core.Map(len(data) + 1)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Unmap()) })
	return m.Bytes()[:copy(m.Bytes(), data)]
}

func (f *fixture) imageBytes() []byte {
	return core.SliceAt[byte](core.Addr(f.Memory)+ImageStart, f.config.ImageSize)
}

func (f *fixture) image() Image {
	image, err := f.Image(f.main)
	require.NoError(f.t, err)
	return image
}

func TestImageBecomesAnImmortalSpace(t *testing.T) {
	first := newFixture(t, Config{Verify: true})
	tree, array := first.hold(first.growTree(first.main, 9)), first.hold(first.newArray(first.objects, 1000))
	always := func(core.Ref) bool { return true }
	first.Interned().Intern(7, tree.Ref(), always)
	first.collectYoung()
	MarkOf(first.Memory, tree.Ref()).Store(uint64(BiasedMark(5, 0).WithAge(3)))
	MarkOf(first.Memory, array.Ref()).Store(uint64(UnlockedMark.WithHash(99).WithAge(3)))
	image := first.image()

	for _, collector := range everyCollector {
		useImage(t, fromImage(t, Config{Collector: collector, Verify: true, MaxSize: 4 * mb}, image), tree, array)
	}
}

func useImage(t *testing.T, f *fixture, tree, array core.Handle) {
	always := func(core.Ref) bool { return true }
	assert.Equal(t, BiasedMark(0, 0), f.markOf(tree.Ref()))
	assert.Equal(t, UnlockedMark.WithHash(99), f.markOf(array.Ref()))
	assert.Less(t, f.Stats().Used, 4*kb)
	for i, collect := range []func(){f.collectYoung, f.collectFull, f.collectYoung, f.collectConcurrently, f.collectYoung} {
		f.StoreRef(array.Ref(), element(200*i), f.growTree(f.main, 3))
		collect()
		for earlier := range i + 1 {
			assert.True(t, f.isTree(f.LoadRef(array.Ref(), element(200*earlier)), 3))
		}
	}
	assert.Equal(t, tree.Ref(), f.Interned().Find(7, always))
	require.NoError(t, f.Walk(f.main, "test", true, func(s Snapshot) {
		assert.Contains(t, slices.Collect(s.Objects()), tree.Ref())
	}))

	if f.config.Collector == G1 {
		_, err := f.Image(f.main)
		assert.ErrorContains(t, err, "G1")
		return
	}
	second := fromImage(t, Config{Verify: true}, f.image())
	second.collectFull()
	assert.True(t, second.isTree(tree.Ref(), 9))
	assert.True(t, second.isTree(second.LoadRef(array.Ref(), element(800)), 3))
	assert.Equal(t, tree.Ref(), second.Interned().Find(7, always))
}

func TestCollectionsLeaveAnUnwrittenImageAlone(t *testing.T) {
	first := newFixture(t, Config{})
	tree := first.hold(first.growTree(first.main, 9))
	f := fromImage(t, Config{}, first.image())
	require.NoError(t, unix.Mprotect(f.imageBytes(), unix.PROT_NONE))
	node := f.hold(f.newNode(f.main, 1))
	f.StoreRef(node.Ref(), leftAt, tree.Ref())
	f.collectYoung()
	f.collectFull()
	assert.Equal(t, tree.Ref(), f.LoadRef(node.Ref(), leftAt))
}

func TestImageRefusesLocksAndForeignTables(t *testing.T) {
	f := newFixture(t, Config{})
	node := f.hold(f.newNode(f.main, 1))
	image := f.image()
	for _, tables := range [][]byte{nil, image.Tables[:len(image.Tables)-8], append(slices.Clone(image.Tables), 0)} {
		_, err := viewTables(mapped(t, tables), len(image.Objects))
		assert.ErrorContains(t, err, "heap image's tables")
	}
	MarkOf(f.Memory, node.Ref()).Store(uint64(InflatedMark(1)))
	_, err := f.Image(f.main)
	assert.ErrorContains(t, err, "a test.Node is locked")
}
