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

// Span is a stretch of a thread's life: the time that it spent in each state. It starts where
// the one before ends.
type Span [stateCount]int64

func (s *Span) length() (ticks int64) {
	for _, part := range s {
		ticks += part
	}
	return ticks
}

const (
	maxSpans        = 256
	firstResolution = 100_000 // ticks
)

// timeline is a thread's life in bounded space. A stay in one state that lasts as long as the resolution
// has a span to itself, and shorter ones share. The resolution doubles whenever the spans run out.
type timeline struct {
	start     int64
	spans     []Span
	doublings uint8
	// lastLength is that of the last span.
	lastLength int64
}

func (tl *timeline) add(state State, from, to int64) {
	if tl.isShort(to-from) && len(tl.spans) > 0 && tl.isShort(tl.lastLength) {
		tl.spans[len(tl.spans)-1][state] += to - from
		tl.lastLength += to - from
		return
	}
	if len(tl.spans) == 0 {
		tl.start = from
	}
	var span Span
	span[state] = to - from
	for tl.push(span); len(tl.spans) > maxSpans; {
		tl.doublings++
		all := tl.spans
		tl.spans = all[:0]
		for _, s := range all {
			tl.push(s)
		}
	}
}

func (tl *timeline) isShort(ticks int64) bool { return ticks < firstResolution<<tl.doublings }

func (tl *timeline) push(s Span) {
	if len(tl.spans) == 0 || !tl.isShort(tl.lastLength) || !tl.isShort(s.length()) {
		tl.spans, tl.lastLength = append(tl.spans, s), s.length()
		return
	}
	for state, ticks := range s {
		tl.spans[len(tl.spans)-1][state] += ticks
	}
	tl.lastLength += s.length()
}
