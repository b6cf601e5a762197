package locks

import "github.com/weft-jvm/weft/core"

const (
	// A core aims to look up the site of at most windowSamples waits in windowTicks, which is about ten
	// milliseconds. That takes about a hundredth of its time.
	windowSamples, windowTicks = 128, 1 << 25
	lowestThreshold            = 1 << 12
)

// sampler spares a busy core the stack walk for each of its waits. A wait that is shorter than the
// threshold goes into a pool, and the one that fills the pool stands for all in it. So totals are exact,
// a long wait is never missed, and a site is chosen in proportion to its time.
//
// The threshold is zero until waits come too fast.
type sampler struct {
	threshold int64
	pools     [delayKinds]pool

	windowStart int64
	samples     int
	hasPooled   bool
}

// pool is waits that have no site yet. If it is never filled they go to the last one that did fill it.
type pool struct {
	delay
	lastSite core.LockSite
}

// offer returns what a wait that ends now stands for, which may be nothing.
func (s *sampler) offer(kind delayKind, wait delay, now int64) (sample delay, isChosen bool) {
	if now-s.windowStart >= 2*windowTicks {
		s.adapt(s.threshold>>((now-s.windowStart)/windowTicks-1), now)
	}
	// The first wait of each kind is always chosen, so that its pool has a site.
	if p := &s.pools[kind]; wait.ticks < s.threshold && p.lastSite != 0 {
		if p.add(wait); p.ticks < s.threshold {
			s.hasPooled = true
			return delay{}, false
		}
		wait, p.delay = p.delay, delay{}
	}
	if s.samples++; s.samples == windowSamples {
		threshold := s.threshold
		if now-s.windowStart < windowTicks {
			threshold = max(2*threshold, lowestThreshold)
		}
		s.adapt(threshold, now)
	}
	return wait, true
}

func (s *sampler) adapt(threshold, now int64) {
	if threshold < lowestThreshold {
		threshold = 0
	}
	s.threshold, s.windowStart, s.samples = threshold, now, 0
}
