// Package zlib compresses and expands DEFLATE streams (RFC 1951), raw or wrapped (RFC 1950), in the
// style that java.util.zip needs: the caller pushes input of any size and offers room of any size.
//
// Invariants, checked by the property tests:
//   - No slice is kept after a call returns, because the Java heap moves.
//   - Nothing is written beyond the bytes that a call reports as produced.
//   - An Inflater consumes no byte that follows the end of its stream.
package zlib

// Progress is what one call did.
type Progress struct{ Consumed, Produced int }

const (
	windowSize = 1 << 15

	// The header of a wrapped stream, read as a big-endian number, is a multiple of headerCheck.
	methodDeflate  = 8
	maxWindowCode  = 7
	dictionaryFlag = 0x20
	headerCheck    = 31
)
