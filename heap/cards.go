package heap

import (
	"bytes"

	"github.com/weft-jvm/weft/core"
)

const (
	cardRefShift = core.CardShift - core.RefShift
	cardWords    = 1 << cardRefShift

	cleanCard = 0

	// longestCardRun bounds the fields that one run adds to a worklist.
	longestCardRun = 32
)

// card is an index into the card table.
type card uint32

func cardOf(m core.Memory, field core.Addr) card {
	return card((field - core.Addr(m)) >> core.CardShift)
}

func (c card) start() core.Ref { return core.Ref(c) << cardRefShift }

func cardTable(m core.Memory) []byte {
	return core.SliceAt[byte](m.Addr(core.CardsStart), core.CardsSize)
}

// cardsOf views the cards that a space touches.
func cardsOf(m core.Memory, s space) []byte {
	return cardTable(m)[s.start>>cardRefShift : (s.top+cardWords-1)>>cardRefShift]
}

// takeDirtyCards cleans the dirty cards of a space that starts a card, and appends their runs. A collection
// takes all before it copies anything, so that no worker cleans a card that another has just dirtied.
func takeDirtyCards(table []byte, s space, runs []space) []space {
	cards := table[s.start>>cardRefShift : (s.top+cardWords-1)>>cardRefShift]
	for at := 0; ; {
		clean := bytes.IndexByte(cards[at:], core.DirtyCard)
		if clean < 0 {
			return runs
		}
		at += clean
		first := at
		for ; at < min(len(cards), first+longestCardRun) && cards[at] == core.DirtyCard; at++ {
			cards[at] = cleanCard
		}
		runs = append(runs, space{s.start + card(first).start(), s.start + card(at).start()})
	}
}
