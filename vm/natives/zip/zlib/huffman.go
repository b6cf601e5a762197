package zlib

import (
	"math/bits"
	"sync"
)

// entry says what a code means. A table is indexed by the next bits of the stream; a code longer
// than the index goes through a link to a second table.
//
//	31 ....... 16 | 15-12 | 11-8       | 7-0
//	value         | kind  | extra bits | length of the code
//
// The value is a literal, a base to which the extra bits are added, or the start of a second table
// whose index is the extra bits.
type entry uint32

const (
	literal entry = 1 << (12 + iota)
	link
	endOfBlock
	unassigned
)

func newEntry(value, extra int) entry { return entry(value<<16 | extra<<8) }

func (e entry) codeBits() uint  { return uint(e & 63) }
func (e entry) extraBits() uint { return uint(e >> 8 & 15) }
func (e entry) value() int      { return int(e >> 16) }

// plusExtra adds the extra bits, which are the lowest of next, to the value.
func (e entry) plusExtra(next uint64) int { return e.value() + int(next&(1<<e.extraBits()-1)) }

const (
	maxCodeBits = 15

	endSymbol       = 256
	lengthSymbols   = 286
	distanceSymbols = 30
	headerSymbols   = 19

	lengthIndexBits   = 10
	distanceIndexBits = 8
	headerIndexBits   = 7

	// The sizes are powers of two, so that a mask replaces the bounds check. With these index
	// widths no complete code needs more than 1334 and 402 entries.
	lengthTableSize   = 2048
	distanceTableSize = 512
)

// codes decodes one block.
type codes struct {
	lengths   [lengthTableSize]entry
	distances [distanceTableSize]entry
}

func (c *codes) length(next uint64) entry {
	e := c.lengths[next&(1<<lengthIndexBits-1)]
	if e&link != 0 {
		return c.lengths[e.plusExtra(next>>lengthIndexBits)&(lengthTableSize-1)]
	}
	return e
}

func (c *codes) distance(next uint64) entry {
	e := c.distances[next&(1<<distanceIndexBits-1)]
	if e&link != 0 {
		return c.distances[e.plusExtra(next>>distanceIndexBits)&(distanceTableSize-1)]
	}
	return e
}

// alphabet is one of the three kinds of code.
type alphabet uint8

const (
	headerAlphabet alphabet = iota
	lengthAlphabet
	distanceAlphabet
)

func (a alphabet) indexBits() int {
	return [...]int{headerIndexBits, lengthIndexBits, distanceIndexBits}[a]
}

// meaning is the entry of a symbol, less the length of its code (RFC 1951, 3.2.5 and 3.2.7).
func (a alphabet) meaning(symbol int) entry {
	switch a {
	case lengthAlphabet:
		switch n := symbol - endSymbol - 1; {
		case symbol < endSymbol:
			return newEntry(symbol, 0) | literal
		case symbol == endSymbol:
			return endOfBlock
		case n < 8:
			return newEntry(3+n, 0)
		case symbol < lengthSymbols-1:
			return newEntry(3+(4+n&3)<<(n/4-1), n/4-1)
		case symbol == lengthSymbols-1:
			return newEntry(maxMatch, 0)
		}
	case distanceAlphabet:
		switch {
		case symbol < 4:
			return newEntry(1+symbol, 0)
		case symbol < distanceSymbols:
			return newEntry(1+(2+symbol&1)<<(symbol/2-1), symbol/2-1)
		}
	case headerAlphabet:
		if symbol < repeatPrevious {
			return newEntry(symbol, 0) | literal
		}
		return newEntry(symbol, [...]int{2, 3, 7}[symbol-repeatPrevious])
	}
	return unassigned
}

// build fills a table from the length of each symbol's code, and reports whether they form a code.
// As in zlib, the only incomplete ones allowed are no code at all and a single code of one bit.
func (a alphabet) build(table []entry, lengths []uint8) bool {
	var count, next [maxCodeBits + 1]int
	for _, n := range lengths {
		count[n&maxCodeBits]++
	}
	used, free := 0, 1
	for n := 1; n <= maxCodeBits; n++ {
		if free = 2*free - count[n]; free < 0 {
			return false
		}
		next[n] = used
		used += count[n]
	}
	if free > 0 && used > 0 && (used > 1 || count[1] != 1 || a == headerAlphabet) {
		return false
	}
	var sorted [lengthSymbols + 2]uint16
	for symbol, n := range lengths {
		if n != 0 {
			sorted[next[n&maxCodeBits]] = uint16(symbol)
			next[n&maxCodeBits]++
		}
	}

	// The stream holds a code's first bit lowest, so the table doubles for each longer length.
	indexBits, symbols, code := a.indexBits(), sorted[:used], 0
	table[0] = unassigned | 1
	for n := 1; n <= indexBits; n++ {
		copy(table[1<<(n-1):1<<n], table)
		for _, symbol := range symbols[:count[n]] {
			table[reversed(code, n)] = a.meaning(int(symbol)) | entry(n)
			code++
		}
		symbols, code = symbols[count[n]:], code<<1
	}

	var second []entry
	end, prefix := 1<<indexBits, -1
	for n := indexBits + 1; len(symbols) > 0; n++ {
		for ; count[n] > 0; count[n]-- {
			index := reversed(code, n)
			if first := index & (1<<indexBits - 1); first != prefix {
				width := n - indexBits
				for room := 1<<width - count[n]; room > 0; room = 2*room - count[indexBits+width] {
					width++
				}
				prefix, second = first, table[end:end+1<<width]
				table[first] = newEntry(end, width) | link
				end += len(second)
			}
			for i := index >> indexBits; i < len(second); i += 1 << (n - indexBits) {
				second[i] = a.meaning(int(symbols[0])) | entry(n)
			}
			symbols = symbols[1:]
			code++
		}
		code <<= 1
	}
	return true
}

func reversed(code, n int) int { return int(bits.Reverse16(uint16(code)) >> (16 - n)) }

// fixedCodes returns the codes of RFC 1951, 3.2.6.
var fixedCodes = sync.OnceValue(func() *codes {
	var lengths []uint8
	for _, run := range [...]struct{ end, bits int }{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {320, 5}} {
		for len(lengths) < run.end {
			lengths = append(lengths, uint8(run.bits))
		}
	}
	c := new(codes)
	lengthAlphabet.build(c.lengths[:], lengths[:288])
	distanceAlphabet.build(c.distances[:], lengths[288:])
	return c
})
