package heap

// sizing decides how large the generations are. It goes by the work that collections do and not by
// the time that they take, so that a run collects at the same points on any machine.
type sizing struct {
	initial, max       int
	minYoung, maxYoung int

	// young is the size of eden and both survivor spaces, as long as old space leaves that much.
	young int
	// oldLimit is how far old space fills before a full collection.
	oldLimit int
	// tenuringAge is the age at which a survivor is promoted.
	tenuringAge uint8
}

const (
	// maxTenuringAge is below MaxAge because what has survived this often rarely dies soon.
	maxTenuringAge = 6

	// The young generation grows while a collection's work, in bytes copied, is above one part in
	// growAbove of what was allocated. It shrinks toward the processor's cache while the work is
	// below one part in shrinkBelow.
	leapAbove, growAbove, shrinkBelow = 8, 64, 1024

	// leastOldGrowth spares a program with few live objects from frequent full collections.
	leastOldGrowth = 32 * mb
)

func newSizing(c Config) sizing {
	s := sizing{
		initial: c.InitialSize, max: c.MaxSize, minYoung: c.MinYoungSize, maxYoung: c.MaxYoungSize,
		young: min(2*c.MinYoungSize, c.MaxYoungSize), tenuringAge: maxTenuringAge,
	}
	s.afterFull(0)
	return s
}

// edenSize is the room for allocation when the other spaces hold occupied bytes.
func (s *sizing) edenSize(occupied int) int {
	return s.edenWithin(s.usable() - occupied)
}

// edenSizeAfterFailure opens half of what is left, so that an OutOfMemoryError can be built and
// handled, and the next one too.
func (s *sizing) edenSizeAfterFailure(occupied int) int {
	return max(s.edenSize(occupied), s.edenWithin((s.max-occupied)/2))
}

func (s *sizing) edenWithin(room int) int {
	return min(edenShare(s.young), max(room, 0)) &^ (cacheLine - 1)
}

func (s *sizing) margin() int { return min(s.max/128, 8*mb) }

// usable is how full the heap gets before an allocation has failed.
func (s *sizing) usable() int { return s.max - s.margin() }

// isLarge reports whether an object is too big to be worth copying.
func (s *sizing) isLarge(size int) bool { return size > largestYoung(s.young) }

func largestYoung(young int) int { return edenShare(young) / 8 }

// accommodate grows the young generation until objects of a size are no longer large, if it can. It
// is for those that keep filling old space, where their death costs a full collection.
func (s *sizing) accommodate(size int) {
	for s.isLarge(size) && size <= largestYoung(s.maxYoung) {
		s.young = min(2*s.young, s.maxYoung)
	}
}

// hasRoom reports whether size more bytes fit beside live ones. It insists on a second margin,
// without which a nearly full heap would collect all the time.
func (s *sizing) hasRoom(live, size int) bool { return live+size+s.margin() <= s.usable() }

func (s *sizing) committed(oldUsed int) int {
	return min(max(max(s.oldLimit, oldUsed)+s.young, s.initial), s.max)
}

func (s *sizing) desiredSurvivors() int { return survivorShare(s.young) / 2 }

// afterYoung adapts to a young collection that left survived[age] bytes in the survivor space.
func (s *sizing) afterYoung(allocated, work int, survived *[MaxAge + 1]int) {
	switch {
	case allocated < edenShare(s.young)/2: // too early to tell
	case work > allocated/leapAbove:
		s.young = min(4*s.young, s.maxYoung)
	case work > allocated/growAbove:
		s.young = min(2*s.young, s.maxYoung)
	case work < allocated/shrinkBelow:
		s.young = max(s.young/2, s.minYoung)
	}
	room := s.desiredSurvivors()
	for s.tenuringAge = 1; s.tenuringAge < maxTenuringAge; s.tenuringAge++ {
		if room -= survived[s.tenuringAge]; room < 0 {
			break
		}
	}
}

// afterFull lets old space grow in proportion to what lives, which bounds the cost of full
// collections for each byte promoted. Near the maximum, the generations split what is left.
func (s *sizing) afterFull(live int) {
	free := max(s.usable()-live, 0)
	s.oldLimit = live + min(max(2*live, s.initial, leastOldGrowth), max(free-s.young, free/2))
}
