package heap

import (
	"bytes"
	"slices"

	"github.com/weft-jvm/weft/core"
)

const (
	cardRefShift = core.CardShift - core.RefShift
	cardWords    = 1 << cardRefShift

	cleanCard = 0
	// writtenCard is a card of the immortal space that has been stored into, but holds nothing young. Only
	// such cards and the dirty ones can lead out of that space.
	writtenCard = 2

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
func takeDirtyCards(table []byte, s space, cleaned byte, runs []space) []space {
	cards := table[s.start>>cardRefShift : (s.top+cardWords-1)>>cardRefShift]
	for at := 0; ; {
		clean := bytes.IndexByte(cards[at:], core.DirtyCard)
		if clean < 0 {
			return runs
		}
		at += clean
		first := at
		for ; at < min(len(cards), first+longestCardRun) && cards[at] == core.DirtyCard; at++ {
			cards[at] = cleaned
		}
		runs = append(runs, space{s.start + card(first).start(), s.start + card(at).start()})
	}
}

// visitImmortal visits, once each, the immortal objects that may refer to mortal ones.
func (h *Heap) visitImmortal(visit func(object core.Ref, c *core.Class)) {
	cards, objects, visited := cardsOf(h.Memory, space{top: h.immortal.top}), &h.immortalObjects, core.Null
	for at := card(h.immortal.start >> cardRefShift); ; at++ {
		clean := slices.IndexFunc(cards[at:], func(state byte) bool { return state != cleanCard })
		if clean < 0 {
			return
		}
		at += card(clean)
		in := space{at.start(), (at + 1).start()}
		for r := objects.first(h.Memory, in); r < in.top; r = objects.heads.nextSet(max(r+1, in.start), in.top) {
			if r > visited {
				visit(r, h.ClassOf(r))
				visited = r
			}
		}
	}
}
