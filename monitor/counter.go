package monitor

import "github.com/weft-jvm/weft/core"

// Counter lets generated code count the acquisitions that one instruction makes of one class of locks.
// Each core has a run of them, which [core.Block.LockCounters] locates, so none needs an atomic update.
//
// Around the fast path of an enter, with c the counter of the instruction:
//
//	if the 64 bits at the object's class id, or c.Ignored, differ from c.Key: slow
//	... having acquired in some form: c.Counts[form]++; the new record's Site = c.Site
//
// The observer aims a counter when the slow path tells it of an acquisition. A zero one matches nothing.
type Counter struct {
	Key, Ignored uint64
	Site         core.LockSite
	Counts       [FormCount]int64
}

// CounterSize is the distance between two counters.
const CounterSize = 64

// Aim makes the counter match the objects of obj's class or, if that is java.lang.Class, obj alone.
func (c *Counter) Aim(memory core.Memory, obj core.Ref, site core.LockSite) {
	const afterClassID = 0xffffffff << 32 // where a mirror has the id of the class that it stands for
	c.Site, c.Ignored = site, afterClassID
	if memory.ClassOf(obj).Shape == core.ShapeMirror {
		c.Ignored = 0
	}
	c.Key = *core.At[uint64](memory.Object(obj) + core.ClassOffset) | c.Ignored
}
