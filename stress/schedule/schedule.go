// Package schedule describes a simulated run as its departures from a default one, and makes such
// runs at random.
//
// In the default run a thread goes on until it blocks, yields or has had a long turn; then the next one
// in the order of creation runs. Every load returns the newest value, and nothing spurious happens.
//
// Invariants:
//   - A departure names its place by thread, instruction and how often that thread has been there, so it
//     survives changes elsewhere in the run, and most edits of the program.
//   - A [Policy] depends on its seed and on nothing else.
package schedule

// Kind is a kind of decision.
type Kind uint8

// The kinds. Each says what the Value of a departure means.
const (
	Switch   Kind = iota // the ThreadID of the thread that runs next
	Stale                // a load returns the store that is this many older than the newest
	Sticky               // as Stale, and the instruction keeps returning that store while it may
	Hoist                // the next store of the block is issued before this access
	Notify               // notify wakes the waiter with this place in the wait set
	Spurious             // a wait or park returns, or a weak compare-and-set fails, for no reason
	Stall                // no thread runs until the next deadline
	Tear                 // a stale long or double has its low half (1) or its high half (2) from the newest store
	KindCount
)

// IsWeak reports whether a departure of this kind breaks sequential consistency.
func (k Kind) IsWeak() bool { return k == Stale || k == Sticky || k == Hoist || k == Tear }

// ThreadID names a thread by its ancestry.
type ThreadID uint32

// Child returns the id of the nth thread that a thread starts.
func (id ThreadID) Child(n int) ThreadID { return ThreadID(mix(uint64(id)<<32|uint64(n+1)) >> 40) }

// SiteID names an instruction by its method and position.
type SiteID uint32

// Place is a moment in a run.
type Place struct {
	Thread ThreadID
	Site   SiteID
	Visit  uint32
}

// Decision is one thing to decide at a place.
type Decision struct {
	Place
	Kind Kind
}

// Departure is a decision that did not go the default way.
type Departure struct {
	Decision
	Value uint32
}

// Schedule determines a run.
type Schedule struct {
	// Origin is where the clocks start, in microseconds. It is all that seeds a program's random numbers.
	Origin     uint32
	Departures []Departure
}

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
