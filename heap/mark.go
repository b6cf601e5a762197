package heap

import (
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// Mark is a snapshot of an object's first word. It holds ids, never Go pointers.
//
//	state      63 ........ 24 | 23 ....... 8 | 7 | 6-3 | 2 | 1-0   left by
//	Biased     thread id or 0 | its epoch    | - | age | 1 | 01    revocation, hashCode
//	Unlocked   identity hash, or 0           | - | age | 0 | 01    enter
//	Light      thread id, from bit 10        | -       | 0 | 00    last exit, contention, wait
//	Inflated   monitor id, from bit 10       | -       | 0 | 10    deflation
//	Forwarded  0 | new address                             | 11    the end of the collection
//	(filler)   1 | size in words                           | 11    no object: a gap between young ones
//
// A collection must leave a biased mark biased and any other unbiased: compiled code tells by that
// whether a lock that it holds has a record.
type Mark uint64

// The fields of a mark word, for generated code.
const (
	// TagMask selects LightTag, UnlockedTag, InflatedTag or ForwardedTag.
	TagMask      = 0b11
	LightTag     = 0b00
	UnlockedTag  = 0b01
	InflatedTag  = 0b10
	ForwardedTag = 0b11

	// StateMask also tells BiasedTag from UnlockedTag.
	StateMask = 0b111
	BiasedTag = 0b101
	// BiasedBit is set in no other state, outside a collection.
	BiasedBit = 0b100

	AgeShift = 3
	MaxAge   = 15
	AgeMask  = MaxAge << AgeShift

	EpochShift = 8
	MaxEpoch   = 1<<16 - 1

	// BiasShift places the thread id in a biased word, which has room for none above MaxBiasOwner.
	BiasShift    = 24
	MaxBiasOwner = 1<<(64-BiasShift) - 1

	HashShift = 8
	// OwnerShift places the thread id in a light word.
	OwnerShift = threads.OwnerShift

	// MonitorShift places a monitor id.
	MonitorShift = OwnerShift

	forwardShift = 2
	fillerBits   = 1<<63 | ForwardedTag
)

// State is the form that a mark word has.
type State uint8

// The states.
const (
	Unlocked State = iota
	Biased
	Light
	Inflated
	Forwarded
)

var states = [StateMask + 1]State{Light, Unlocked, Inflated, Forwarded, Light, Biased, Inflated, Forwarded}

func (s State) String() string {
	return [...]string{"unlocked", "biased", "light", "inflated", "forwarded"}[s]
}

// MarkOf returns an object's mark word. The pointer dies like a Ref.
func MarkOf(m core.Memory, r core.Ref) *atomic.Uint64 {
	return core.At[atomic.Uint64](m.Object(r) + core.MarkOffset)
}

// UnlockedMark is the word of a new object that cannot be biased.
const UnlockedMark Mark = UnlockedTag

// BiasedMark is the word of an object of age zero that is biased to owner, or biasable if owner is zero.
func BiasedMark(owner core.ThreadID, epoch uint16) Mark {
	return Mark(owner)<<BiasShift | Mark(epoch)<<EpochShift | BiasedTag
}

// LightMark is the word of an object that owner has locked. One of its lock records holds the
// displaced word.
func LightMark(owner core.ThreadID) Mark { return Mark(owner)<<OwnerShift | LightTag }

// InflatedMark is the word of an object that has a monitor.
func InflatedMark(monitor uint32) Mark { return Mark(monitor)<<MonitorShift | InflatedTag }

func forwardedMark(to core.Ref) Mark { return Mark(to)<<forwardShift | ForwardedTag }

// State says which fields the word has.
func (m Mark) State() State { return states[m&StateMask] }

// Owner is the thread of a biased or light word.
func (m Mark) Owner() core.ThreadID {
	if m&BiasedBit != 0 {
		return core.ThreadID(m >> BiasShift)
	}
	return core.ThreadID(m >> OwnerShift)
}

// Epoch is the epoch of a biased word.
func (m Mark) Epoch() uint16 { return uint16(m >> EpochShift) }

// Monitor is the monitor id of an inflated word.
func (m Mark) Monitor() uint32 { return uint32(m >> MonitorShift) }

// Hash is the identity hash of an unlocked word, or zero if it has none yet.
func (m Mark) Hash() int32 { return int32(m >> HashShift) }

// WithHash returns an unlocked word that has m's age and a hash.
func (m Mark) WithHash(hash int32) Mark {
	return Mark(uint32(hash))<<HashShift | m&AgeMask | UnlockedTag
}

// Age is the number of young collections that a biased or unlocked object has survived.
func (m Mark) Age() uint8 { return uint8(m>>AgeShift) & MaxAge }

// WithAge changes the age of a biased or unlocked word.
func (m Mark) WithAge(age uint8) Mark { return m&^AgeMask | Mark(age&MaxAge)<<AgeShift }

func (m Mark) hasAge() bool { return m&TagMask == UnlockedTag }

func (m Mark) isForwarded() bool { return m&TagMask == ForwardedTag }

func (m Mark) forwardee() core.Ref { return core.Ref(m >> forwardShift) }

func fillerMark(n core.Ref) Mark { return Mark(n)<<forwardShift | fillerBits }

func (m Mark) isFiller() bool { return m&fillerBits == fillerBits }

func (m Mark) fillerWords() core.Ref { return core.Ref(m >> forwardShift) }

func markAt(m core.Memory, r core.Ref) Mark { return Mark(MarkOf(m, r).Load()) }
