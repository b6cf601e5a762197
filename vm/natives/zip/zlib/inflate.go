package zlib

import (
	"encoding/binary"
	"math/bits"
)

var littleEndian = binary.LittleEndian

// FormatError says what is wrong with a stream, in the words that Java programs know from zlib.
type FormatError string

func (e FormatError) Error() string { return string(e) }

// phase is what an Inflater expects next.
type phase uint8

const (
	atStreamHeader phase = iota
	atDictionaryID
	awaitingDictionary
	atBlockHeader
	atStoredLength
	inStoredBlock
	atCodeCounts
	inHeaderCode
	inCodeLengths
	inCodedBlock
	atChecksum
	finished
	failed
)

// Inflater expands one stream at a time. The zero value must be Reset before use.
//
// It decodes straight into the caller's output, and copies to a window of its own only when a call
// ends in mid-stream. Each step reads a whole item or nothing: if the input ends inside one, its
// bytes wait in the bit buffer for the next call.
type Inflater struct {
	progress
	window  window
	dynamic codes
	lengths [lengthSymbols + distanceSymbols]uint8
}

// progress is the part of an Inflater that Reset clears.
type progress struct {
	phase     phase
	raw       bool
	lastBlock bool
	adler     uint32
	failure   FormatError

	// The low held bits of next are the next bits of the stream. The others are zero between calls.
	next uint64
	held uint

	in, out     []byte
	read, wrote int
	summed      int // how much of out the checksum covers

	codes *codes
	// remaining counts the bytes left of a stored block, or of a match that reaches back by distance.
	remaining, distance int

	lengthCount, distanceCount, headerCount, lengthsRead int
}

// Reset prepares for a new stream; a raw one has no header or checksum.
func (z *Inflater) Reset(raw bool) {
	z.progress = progress{raw: raw, adler: AdlerStart}
	z.window.clear()
	if raw {
		z.phase = atBlockHeader
	}
}

// Raw reports what was passed to Reset.
func (z *Inflater) Raw() bool { return z.raw }

// Finished reports whether the stream has ended.
func (z *Inflater) Finished() bool { return z.phase == finished }

// NeedsDictionary reports whether the stream waits for SetDictionary.
func (z *Inflater) NeedsDictionary() bool { return z.phase == awaitingDictionary }

// Adler is the checksum of the output so far, or of the dictionary that is needed.
func (z *Inflater) Adler() uint32 { return z.adler }

// SetDictionary supplies bytes that matches may refer to. It reports false unless the stream is raw
// or has asked for exactly these.
func (z *Inflater) SetDictionary(dictionary []byte) bool {
	if !z.raw {
		if !z.NeedsDictionary() || Adler(AdlerStart, dictionary) != z.adler {
			return false
		}
		z.phase, z.adler = atBlockHeader, AdlerStart
	}
	z.window.add(dictionary)
	return true
}

// Inflate works until it lacks input, room or a dictionary, or the stream ends.
// The error is a FormatError, and the progress counts even then.
func (z *Inflater) Inflate(out, in []byte) (Progress, error) {
	z.in, z.out, z.read, z.wrote, z.summed = in, out, 0, 0, 0
	stop := proceed
	for stop == proceed {
		stop = z.step()
	}
	if stop != starved {
		z.unread()
	}
	z.sum()
	if z.phase < atChecksum {
		z.window.add(out[:z.wrote])
	}
	z.in, z.out = nil, nil
	if z.phase == failed {
		return Progress{z.read, z.wrote}, z.failure
	}
	return Progress{z.read, z.wrote}, nil
}

// outcome is how a step ended.
type outcome uint8

const (
	proceed outcome = iota
	starved         // every bit held belongs to the next item
	halted
)

func (z *Inflater) step() outcome {
	switch z.phase {
	case atStreamHeader:
		return z.streamHeader()
	case atDictionaryID:
		if !z.need(32) {
			return starved
		}
		z.adler = bits.ReverseBytes32(uint32(z.take(32)))
		return z.enter(awaitingDictionary)
	case atBlockHeader:
		return z.blockHeader()
	case atStoredLength:
		return z.storedLength()
	case inStoredBlock:
		return z.storedBlock()
	case atCodeCounts:
		return z.codeCounts()
	case inHeaderCode:
		return z.headerCode()
	case inCodeLengths:
		return z.codeLengths()
	case inCodedBlock:
		return z.codedBlock()
	case atChecksum:
		return z.checksum()
	default:
		return halted
	}
}

func (z *Inflater) enter(p phase) outcome {
	z.phase = p
	return proceed
}

func (z *Inflater) fail(why FormatError) outcome {
	z.phase, z.failure = failed, why
	return halted
}

// need reports whether n bits, at most 56, can be had.
func (z *Inflater) need(n uint) bool {
	for ; z.held < n && z.read < len(z.in); z.read++ {
		z.next |= uint64(z.in[z.read]) << z.held
		z.held += 8
	}
	return z.held >= n
}

func (z *Inflater) take(n uint) int {
	value := z.next & (1<<n - 1)
	z.next >>= n
	z.held -= n
	return int(value)
}

// unread gives back the whole bytes that this call has read ahead.
func (z *Inflater) unread() {
	n := min(int(z.held/8), z.read)
	z.read -= n
	z.held -= uint(8 * n)
	z.next &= 1<<z.held - 1
}

func (z *Inflater) sum() {
	if !z.raw {
		z.adler = Adler(z.adler, z.out[z.summed:z.wrote])
		z.summed = z.wrote
	}
}

func (z *Inflater) streamHeader() outcome {
	if !z.need(16) {
		return starved
	}
	switch method, flags := z.take(8), z.take(8); {
	case (method<<8|flags)%headerCheck != 0:
		return z.fail("incorrect header check")
	case method&15 != methodDeflate:
		return z.fail("unknown compression method")
	case method>>4 > maxWindowCode:
		return z.fail("invalid window size")
	case flags&dictionaryFlag != 0:
		return z.enter(atDictionaryID)
	default:
		return z.enter(atBlockHeader)
	}
}

func (z *Inflater) blockHeader() outcome {
	if !z.need(3) {
		return starved
	}
	z.lastBlock = z.take(1) == 1
	switch z.take(2) {
	case 0:
		z.take(z.held % 8)
		return z.enter(atStoredLength)
	case 1:
		z.codes = fixedCodes()
		return z.enter(inCodedBlock)
	case 2:
		return z.enter(atCodeCounts)
	default:
		return z.fail("invalid block type")
	}
}

func (z *Inflater) endBlock() outcome {
	if !z.lastBlock {
		return z.enter(atBlockHeader)
	}
	z.take(z.held % 8)
	if z.raw {
		return z.enter(finished)
	}
	return z.enter(atChecksum)
}

func (z *Inflater) checksum() outcome {
	if !z.need(32) {
		return starved
	}
	z.sum()
	if bits.ReverseBytes32(uint32(z.take(32))) != z.adler {
		return z.fail("incorrect data check")
	}
	return z.enter(finished)
}

func (z *Inflater) storedLength() outcome {
	if !z.need(32) {
		return starved
	}
	length := z.take(16)
	if z.take(16) != length^0xffff {
		return z.fail("invalid stored block lengths")
	}
	z.remaining = length
	z.unread()
	return z.enter(inStoredBlock)
}

func (z *Inflater) storedBlock() outcome {
	in := z.in[z.read:]
	n := copy(z.out[z.wrote:], in[:min(len(in), z.remaining)])
	z.read, z.wrote, z.remaining = z.read+n, z.wrote+n, z.remaining-n
	if z.remaining > 0 {
		return halted
	}
	return z.endBlock()
}

func (z *Inflater) codeCounts() outcome {
	if !z.need(14) {
		return starved
	}
	z.lengthCount, z.distanceCount, z.headerCount = 257+z.take(5), 1+z.take(5), 4+z.take(4)
	if z.lengthCount > lengthSymbols || z.distanceCount > distanceSymbols {
		return z.fail("too many length or distance symbols")
	}
	z.lengthsRead = 0
	clear(z.lengths[:headerSymbols])
	return z.enter(inHeaderCode)
}

var headerOrder = [headerSymbols]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// headerCode reads the code in which the lengths of a block's two codes are written.
// Its table borrows the place of the distances.
func (z *Inflater) headerCode() outcome {
	for ; z.lengthsRead < z.headerCount; z.lengthsRead++ {
		if !z.need(3) {
			return starved
		}
		z.lengths[headerOrder[z.lengthsRead]] = uint8(z.take(3))
	}
	if !headerAlphabet.build(z.dynamic.distances[:], z.lengths[:headerSymbols]) {
		return z.fail("invalid code lengths set")
	}
	z.lengthsRead = 0
	return z.enter(inCodeLengths)
}

// The symbols of the header's alphabet that stand for runs.
const (
	repeatPrevious = 16
	repeatManyZero = 18
)

func (z *Inflater) codeLengths() outcome {
	lengths := z.lengths[:z.lengthCount+z.distanceCount]
	for z.lengthsRead < len(lengths) {
		z.need(2 * headerIndexBits)
		e := z.dynamic.distances[z.next&(1<<headerIndexBits-1)]
		if e.codeBits()+e.extraBits() > z.held {
			return starved
		}
		z.take(e.codeBits())
		if e&(literal|unassigned) != 0 {
			lengths[z.lengthsRead] = uint8(e.value())
			z.lengthsRead++
			continue
		}
		end := z.lengthsRead + 3 + z.take(e.extraBits())
		if e.value() == repeatManyZero {
			end += 8
		}
		if end > len(lengths) || e.value() == repeatPrevious && z.lengthsRead == 0 {
			return z.fail("invalid bit length repeat")
		}
		var repeated uint8
		if e.value() == repeatPrevious {
			repeated = lengths[z.lengthsRead-1]
		}
		for ; z.lengthsRead < end; z.lengthsRead++ {
			lengths[z.lengthsRead] = repeated
		}
	}
	z.codes = &z.dynamic
	switch {
	case lengths[endSymbol] == 0:
		return z.fail("invalid code -- missing end-of-block")
	case !lengthAlphabet.build(z.codes.lengths[:], lengths[:z.lengthCount]):
		return z.fail("invalid literal/lengths set")
	case !distanceAlphabet.build(z.codes.distances[:], lengths[z.lengthCount:]):
		return z.fail("invalid distances set")
	default:
		return z.enter(inCodedBlock)
	}
}
