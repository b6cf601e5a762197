package jmm

import (
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
)

// Every operation names its place as Unsafe does: an offset in the object base, or an absolute
// address if base is null. Loads and stores may be unaligned; atomic updates may not.

func locate(h *heap.Heap, base core.Ref, offset int64) core.Addr {
	if base == core.Null {
		return core.Addr(offset)
	}
	return h.Object(base) + core.Addr(offset)
}

func beforeStore(h *heap.Heap, base core.Ref, at core.Addr, k core.Kind) {
	if k == core.Reference && base != core.Null {
		h.BeforeStore(at)
	}
}

func afterStore(h *heap.Heap, base core.Ref, at core.Addr, k core.Kind) {
	if k == core.Reference && base != core.Null {
		heap.MarkCard(h.Memory, at)
	}
}

// Load reads a value. It is never inlined, so Go's compiler cannot reuse or move the access.
//
//go:noinline
func Load(h *heap.Heap, base core.Ref, offset int64, k core.Kind, mode Mode) core.Slot {
	rules := &modes[mode].Rules
	Issue(rules.BeforeLoad)
	v := heap.LoadAt(locate(h, base, offset), k)
	Issue(rules.AfterLoad)
	if k == core.Reference && base != core.Null {
		h.AfterLoad(offset, v.Ref())
	}
	return v
}

// Store writes a value. Like [Load], it is never inlined.
//
//go:noinline
func Store(h *heap.Heap, base core.Ref, offset int64, k core.Kind, mode Mode, v core.Slot) {
	at, rules := locate(h, base, offset), &modes[mode].Rules
	beforeStore(h, base, at, k)
	Issue(rules.BeforeStore)
	heap.StoreAt(at, k, v)
	afterStore(h, base, at, k)
	Issue(rules.AfterStore)
}

// CompareAndExchange stores v if the place holds the bits of expected, and returns what it held.
func CompareAndExchange(h *heap.Heap, base core.Ref, offset int64, k core.Kind, expected, v core.Slot) core.Slot {
	c := cellAt(locate(h, base, offset), k)
	beforeStore(h, base, c.at, k)
	for {
		word := c.load()
		old := c.value(word)
		if old != c.normalize(expected) {
			Issue(modes[Update].AfterLoad)
			return old
		}
		if c.replace(word, v) {
			afterStore(h, base, c.at, k)
			return old
		}
	}
}

// GetAndAdd adds delta to an integer, and returns what it was.
func GetAndAdd(h *heap.Heap, base core.Ref, offset int64, k core.Kind, delta core.Slot) core.Slot {
	c := cellAt(locate(h, base, offset), k)
	defer fenceUpdate()
	fenceUpdate()
	switch k {
	case core.Long:
		return core.Slot(core.At[atomic.Uint64](c.at).Add(uint64(delta))) - delta
	case core.Int:
		return core.Slot(core.At[atomic.Uint32](c.at).Add(uint32(delta)) - uint32(delta))
	}
	for {
		if word := c.load(); c.replace(word, c.value(word)+delta) {
			return c.value(word)
		}
	}
}

// GetAndSet stores v, and returns what the place held.
func GetAndSet(h *heap.Heap, base core.Ref, offset int64, k core.Kind, v core.Slot) core.Slot {
	c := cellAt(locate(h, base, offset), k)
	beforeStore(h, base, c.at, k)
	for {
		if word := c.load(); c.replace(word, v) {
			afterStore(h, base, c.at, k)
			return c.value(word)
		}
	}
}

// fenceUpdate goes on both sides of one of Go's atomic updates. Those are ordered with each other,
// but only under total store order with the plain accesses of Load and Store too.
func fenceUpdate() {
	if !TotalStoreOrder {
		barrier()
	}
}

// cell is a value inside the aligned word, of 32 or 64 bits, that the processor can update
// atomically. Words are little-endian.
type cell struct {
	at   core.Addr
	kind core.Kind
}

func cellAt(at core.Addr, k core.Kind) cell { return cell{at: at, kind: k} }

func (c cell) shift() core.Addr { return c.at % 4 * 8 }

func (c cell) mask() uint64 { return ^uint64(0) >> (64 - 8*c.kind.Size()) }

func (c cell) normalize(v core.Slot) core.Slot { return c.kind.Narrow(v & core.Slot(c.mask())) }

func (c cell) value(word uint64) core.Slot { return c.normalize(core.Slot(word >> c.shift())) }

func (c cell) load() uint64 {
	if c.kind.IsWide() {
		return core.At[atomic.Uint64](c.at).Load()
	}
	return uint64(core.At[atomic.Uint32](c.at &^ 3).Load())
}

// replace stores v if the whole word is unchanged.
func (c cell) replace(word uint64, v core.Slot) (done bool) {
	fenceUpdate()
	if c.kind.IsWide() {
		done = core.At[atomic.Uint64](c.at).CompareAndSwap(word, uint64(v))
	} else {
		updated := word&^(c.mask()<<c.shift()) | uint64(c.normalize(v))&c.mask()<<c.shift()
		done = core.At[atomic.Uint32](c.at&^3).CompareAndSwap(uint32(word), uint32(updated))
	}
	fenceUpdate()
	return done
}
