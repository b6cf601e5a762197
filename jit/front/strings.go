package front

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/ssa"
)

// The expansions of the methods behind String. A string's array holds bytes or, if it is wide, chars.

// coder is the shift from an index in an array to a number of bytes.
type coder int32

const (
	narrow coder = iota
	wide
)

// charOffset trusts the index, as the methods that it serves do.
func (s site) charOffset(index *ssa.Value) *ssa.Value {
	return s.Binary(ssa.Add, s.Binary(ssa.Shl, s.Widened(index), s.Int(1)), s.Long(core.DataOffset))
}

func (s site) charAt(array, index *ssa.Value) *ssa.Value {
	return s.Access(ssa.Access{Op: ssa.LoadUnsafe, Kind: core.Char, Aux: ssa.InHeap}, array, s.charOffset(index))
}

func (s site) getChar() (*ssa.Value, bool) { return s.charAt(s.args[0], s.args[1]), true }

func (s site) putChar() (*ssa.Value, bool) {
	s.Access(ssa.Access{Op: ssa.StoreUnsafe, Kind: core.Char, Aux: ssa.InHeap}, s.args[0], s.charOffset(s.args[1]), s.args[2])
	return nil, true
}

// units is the number of characters that argument i has room for. It is a char[], or a byte[] with a coder.
func (s site) units(i int, c coder) *ssa.Value {
	length, n := s.length(s.nonNull(s.args[i])), 0
	for parameter := range core.Parameters(s.target.Descriptor.Get().String()) {
		if n == i && parameter == "[C" {
			return length
		}
		n++
	}
	return s.Binary(ssa.Shr, length, s.Int(int32(c)))
}

// checkRange leaves a range that is not within a length to the method's own code.
func (s site) checkRange(length, from, to *ssa.Value) {
	s.guard(ssa.BelowOrEq, to, length, ssa.Speculation)
	s.guard(ssa.BelowOrEq, from, to, ssa.Speculation)
}

// checked is for an expansion that calls checkRange.
func checked(expand func(site) *ssa.Value) expansion {
	return func(s site) (*ssa.Value, bool) {
		if s.hasFailed() {
			return nil, false
		}
		return expand(s), true
	}
}

// commonPrefix is the number of bytes, up to a size, in which two arrays start alike.
func (s site) commonPrefix(size *ssa.Value) *ssa.Value {
	data := s.Long(core.DataOffset)
	return s.Narrowed(s.routine(ssa.Mismatch, core.Long, s.args[0], data, s.args[1], data, s.Widened(size)))
}

// byteAt trusts the index.
func (s site) byteAt(array, index *ssa.Value) *ssa.Value {
	offset := s.Binary(ssa.Add, s.Widened(index), s.Long(core.DataOffset))
	return s.Binary(ssa.And, s.Access(ssa.Access{Op: ssa.LoadUnsafe, Kind: core.Byte, Aux: ssa.InHeap}, array, offset), s.Int(0xff))
}

// bytesEqual needs no subroutine for strings of up to a word. It looks at their first bytes alone before that,
// since a wider load of a byte that has just been stored has to wait for it.
func (s site) bytesEqual() (*ssa.Value, bool) {
	x, y, length := s.args[0], s.args[1], s.units(0, narrow)
	differ := func() *ssa.Value { return s.Int(0) }
	word := func(array *ssa.Value) *ssa.Value {
		return s.Access(ssa.Access{Op: ssa.LoadUnsafe, Kind: core.Long, Aux: ssa.InHeap}, array, s.Long(core.DataOffset))
	}
	sameWord := func() *ssa.Value {
		unused := s.Op(ssa.Neg, core.Int, s.Binary(ssa.Shl, length, s.Int(3))) // modulo 64
		return s.truthOf(ssa.Eq, s.Binary(ssa.Shl, s.Binary(ssa.Xor, word(x), word(y)), unused), s.Long(0))
	}
	short := func() *ssa.Value {
		return s.either(ssa.Eq, s.byteAt(x, s.Int(0)), s.byteAt(y, s.Int(0)), even, sameWord, differ)
	}
	long := func() *ssa.Value { return s.truthOf(ssa.Eq, s.commonPrefix(length), length) }
	return s.either(ssa.Eq, length, s.units(1, narrow), even, func() *ssa.Value {
		return s.either(ssa.Below, s.Binary(ssa.Sub, length, s.Int(1)), s.Int(8), 0.6, short, long)
	}, differ), true
}

func compareStrings(c coder) expansion {
	return func(s site) (*ssa.Value, bool) {
		x, y := s.units(0, c), s.units(1, c)
		shorter := s.Choose(ssa.Lt, x, y, x, y)
		first := s.Binary(ssa.Shr, s.commonPrefix(s.Binary(ssa.Shl, shorter, s.Int(int32(c)))), s.Int(int32(c)))
		unit := func(array *ssa.Value) *ssa.Value {
			if c == wide {
				return s.charAt(array, first)
			}
			return s.byteAt(array, first)
		}
		return s.either(ssa.Lt, first, shorter, 0.8,
			func() *ssa.Value { return s.Binary(ssa.Sub, unit(s.args[0]), unit(s.args[1])) },
			func() *ssa.Value { return s.Binary(ssa.Sub, x, y) }), true
	}
}

func indexOfChar(c coder) expansion {
	return checked(func(s site) *ssa.Value {
		array, char, from, to := s.args[0], s.args[1], s.args[2], s.args[3]
		s.checkRange(s.units(0, c), from, to)
		s.guard(ssa.Below, char, s.Int(256<<(8*c)), ssa.Speculation)
		return s.routine(ssa.FindByte+ssa.Subroutine(c), core.Int, array, from, to, char)
	})
}

// indexOfString serves the methods that take two arrays, and those that also take their counts and a start.
func indexOfString(find ssa.Subroutine, text, pattern coder) expansion {
	return checked(func(s site) *ssa.Value {
		second := len(s.args) / 2
		from, count, patternCount := s.Int(0), s.units(0, text), s.units(second, pattern)
		if len(s.args) > 2 {
			s.checkRange(count, s.args[4], s.args[1])
			s.guard(ssa.BelowOrEq, s.args[3], patternCount, ssa.Speculation)
			from, count, patternCount = s.args[4], s.args[1], s.args[3]
		}
		s.guard(ssa.Ne, patternCount, s.Int(0), ssa.Speculation)
		return s.routine(find, core.Int, s.args[0], from, count, s.args[second], patternCount)
	})
}

// firstNegative is the index of the first negative byte in a range, or -1.
func (s site) firstNegative() *ssa.Value {
	from, to := s.args[1], s.Binary(ssa.Add, s.args[1], s.args[2])
	s.checkRange(s.units(0, narrow), from, to)
	return s.routine(ssa.FindNegative, core.Int, s.args[0], from, to)
}

func (s site) hasNegatives() *ssa.Value { return s.truthOf(ssa.Ge, s.firstNegative(), s.Int(0)) }

func (s site) countPositives() *ssa.Value {
	first := s.firstNegative()
	return s.Choose(ssa.Lt, first, s.Int(0), s.args[2], s.Binary(ssa.Sub, first, s.args[1]))
}

// transcode serves the methods that take a source, a start, a target, a start and a count.
func (s site) transcode(routine ssa.Subroutine, source, target coder, more ...*ssa.Value) *ssa.Value {
	s.checkRange(s.units(0, source), s.args[1], s.Binary(ssa.Add, s.args[1], s.args[4]))
	s.checkRange(s.units(2, target), s.args[3], s.Binary(ssa.Add, s.args[3], s.args[4]))
	return s.routine(routine, core.Int, append(s.args[:5:5], more...)...)
}

func (s site) inflate() *ssa.Value {
	s.transcode(ssa.Widen, narrow, wide)
	return nil
}

// encodeUpTo copies chars to bytes until one is above a limit, and gives their number.
func encodeUpTo(limit int32) expansion {
	return checked(func(s site) *ssa.Value { return s.transcode(ssa.Narrow, wide, narrow, s.Int(limit^0xffff)) })
}

// compress leaves a failure to the method, since what it then gives differs between releases.
func (s site) compress() *ssa.Value {
	copied := s.transcode(ssa.Narrow, wide, narrow, s.Int(0xff00))
	return s.either(ssa.Eq, copied, s.args[4], 0.9, func() *ssa.Value { return copied }, s.callAfterAll)
}

func (s site) getChars() *ssa.Value {
	from, to, start := s.args[1], s.args[2], s.args[4]
	count := s.Binary(ssa.Sub, to, from)
	s.checkRange(s.units(0, wide), from, to)
	s.checkRange(s.units(3, wide), start, s.Binary(ssa.Add, start, count))
	s.copyElements(core.Char, s.args[0], from, s.args[3], start, count)
	return nil
}

func (s site) toBytes() *ssa.Value {
	const longest = 1 << 29
	from, count := s.args[1], s.args[2]
	s.checkRange(s.units(0, wide), from, s.Binary(ssa.Add, from, count))
	s.guard(ssa.Below, count, s.Int(longest), ssa.Speculation)
	bytes := s.newArrayOf(s.machine.Loader.PrimitiveArray(core.Byte), s.Binary(ssa.Shl, count, s.Int(1)))
	s.copyElements(core.Char, s.args[0], from, bytes, s.Int(0), count)
	return bytes
}
