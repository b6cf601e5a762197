package heap

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// modelObject is what an object should look like, wherever it is.
type modelObject struct {
	class  *core.Class
	length int
	mark   Mark
	fill   byte // of a byte array
	stamp  int32
	// fields holds the references other than null, by offset.
	fields map[int64]*modelObject
	// referent is that of a weak reference, until the collector is seen to have cleared it.
	referent *modelObject
}

// machine makes the same changes to a heap and to a graph of Go objects. Its roots are of every kind.
type machine struct {
	*fixture
	frame  [2]core.Ref
	places []core.Handle
	roots  []*modelObject
	// found is where the last check found each object that the model reaches.
	found map[*modelObject]core.Ref
	order []*modelObject
}

func (m *machine) VisitFrames(_ *threads.Thread, visit func(*core.Ref)) {
	visit(&m.frame[0])
	visit(&m.frame[1])
}

func newMachine(t *rapid.T) *machine {
	m := &machine{fixture: newFixture(t, Config{
		Collector: rapid.SampledFrom(everyCollector).Draw(t, "collector"), MaxSize: 16 * mb, Verify: true,
		YoungSize:    rapid.SampledFrom([]int{64 * kb, 256 * kb}).Draw(t, "young"),
		CollectEvery: rapid.SampledFrom([]int{0, 0, 3}).Draw(t, "every"),
	})}
	m.SetFrameRoots(m)
	m.places = []core.Handle{
		core.HandleAt(&m.frame[0]), core.HandleAt(&m.frame[1]), core.HandleAt(&m.main.Pending),
		m.hold(core.Null), m.hold(core.Null), m.Handle(m.arena.NewRoot(core.Null)),
	}
	m.roots = make([]*modelObject, len(m.places))
	return m
}

func (m *machine) pick(t *rapid.T) *modelObject {
	if len(m.order) == 0 {
		t.Skip()
	}
	return m.order[rapid.IntRange(0, len(m.order)-1).Draw(t, "object")]
}

// pickField returns the offset of one of o's references, or zero if it has none.
func (m *machine) pickField(t *rapid.T, o *modelObject) int64 {
	switch {
	case o.class == m.node:
		return rapid.SampledFrom([]int64{leftAt, rightAt}).Draw(t, "field")
	case o.class == m.weak:
		return queueAt
	case o.class == m.mirror && rapid.Bool().Draw(t, "instance field"):
		return mirrorNameAt
	case o.class == m.mirror:
		return staticsAt + refSize*rapid.Int64Range(0, staticCount-1).Draw(t, "static")
	case o.class == m.objects && o.length > 0:
		return element(rapid.IntRange(0, o.length-1).Draw(t, "index"))
	default:
		return 0
	}
}

// place draws a root or a field, and returns a function that stores to it, even after a collection.
func (m *machine) place(t *rapid.T) func(*modelObject, core.Ref) {
	if len(m.order) > 0 && rapid.IntRange(0, 4).Draw(t, "root or field") > 0 {
		holder := m.pick(t)
		if offset := m.pickField(t, holder); offset != 0 {
			handle := m.hold(m.found[holder])
			return func(o *modelObject, r core.Ref) {
				m.StoreRef(handle.Ref(), offset, r)
				if holder.fields[offset] = o; o == nil {
					delete(holder.fields, offset)
				}
			}
		}
	}
	i := rapid.IntRange(0, len(m.roots)-1).Draw(t, "root")
	return func(o *modelObject, r core.Ref) {
		m.roots[i] = o
		m.places[i].Set(r)
	}
}

func (m *machine) allocate(t *rapid.T) {
	store := m.place(t)
	bytes := m.primitives[core.Byte]
	classes := []*core.Class{m.node, m.objects, m.mirror, m.weak, bytes}
	o := &modelObject{
		class: classes[rapid.IntRange(0, len(classes)-1).Draw(t, "class")],
		mark:  BiasedMark(0, 0), fields: map[int64]*modelObject{},
	}
	if o.class.IsArray() {
		o.length = rapid.OneOf(rapid.IntRange(0, 9), rapid.IntRange(100, 9000)).Draw(t, "length")
	}
	var r core.Ref
	switch o.class {
	case m.node:
		o.stamp = rapid.Int32().Draw(t, "stamp")
		r = m.newNode(m.main, o.stamp)
	case m.mirror:
		r = m.newMirror()
	case m.weak:
		o.referent = m.pick(t)
		referent := m.hold(m.found[o.referent])
		r = m.must(m.NewObject(m.main, m.weak))
		m.StoreRef(r, referentAt, referent.Ref())
	case m.objects:
		r = m.newArray(m.objects, o.length)
	default:
		o.fill = rapid.Byte().Draw(t, "fill")
		r = m.newBytes(o.length)
		m.fillBytes(r, o.fill)
	}
	store(o, r)
}

// fillBytes checks that a new array is zero, and fills it.
func (f *fixture) fillBytes(array core.Ref, fill byte) {
	content := Elements[byte](f.Heap, array)
	require.True(f.t, allAre(content, 0), "a new array is not zero")
	for i := range content {
		content[i] = fill
	}
}

func allAre(content []byte, b byte) bool {
	return len(content) == 0 || content[0] == b && string(content[1:]) == string(content[:len(content)-1])
}

func (m *machine) clone(t *rapid.T) {
	original := m.pick(t)
	if original.class == m.mirror || original.class == m.weak {
		t.Skip()
	}
	store, o := m.place(t), *original
	o.mark, o.fields = BiasedMark(0, 0), maps.Clone(original.fields)
	store(&o, m.must(m.Clone(m.main, m.hold(m.found[original]))))
}

func (m *machine) changeMark(t *rapid.T) {
	o := m.pick(t)
	o.mark = rapid.SampledFrom([]Mark{
		UnlockedMark.WithHash(0x7fffffff), BiasedMark(MaxBiasOwner, MaxEpoch), LightMark(77), InflatedMark(1234),
	}).Draw(t, "mark")
	MarkOf(m.Memory, m.found[o]).Store(uint64(o.mark))
}

func (m *machine) churn(t *rapid.T) {
	for range rapid.IntRange(1, 100).Draw(t, "garbage") {
		m.fillBytes(m.newBytes(1000), 0xff)
	}
}

// collectFully also checks that no weak reference outlives the last strong path to its referent.
func (m *machine) collectFully(t *rapid.T) {
	m.takePending()
	m.collectFull()
	m.check(t)
	live := mirrorSize
	for o, r := range m.found {
		require.True(t, o.referent == nil || m.found[o.referent] != core.Null, "a weak reference was not cleared")
		live += SizeOf(m.Memory, r)
	}
	require.Equal(t, live, m.Stats().Used)
}

// check walks the model and the heap side by side.
func (m *machine) check(t *rapid.T) {
	m.found, m.order = map[*modelObject]core.Ref{}, nil
	taken := map[core.Ref]bool{}
	match := func(o *modelObject, r core.Ref) {
		if at, seen := m.found[o]; o == nil || seen {
			require.Equal(t, at, r)
			return
		}
		require.True(t, r != core.Null && !taken[r], "an object was lost or merged")
		m.found[o], taken[r], m.order = r, true, append(m.order, o)
	}
	for i, o := range m.roots {
		match(o, m.places[i].Ref())
	}
	for i := 0; i < len(m.order); i++ {
		o := m.order[i]
		m.checkContent(t, o, m.found[o])
		for _, offset := range slices.Sorted(maps.Keys(o.fields)) {
			match(o.fields[offset], m.LoadRef(m.found[o], offset))
		}
	}
	for _, o := range m.order {
		if o.referent == nil {
			continue
		}
		referent := m.LoadRef(m.found[o], referentAt)
		if at, strong := m.found[o.referent]; strong {
			require.Equal(t, at, referent)
		} else if referent == core.Null {
			o.referent = nil
		} else {
			m.checkContent(t, o.referent, referent)
		}
	}
}

func (m *machine) checkContent(t *rapid.T, o *modelObject, r core.Ref) {
	require.Equal(t, o.class.ID(), m.ClassIDOf(r))
	mark := m.markOf(r)
	if mark.hasAge() {
		mark = mark.WithAge(0)
	}
	require.Equal(t, o.mark, mark)
	switch {
	case o.class == m.node:
		require.Equal(t, o.stamp, m.stamp(r))
	case o.class.IsArray():
		require.Equal(t, int32(o.length), m.Length(r))
		require.True(t, o.class == m.objects || allAre(Elements[byte](m.Heap, r), o.fill))
	}
}

func TestCollectorsMatchModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newMachine(t)
		handles := m.main.HandleMark()
		actions := map[string]func(*rapid.T){
			"allocate":         m.allocate,
			"allocate another": m.allocate,
			"allocate a third": m.allocate,
			"link":             func(t *rapid.T) { o := m.pick(t); m.place(t)(o, m.found[o]) },
			"unlink":           func(t *rapid.T) { m.place(t)(nil, core.Null) },
			"clone":            m.clone,
			"lock or hash":     m.changeMark,
			"churn":            m.churn,
			"young":            func(*rapid.T) { m.collectYoung() },
			"concurrent":       func(*rapid.T) { m.collectConcurrently() },
			"full":             m.collectFully,
			"":                 m.check,
		}
		for name, action := range actions {
			actions[name] = func(t *rapid.T) {
				defer m.main.ReleaseHandles(handles)
				action(t)
			}
		}
		for range 3 {
			t.Repeat(actions)
		}
	})
}
