package monitor

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/threads"
)

// Hash returns obj's identity hash, which is positive. It may block, so obj may move.
func (m *Monitors) Hash(t *threads.Thread, obj core.Ref) (int32, error) {
	if mark := m.mark(obj); mark.State() == heap.Unlocked && mark.Hash() != 0 {
		return mark.Hash(), nil
	}
	defer t.ReleaseHandles(t.HandleMark())
	handle := t.NewHandle(obj)
	for {
		if hash, err := m.tryHash(t, handle); hash != 0 || err != nil {
			return hash, err
		}
	}
}

// tryHash finds or installs the hash wherever the unlocked mark is. If that is out of reach it takes a
// step to bring it nearer, and returns zero.
func (m *Monitors) tryHash(t *threads.Thread, obj core.Handle) (int32, error) {
	switch mark := m.mark(obj.Ref()); mark.State() {
	case heap.Biased:
		m.revoke(t, obj)
	case heap.Unlocked:
		if hashed := withHash(t, mark); hashed == mark || m.rewrite(t, obj.Ref(), mark, hashed, Hashing) {
			return hashed.Hash(), nil
		}
	case heap.Light:
		if mark != heap.LightMark(t.ID) {
			return 0, m.inflate(t, obj, InflatingToHash) // so that only the first request needs a handshake
		}
		record := outermostRecord(t, obj.Ref())
		hashed := withHash(t, heap.Mark(record.Displaced))
		record.Displaced = uint64(hashed)
		return hashed.Hash(), nil
	default:
		mon := m.table.record(mark)
		if displaced := mon.Displaced.Load(); displaced != 0 {
			hashed := withHash(t, heap.Mark(displaced))
			if uint64(hashed) == displaced || mon.Displaced.CompareAndSwap(displaced, uint64(hashed)) {
				return hashed.Hash(), nil
			}
		} else if owner := m.registry.Lookup(mon.ownerID()); owner != nil {
			m.registry.Handshake(t, owner, func() { m.deposit(owner, obj.Ref()) })
		}
	}
	return 0, nil
}

// withHash returns an unlocked mark with a hash: its own if it has one, else t's next.
func withHash(t *threads.Thread, mark heap.Mark) heap.Mark {
	for mark.Hash() == 0 {
		mark = mark.WithHash(nextHash(t))
	}
	return mark
}

// nextHash scrambles the thread's id and a counter with SplitMix64's finaliser, and keeps 31 bits.
// A thread that does the same things gets the same hashes in every run.
func nextHash(t *threads.Thread) int32 {
	t.HashState++
	x := (uint64(t.ID)<<40 + t.HashState) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return int32(x >> 33)
}
