// Package race finds accesses that happens-before does not order, in a program that runs in parallel.
//
// Every four bytes of the heap have a [Cell] of shadow memory, which moves with the object. It holds the
// last write, two reads and the last release, each as an epoch: a timeline and a time on it. A thread
// owns a timeline, whose time passes at each release, and a vector clock. No variable has a clock of its
// own: whoever acquires an epoch finds the clock that went with it in its timeline's short history.
//
// Invariants:
//   - Whatever is forgotten or approximated adds order and never removes any, so it can hide a race but
//     not invent one.
//   - A clock that covers a released epoch covers all that its thread knew at that release. That is why
//     one comparison can stand for an acquire.
//   - A release reaches the shadow before its store reaches memory, and an acquire reads the shadow after
//     its load.
//   - Nothing here reaches a safepoint.
package race

import (
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
)

// Word is an epoch and, for a plain access, its [Tag]. Every clock covers the zero Word.
//
//	63 ... 32 | 31 .. 22 | 21 .. 18 | 17 .. 0
//	time      | timeline | bytes    | site
type Word uint64

// The fields of a Word, for generated code.
const (
	BytesShift    = 18
	BytesMask     = 0b1111 << BytesShift
	TimelineShift = 22
	TimeShift     = 32
)

const (
	maxTimelines = 1 << (TimeShift - TimelineShift)
	// lastTime ends a timeline. From there on a Word is negative, which sends generated code to Go.
	lastTime = 1 << 31
)

func epochAt(timeline, time uint32) Word {
	return Word(time)<<TimeShift | Word(timeline)<<TimelineShift
}

func (w Word) time() uint32 { return uint32(w >> TimeShift) }

func (w Word) timeline() uint32 { return uint32(w) >> TimelineShift }

func (w Word) sameEpoch(other Word) bool { return (w^other)>>TimelineShift == 0 }

// Site returns the site of a plain access.
func (w Word) Site() Site { return Site(w % SiteCount) }

// Site is the number that the detector's user gives to a place in the program. Zero is an unknown one.
type Site uint32

// SiteCount is the number of sites that can be told apart.
const SiteCount = 1 << BytesShift

// Tag is the site of an access, and which bytes of its cell it touches.
type Tag uint32

// TagOf describes an access at an offset of an object. A long or a double counts as its first half.
func TagOf(site Site, offset int64, k core.Kind) Tag {
	return Tag(site) | (1<<min(k.Size(), cellSpan)-1)<<(BytesShift+offset%cellSpan)
}

// Cell is the shadow of four bytes.
type Cell struct {
	write atomic.Uint64
	// reads keeps two that are not ordered with each other.
	reads   [2]atomic.Uint64
	release atomic.Uint64
}

// The layout of the shadow, for generated code. The cell of the bytes that lie n into the heap, a
// multiple of four, is at n<<ShadowShift.
const (
	WriteOffset   = 0
	ReadsOffset   = 8
	ReleaseOffset = 24
	ShadowShift   = 3

	cellSpan = 4
)

// The two halves of a mark word are no variables, so their cells are free for other orders.
const (
	MonitorOffset = core.MarkOffset
	// InitializationOffset is that of a class's initialisation, in its mirror.
	InitializationOffset = core.MarkOffset + cellSpan
)
