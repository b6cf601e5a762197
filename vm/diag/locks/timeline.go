package locks

// State is what a thread is doing, as the timeline tells it.
type State uint8

// The states.
const (
	Runnable State = iota // running, ready to run, or in I/O
	Blocked               // kept out of a monitor, or of a lock of java.util.concurrent
	Waiting               // in Object.wait, and not yet notified
	Parked                // for anything but a lock
	Sleeping
	stateCount
)

var states = [stateCount]string{"runnable", "blocked", "waiting", "parked", "sleeping"}

// Span is a stretch of a thread's life: the time that it spent in each state. It starts where the one
// before ends.
type Span [stateCount]int64

func (s *Span) length() (ticks int64) {
	for _, part := range s {
		ticks += part
	}
	return ticks
}

const (
	// The live threads share spanBudget, within these limits for each.
	fewestSpans, mostSpans, spanBudget = 8, 256, 1 << 13
	finestResolution                   = 100_000 // ticks
)

// timeline is a thread's life in bounded space. A stay in one state that lasts as long as the resolution
// has a span to itself, and shorter ones share. The resolution grows with the age of the VM.
type timeline struct {
	resolution int64
	// open is the last span, and spans those before it.
	openLength int64
	open       Span
	spans      []Span
	start      int64
}

// tryAdd adds a stay if the open span takes it.
func (tl *timeline) tryAdd(state State, ticks int64) bool {
	if max(ticks, tl.openLength) >= tl.resolution {
		return false
	}
	tl.open[state] += ticks
	tl.openLength += ticks
	return true
}

// add adds a stay that ends now, and keeps to about limit spans.
func (tl *timeline) add(state State, ticks, now int64, limit int) {
	if tl.resolution = max(tl.resolution, finestResolution, now/int64(limit)); tl.tryAdd(state, ticks) {
		return
	}
	if tl.openLength > 0 {
		tl.spans = append(tl.spans, tl.open)
	}
	tl.open, tl.openLength = Span{}, ticks
	tl.open[state] = ticks
	// Of any two neighbours that stay apart one is long, so merging leaves at most 2*limit.
	if len(tl.spans) > 3*limit {
		tl.merge()
	}
}

func (tl *timeline) merge() {
	kept := tl.spans[:1]
	for _, s := range tl.spans[1:] {
		last := &kept[len(kept)-1]
		if max(s.length(), last.length()) >= tl.resolution {
			kept = append(kept, s)
			continue
		}
		for state, ticks := range s {
			last[state] += ticks
		}
	}
	tl.spans = kept
}

// all returns a copy of the spans.
func (tl *timeline) all() []Span { return append(tl.spans[:len(tl.spans):len(tl.spans)], tl.open) }
