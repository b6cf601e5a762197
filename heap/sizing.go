package heap

import (
	"cmp"
	"time"
)

// sizing decides how large the generations are, for every plan. It weighs both the work that collections do
// and the time that they take. Under [Config.Repeatable] it goes by work alone.
type sizing struct {
	config *Config

	// young is the size of eden and both survivor spaces, as long as the old generation leaves that much.
	young int
	// share is the recent part of all time that young collections took, and lastYoung when the last ended.
	share     float64
	lastYoung time.Duration

	// live is what the last collection of the old generation left, and oldLimit how far that fills before the next.
	live, oldLimit int
	// lastOld is when that collection ended, and oldCost how long it took.
	lastOld, oldCost time.Duration
}

const (
	// The young generation may grow while a collection's work, in bytes copied, is above one part in
	// growAbove of what was allocated. It shrinks toward the processor's cache while the work is
	// below one part in shrinkBelow.
	leapAbove, growAbove, shrinkBelow = 8, 64, 1024

	// leastOldGrowth spares a program with few live objects from frequent collections of the old generation.
	leastOldGrowth = 32 * mb

	// The old generation is collected early, to save memory, once it has grown by one part in thriftGrowth
	// and that takes no more than one part in thriftCost of the time.
	thriftGrowth, thriftCost = 8, 100
	leastThriftGrowth        = 16 * mb
	// guessedOldCost is the time for each byte, until a collection has been measured.
	guessedOldCost = time.Nanosecond
)

func newSizing(c *Config) sizing {
	s := sizing{config: c, young: c.MinYoungSize}
	if !c.NoAdaptiveSizing {
		s.young = min(2*c.MinYoungSize, c.MaxYoungSize)
	}
	s.afterOld(0)
	return s
}

func (s *sizing) eden() int      { return s.config.edenShare(s.young) }
func (s *sizing) survivors() int { return s.config.survivorShare(s.young) }

// largestTLAB lets one thread leave unused, on average, no more than the wanted share of eden.
func (s *sizing) largestTLAB() int {
	return min(largestTLAB, 2*s.eden()/100*s.config.TLABWastePercent, cmp.Or(s.config.RegionSize/4, largestTLAB))
}

func (s *sizing) margin() int { return min(s.config.MaxSize/128, 8*mb) }

// usable is how full the heap gets before an allocation has failed.
func (s *sizing) usable() int { return s.config.MaxSize - s.margin() }

// hasRoom reports whether size more bytes fit beside live ones. It insists on a second margin,
// without which a nearly full heap would collect all the time.
func (s *sizing) hasRoom(live, size int) bool { return live+size+s.margin() <= s.usable() }

func (s *sizing) committed(oldUsed int) int {
	return min(max(max(s.oldLimit, oldUsed)+s.young, s.config.InitialSize), s.config.MaxSize)
}

// afterYoung adapts to a young collection that has just ended. pauseGoal is zero if there is none.
func (s *sizing) afterYoung(allocated int, result *harvest, now, pauseGoal time.Duration) {
	c := s.config
	s.share = (s.share + float64(result.took)/float64(max(now-s.lastYoung, 1))) / 2
	s.lastYoung = now
	wanted := 1 / float64(1+c.TimeRatio)
	costly, cheap := c.Repeatable || s.share > wanted, !c.Repeatable && s.share < wanted/4

	factor := 1.0
	switch {
	case c.NoAdaptiveSizing:
		return
	case allocated < s.eden()/2: // too early to tell
	case costly && result.work > allocated/leapAbove:
		factor = 4
	case costly && result.work > allocated/growAbove:
		factor = 2
	case result.work < allocated/shrinkBelow:
		factor = 0.5
	case cheap:
		factor = 0.75
	}
	if pauseGoal > 0 && !c.Repeatable {
		const headroom = 0.8
		factor = min(factor, headroom*float64(pauseGoal)/float64(max(result.took, 1)))
	}
	s.young = min(max(int(float64(s.young)*factor), c.MinYoungSize), c.MaxYoungSize)
}

// afterOld lets the old generation grow in proportion to what lives, which bounds the cost of collecting
// it for each byte promoted. A concurrent cycle costs the program less, and so comes sooner.
func (s *sizing) afterOld(live int) {
	growth := max(2*live, s.config.InitialSize)
	if s.config.Collector.IsConcurrent() {
		growth /= 2
	}
	s.live = live
	s.oldLimit = min(live+max(growth, leastOldGrowth), s.oldCeiling())
}

// oldCeiling is how far the old generation can fill at all. Near the maximum, the generations split what is left.
func (s *sizing) oldCeiling() int {
	free := max(s.usable()-s.live, 0)
	return s.live + max(free-s.young, free/2)
}

func (s *sizing) noteOldCollection(now, took time.Duration) { s.lastOld, s.oldCost = now, took }

// isThriftDue reports whether the old generation is worth collecting before it reaches its limit. Without
// that, the memory of a server that promotes slowly would creep up for many minutes.
func (s *sizing) isThriftDue(oldUsed int, now time.Duration) bool {
	cost := s.oldCost
	if cost == 0 {
		cost = time.Duration(oldUsed) * guessedOldCost
	}
	return !s.config.Repeatable && oldUsed > s.thriftLimit() && now-s.lastOld > thriftCost*cost
}

func (s *sizing) thriftLimit() int {
	return max(s.live+max(s.live/thriftGrowth, leastThriftGrowth), s.config.MinSize-s.young)
}
