package monitor

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Config selects the locking strategies. The zero value of each field is its default.
type Config struct {
	// NoBiasing is -XX:-UseBiasedLocking.
	NoBiasing bool
	// HeavyMonitors is -XX:+UseHeavyMonitors: every lock is inflated. It implies NoBiasing.
	HeavyMonitors bool
	// NoSpinning makes a thread that finds a monitor taken block at once.
	NoSpinning bool
	// SpinPauses is how long a thread spins, by default 256 pauses and at most MaxSpinPauses. Unless
	// FixedSpinning is set, each monitor adapts it, from an eighth to four times as long.
	SpinPauses    int
	FixedSpinning bool

	// From a class's BulkRebiasThreshold-th revocation on (by default 20), the owner gives up all its
	// biases. The class loses biasing at its BulkRevokeThreshold-th (40), unless in between that has
	// paid or BiasDecayTime (25 s) has passed.
	BulkRebiasThreshold, BulkRevokeThreshold int
	BiasDecayTime                            time.Duration
	// BiasStartupDelay is how long from now new objects stay unbiased.
	BiasStartupDelay time.Duration

	// Observer, unless nil, is told what locks do, in the given Detail.
	Observer Observer
	Detail   Detail
}

// Monitors is the locking subsystem of one VM. The thread passed to a method is the running caller,
// and the object is not null.
type Monitors struct {
	memory   core.Memory
	registry *threads.Registry
	config   Config
	table    table
	steps    waitSteps
	front    Front
	frames   Frames     // nil without a compiler
	delay    *biasDelay // nil without a BiasStartupDelay

	// order is held from the write of a mark that the observer follows until it has been told.
	order sync.Mutex
}

// New returns the locking subsystem for a heap and its threads.
func New(h *heap.Heap, r *threads.Registry, c Config) *Monitors {
	c.NoBiasing = c.NoBiasing || c.HeavyMonitors
	c.NoSpinning = c.NoSpinning || r.Cores() == 1
	c.SpinPauses = min(cmp.Or(c.SpinPauses, defaultPauses), MaxSpinPauses)
	c.BulkRebiasThreshold = cmp.Or(c.BulkRebiasThreshold, 20)
	c.BulkRevokeThreshold = cmp.Or(c.BulkRevokeThreshold, 40)
	c.BiasDecayTime = cmp.Or(c.BiasDecayTime, 25*time.Second)
	m := &Monitors{memory: h.Memory, registry: r, config: c}
	m.table.init(h.Memory, m.rewrite)
	m.bindWaitSteps()
	if c.BiasStartupDelay > 0 && !c.NoBiasing {
		m.delayBiasing(h)
	}
	h.AddWeakTable(&m.table)
	r.AtEnd(m.exitAll)
	return m
}

// Config returns the configuration in force, with its defaults filled in.
func (m *Monitors) Config() Config { return m.config }

func (m *Monitors) word(obj core.Ref) *atomic.Uint64 { return heap.MarkOf(m.memory, obj) }

func (m *Monitors) mark(obj core.Ref) heap.Mark { return heap.Mark(m.word(obj).Load()) }

func (m *Monitors) replaceMark(obj core.Ref, old, updated heap.Mark) bool {
	return m.word(obj).CompareAndSwap(uint64(old), uint64(updated))
}

// Enter locks obj and pushes a lock record. It may block, so obj may move.
func (m *Monitors) Enter(t *threads.Thread, obj core.Ref) error {
	return t.Finish(m.BeginEnter(t, obj))
}

// BeginEnter is the first [threads.Step] of [Monitors.Enter].
func (m *Monitors) BeginEnter(t *threads.Thread, obj core.Ref) error {
	if m.front != nil {
		return m.front.Enter(t, obj)
	}
	return m.beginEnter(t, obj)
}

func (m *Monitors) enter(t *threads.Thread, obj core.Ref) error {
	return t.Finish(m.beginEnter(t, obj))
}

func (m *Monitors) beginEnter(t *threads.Thread, obj core.Ref) error {
	if m.config.Detail >= Acquisitions {
		return m.enterObserved(t, obj)
	}
	if m.tryEnter(t, obj, m.mark(obj)) {
		return nil
	}
	_, err := m.enterSlowly(t, obj)
	return err
}

// enterSlowly is a [threads.Step]. It returns the mark that the object has when t gets it.
func (m *Monitors) enterSlowly(t *threads.Thread, obj core.Ref) (heap.Mark, error) {
	if t.LockTop >= t.LockLimit {
		return 0, core.StackOverflowError.New()
	}
	t.Awaited = obj
	mark, err := m.enterAwaited(t)
	if !threads.IsUnwinding(err) {
		t.Awaited = core.Null
	}
	return mark, err
}

func (m *Monitors) enterAwaited(t *threads.Thread) (heap.Mark, error) {
	for {
		mark, entered := m.tryEnterObserved(t, t.Awaited)
		if entered {
			return mark, nil
		}
		switch mark.State() {
		case heap.Biased:
			m.revoke(t, core.HandleAt(&t.Awaited))
		case heap.Inflated:
			return mark, m.contend(t, m.table.at(mark))
		default:
			if mark.State() == heap.Unlocked && !m.config.HeavyMonitors {
				continue
			}
			if err := m.inflate(t, core.HandleAt(&t.Awaited), InflatingToEnter); err != nil {
				return 0, err
			}
		}
	}
}

// Exit undoes t's newest acquisition of obj, wherever its record lies. It neither blocks nor polls.
func (m *Monitors) Exit(t *threads.Thread, obj core.Ref) error {
	if m.front != nil {
		return m.front.Exit(t, obj)
	}
	return m.exit(t, obj)
}

func (m *Monitors) exit(t *threads.Thread, obj core.Ref) error {
	locks := t.Locks()
	i := newestRecord(locks, obj)
	if i < 0 {
		return errNotOwner()
	}
	record := locks[i]
	copy(locks[i:], locks[i+1:])
	t.LockTop -= core.LockRecordSize
	switch {
	case record.Displaced == 0:
	case m.config.Detail >= Marks:
		m.unlockObserved(t, record)
	default:
		m.unlock(t, record)
	}
	return nil
}

// unlock ends t's outermost acquisition of an object, whose record it has removed.
func (m *Monitors) unlock(t *threads.Thread, record core.LockRecord) {
	obj, displaced := record.Object, record.Displaced
	if displaced != OwnsMonitor && m.word(obj).CompareAndSwap(t.OwnerBits, displaced) {
		return
	}
	mon := m.table.at(m.mark(obj))
	if displaced != OwnsMonitor {
		mon.Displaced.Store(displaced)
	}
	// A thread that was abandoned in wait has its records, but not the monitor.
	if mon.Owner.CompareAndSwap(t.OwnerBits, 0) && mon.NeedsWake.Load() != 0 {
		m.wakeAfter(t, record, mon)
	}
}

// exitAll releases what an abandoned thread still holds as it ends.
func (m *Monitors) exitAll(t *threads.Thread) {
	for _, record := range slices.Backward(t.Locks()) {
		_ = m.Exit(t, record.Object) // it has a record
	}
}

// Holds reports whether t has locked obj.
func (m *Monitors) Holds(t *threads.Thread, obj core.Ref) bool {
	if m.front != nil {
		return m.front.Holds(t, obj)
	}
	return m.holds(t, obj)
}

func (m *Monitors) holds(t *threads.Thread, obj core.Ref) bool {
	switch mark := m.mark(obj); mark.State() {
	case heap.Biased:
		return isOwnBias(t, mark) && m.holdsBiased(t, obj)
	case heap.Light:
		return mark.Owner() == t.ID
	case heap.Inflated:
		return m.table.at(mark).Owner.Load() == t.OwnerBits
	default:
		return false
	}
}

// newestRecord returns the index of obj's last record, or -1.
func newestRecord(locks []core.LockRecord, obj core.Ref) int {
	i := len(locks) - 1
	for i >= 0 && locks[i].Object != obj {
		i--
	}
	return i
}

// outermostRecord returns the oldest record for obj of a thread that is the caller or stopped, or nil.
func outermostRecord(t *threads.Thread, obj core.Ref) *core.LockRecord {
	locks := t.Locks()
	for i := range locks {
		if locks[i].Object == obj {
			return &locks[i]
		}
	}
	return nil
}

func errNotOwner() error {
	return core.IllegalMonitorStateException.Errorf("current thread is not owner")
}
