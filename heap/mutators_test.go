package heap

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// shape is the model of an object that one mutator owns.
type shape struct {
	class *core.Class
	stamp int32
	// fields has a node's two, an array's elements or a weak reference's referent.
	fields []*shape
	bytes  int
}

func (s *shape) offset(f *fixture, i int) int64 {
	switch s.class {
	case f.node:
		return [...]int64{leftAt, rightAt}[i]
	case f.weak:
		return referentAt
	default:
		return element(i)
	}
}

// mutator makes the same random changes to its part of a heap and to a model of it, while others do the same.
// It panics with an error when the two differ.
type mutator struct {
	*fixture
	thread *threads.Thread
	random *rand.Rand
	// The first root is always a large array, which keeps much of the graph alive.
	handles [8]core.Handle
	roots   [8]*shape
	// mailbox is an array of trees, which all mutators replace and read.
	mailbox core.Handle
	// stalls is for how many more steps this mutator holds up the concurrent marker.
	stalls int
}

func (m *mutator) expect(holds bool, problem string) {
	if !holds {
		panic(fmt.Errorf("thread %d: %s", m.thread.ID, problem))
	}
}

func (m *mutator) any() int      { return m.random.IntN(len(m.roots)) }
func (m *mutator) register() int { return 1 + m.random.IntN(len(m.roots)-1) }

func (m *mutator) match(s *shape, r core.Ref) {
	m.expect((s == nil) == (r == core.Null), "a reference was lost or invented")
	if s != nil {
		m.expect(m.ClassIDOf(r) == s.class.ID(), "an object has the wrong class")
		m.expect(s.class != m.node || m.stamp(r) == s.stamp, "a node has the wrong stamp")
		m.expect(s.class != m.objects || int(m.Length(r)) == len(s.fields), "an array has the wrong length")
		if s.bytes > 0 {
			content := Elements[byte](m.Heap, r)
			m.expect(len(content) == s.bytes && content[0] == byte(s.stamp) && content[s.bytes-1] == byte(s.stamp), "bytes have changed")
		}
	}
}

func (m *mutator) set(i int, s *shape, r core.Ref) {
	m.match(s, r)
	m.roots[i] = s
	m.handles[i].Set(r)
}

func (m *mutator) allocateArray(i, length int) {
	r := m.must(m.NewArray(m.thread, m.objects, int32(length)))
	m.set(i, &shape{class: m.objects, fields: make([]*shape, length)}, r)
}

func (m *mutator) allocate() {
	i, stamp := m.register(), m.random.Int32()
	switch kind := m.random.IntN(1000); {
	case kind < 700:
		m.set(i, &shape{class: m.node, stamp: stamp, fields: make([]*shape, 2)}, m.newNode(m.thread, stamp))
	case kind < 800:
		m.allocateArray(i, 1+m.random.IntN(150))
	case kind < 900:
		r, referent := m.must(m.NewObject(m.thread, m.weak)), m.any()
		m.StoreRef(r, referentAt, m.handles[referent].Ref())
		m.set(i, &shape{class: m.weak, fields: []*shape{m.roots[referent]}}, r)
	case kind == 999 && stamp%8 == 0:
		m.allocateArray(i, 40_000)
	default:
		size := 1 + m.random.IntN(6000)
		if kind == 998 {
			size = 100*kb + m.random.IntN(600*kb)
		}
		r := m.must(m.NewArray(m.thread, m.primitives[core.Byte], int32(size)))
		content := Elements[byte](m.Heap, r)
		m.expect(allAre(content, 0), "a new array is not zero")
		content[0], content[size-1] = byte(stamp), byte(stamp)
		m.set(i, &shape{class: m.primitives[core.Byte], stamp: stamp, bytes: size}, r)
	}
}

// field picks a root that has fields, and one of those.
func (m *mutator) field() (holder, index int) {
	if holder = m.any(); m.roots[holder] == nil || len(m.roots[holder].fields) == 0 {
		holder = 0
	}
	return holder, m.random.IntN(len(m.roots[holder].fields))
}

// load may take the value out of its field, which hides it from a marker that has no barrier.
func (m *mutator) load() {
	holder, index := m.field()
	s, object := m.roots[holder], m.handles[holder].Ref()
	value, offset := s.fields[index], s.offset(m.fixture, index)
	r := m.LoadRef(object, offset)
	if s.class == m.weak {
		if m.AfterLoad(offset, r); r == core.Null {
			m.expect(value == nil || !slices.Contains(m.roots[:], value), "a weak reference to a root was cleared")
			value, s.fields[0] = nil, nil
		}
	} else if m.random.IntN(2) == 0 {
		m.StoreRef(object, offset, core.Null)
		s.fields[index] = nil
	}
	m.set(m.register(), value, r)
}

func (m *mutator) store() {
	holder, index := m.field()
	if s, value := m.roots[holder], m.register(); s.class != m.weak {
		m.StoreRef(m.handles[holder].Ref(), s.offset(m.fixture, index), m.handles[value].Ref())
		s.fields[index] = m.roots[value]
	}
}

func (m *mutator) copyElements() {
	source, from := m.field()
	target, to := m.field()
	if a, b := m.roots[source], m.roots[target]; a.class == m.objects && b.class == m.objects {
		n := min(len(a.fields)-from, len(b.fields)-to, 20)
		m.expect(m.ArrayCopy(m.handles[source].Ref(), int32(from), m.handles[target].Ref(), int32(to), int32(n)) == nil, "cannot copy")
		copy(b.fields[to:to+n], a.fields[from:])
	}
}

func (m *mutator) trade() {
	depth := m.random.IntN(int(m.Length(m.mailbox.Ref())))
	if tree := m.LoadRef(m.mailbox.Ref(), element(depth)); tree != core.Null {
		m.expect(m.isTree(tree, int32(depth)), "another's tree is damaged")
	}
	tree := m.growTree(m.thread, int32(depth))
	m.StoreRef(m.mailbox.Ref(), element(depth), tree)
}

// compare walks all that the roots reach strongly.
func (m *mutator) compare() {
	found, weak := map[*shape]core.Ref{}, []*shape(nil)
	var walk func(s *shape, r core.Ref)
	walk = func(s *shape, r core.Ref) {
		m.match(s, r)
		if at, seen := found[s]; s == nil || seen {
			m.expect(at == r, "an object was split in two")
			return
		}
		if found[s] = r; s.class == m.weak {
			weak = append(weak, s)
			return
		}
		for i, field := range s.fields {
			walk(field, m.LoadRef(r, s.offset(m.fixture, i)))
		}
	}
	for i, s := range m.roots {
		walk(s, m.handles[i].Ref())
	}
	for _, s := range weak {
		if referent := m.LoadRef(found[s], referentAt); referent != core.Null && found[s.fields[0]] != core.Null {
			m.expect(referent == found[s.fields[0]], "a weak reference has lost track")
		}
	}
}

// collect may begin a cycle and hold up its marker, so that the next steps surely fall inside the marking.
func (m *mutator) collect() {
	if m.random.IntN(6) == 0 {
		m.expect(m.Collect(m.thread, "test") == nil, "cannot collect")
		return
	}
	if m.stalls == 0 {
		m.stalls = 1 + m.random.IntN(300)
		m.interrupts.Inc()
	}
	m.expect(m.pause(m.thread, "test", func(p pause) {
		p.wantsCycle = m.random.IntN(2) == 0
		p.young()
	}) == nil, "cannot collect")
}

func (m *mutator) run(steps int) (err error) {
	defer func() {
		if m.stalls > 0 {
			m.interrupts.Dec()
		}
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	for i := range m.handles {
		m.handles[i] = m.thread.NewHandle(core.Null)
	}
	m.allocateArray(0, 700)
	for range steps {
		switch action := m.random.IntN(1500); {
		case action == 0:
			m.collect()
		case action < 10:
			m.trade()
		case action < 40:
			m.copyElements()
		case action < 450:
			m.allocate()
		case action < 900:
			m.load()
		default:
			m.store()
		}
		if m.stalls > 0 {
			if m.stalls--; m.stalls == 0 {
				m.interrupts.Dec()
			}
		}
		m.expect(m.thread.Poll() == nil, "cannot poll")
	}
	m.compare()
	return nil
}

func TestEveryCollectorMatchesModelWithSeveralMutators(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Config{
			Collector: rapid.SampledFrom(everyCollector).Draw(t, "collector"), MaxSize: 24 * mb, Verify: true,
			Workers: rapid.IntRange(1, 3).Draw(t, "workers"), ConcurrentWorkers: rapid.IntRange(1, 2).Draw(t, "markers"),
			MinYoungSize: 320 * kb, MaxYoungSize: rapid.SampledFrom([]int{320 * kb, 4 * mb}).Draw(t, "young"),
			MaxTenuringAge:         new(rapid.IntRange(0, 3).Draw(t, "age")),
			NoTLAB:                 rapid.IntRange(0, 4).Draw(t, "buffers") == 4,
			SweepsBeforeCompaction: rapid.IntRange(0, 2).Draw(t, "sweeps"),
			soloBatches:            rapid.SampledFrom([]int{1, 20}).Draw(t, "solo"),
		}
		seeds := rapid.SliceOfN(rapid.Uint64(), 2, 4).Draw(t, "mutators")
		steps := rapid.IntRange(2000, 8000).Draw(t, "steps")
		f := newFixture(t, c)
		mailbox := f.Handle(f.arena.NewRoot(f.newArray(f.objects, 8)))
		faults := make([]error, len(seeds))
		f.inParallel(len(seeds), func(thread *threads.Thread, i int) {
			m := mutator{fixture: f, thread: thread, random: rand.New(rand.NewPCG(seeds[i], uint64(i))), mailbox: mailbox}
			faults[i] = m.run(steps)
		})
		for _, fault := range faults {
			require.NoError(t, fault)
		}
		require.NoError(t, f.Verify(f.main))
	})
}
