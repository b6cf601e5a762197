package heap

import "github.com/weft-jvm/weft/core"

// Span is the address space that the heap needs, for [core.NewArena]. c must have its defaults.
func (c Config) Span() int { return c.addresses().end }

// addresses gives the start of each part of the heap, in bytes from its base. Under G1 all regions lie from old
// to eden, and the young spaces are empty.
type addresses struct {
	old, eden int
	survivors [2]int
	large     int
	// The side tables follow, with an element for each of so many blocks. Those from marks on hold nothing
	// between collections.
	blocks                                                    int
	heads, covers, marks, shaded, crossing, destinations, end int
}

func (c *Config) addresses() (a addresses) {
	take := func(size int) int {
		start := a.end
		a.end += core.AlignUp(size, hugePageSize)
		return start
	}
	// Beyond MaxSize, the old generation has addresses for what workers waste and for a promotion that fails.
	a.old = nullPage
	young, slack := c.MaxYoungSize, c.MaxYoungSize/3+(2*c.Workers+1)*bytesIn(copyBufferWords)
	switch c.Collector {
	case G1:
		a.old = core.AlignUp(a.old, max(c.RegionSize, hugePageSize))
		young, slack = 0, 3*c.MaxSize+8*c.RegionSize+2*slack
	case CMS:
		slack += c.MaxYoungSize
	}
	take(min(a.old+c.MaxSize+slack, reach-young+2*hugePageSize))
	a.eden = take(c.edenShare(young))
	a.survivors = [2]int{take(c.survivorShare(young)), take(c.survivorShare(young))}
	// CMS's cycles need all that is young to be promoted, and a young generation of a fixed size holds what fits it.
	if a.large = a.end; !c.Collector.IsConcurrent() && !c.hasFixedYoung() && !c.Repeatable {
		take(max(min(c.MaxYoungSize, reach-a.end), 0))
	}
	a.blocks = a.end / blockSize
	a.heads, a.covers = take(a.blocks*8), take(a.blocks*refSize)
	a.marks, a.shaded, a.crossing, a.destinations = take(a.blocks*8), take(a.blocks*8), take(a.blocks), take(a.blocks*refSize)
	return a
}

// The young generation is SurvivorRatio parts eden and one part for each survivor space.
func (c *Config) survivorShare(young int) int {
	return young / (c.SurvivorRatio + 2) &^ (cacheLine - 1)
}
func (c *Config) edenShare(young int) int { return c.SurvivorRatio * c.survivorShare(young) }
