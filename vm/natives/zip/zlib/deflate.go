package zlib

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/flate"
)

// Flush says how much of its input a Deflater must have written out. The values are zlib's.
type Flush int32

// The kinds of flush.
const (
	NoFlush Flush = 0
	// SyncFlush lets a reader expand all the input so far.
	SyncFlush Flush = 2
	// FullFlush also lets a reader start from here.
	FullFlush Flush = 3
	// Finish ends the stream.
	Finish Flush = 4
)

// Level trades time for size, from 0 (store) to 9.
type Level int

// The levels with a special meaning.
const (
	DefaultLevel Level = flate.DefaultCompression
	HuffmanOnly  Level = flate.HuffmanOnly
	BestLevel    Level = flate.BestCompression
)

// Compressors keeps idle compressors, which take up to a megabyte each. The zero value is ready.
type Compressors struct {
	byLevel [BestLevel - HuffmanOnly + 1]sync.Pool
}

func (c *Compressors) pool(level Level) *sync.Pool { return &c.byLevel[level-HuffmanOnly] }

// Deflater compresses one stream at a time. Its bytes are valid, but not those that zlib would write.
type Deflater struct {
	idle  *Compressors
	level Level
	raw   bool

	compressor *flate.Writer // nil until there is input, and again when history is dropped
	dictionary []byte
	pending    bytes.Buffer // output that has found no room yet
	adler      uint32

	started, primed bool
	flushed         Flush // the strongest flush since the last input
}

// NewDeflater returns a Deflater for a valid level; a raw stream has no header or checksum.
func NewDeflater(idle *Compressors, level Level, raw bool) *Deflater {
	return &Deflater{idle: idle, level: level, raw: raw, adler: AdlerStart}
}

// Reset prepares for a new stream at the same level.
func (z *Deflater) Reset() {
	z.release()
	z.pending.Reset()
	z.dictionary, z.adler, z.started, z.primed, z.flushed = nil, AdlerStart, false, false, NoFlush
}

// Adler is the checksum of the input so far or, before that, of the dictionary.
func (z *Deflater) Adler() uint32 { return z.adler }

// HasStarted reports whether [Deflater.Deflate] has been called for this stream.
func (z *Deflater) HasStarted() bool { return z.started }

// Finished reports whether the whole stream has been handed out.
func (z *Deflater) Finished() bool { return z.flushed == Finish && z.pending.Len() == 0 }

// SetDictionary supplies bytes that matches may refer to. It reports false if it is too late: after
// the header of a wrapped stream, or with input of a raw one not yet flushed.
func (z *Deflater) SetDictionary(dictionary []byte) bool {
	if z.started && !z.raw || z.compressor != nil && z.flushed == NoFlush {
		return false
	}
	z.release()
	z.dictionary, z.primed = bytes.Clone(dictionary[max(len(dictionary)-windowSize, 0):]), true
	if !z.raw {
		z.adler = Adler(z.adler, dictionary)
	}
	return true
}

// SetLevel applies to the input from now on.
func (z *Deflater) SetLevel(level Level) error {
	if level == z.level {
		return nil
	}
	var err error
	if z.compressor != nil {
		err = z.flush(FullFlush)
	}
	z.level = level
	return err
}

// Deflate works until it lacks input or room. The flush applies once all of in is consumed.
func (z *Deflater) Deflate(out, in []byte, flush Flush) (Progress, error) {
	// Feeding a portion at a time bounds the pending output.
	const portion = 64 << 10
	if !z.started {
		z.start()
	}
	var done Progress
	for {
		done.Produced += copy(out[done.Produced:], z.pending.Next(len(out)-done.Produced))
		var err error
		switch rest := in[done.Consumed:]; {
		case z.pending.Len() > 0 || z.flushed == Finish:
			return done, nil
		case len(rest) > 0:
			rest = rest[:min(len(rest), portion)]
			done.Consumed += len(rest)
			err = z.write(rest)
		case flush > z.flushed:
			err = z.flush(flush)
		default:
			return done, nil
		}
		if err != nil {
			return done, err
		}
	}
}

func (z *Deflater) start() {
	z.started = true
	if z.raw {
		return
	}
	header := uint16(maxWindowCode<<12 | methodDeflate<<8)
	switch {
	case z.level > 6:
		header |= 3 << 6
	case z.level == 6 || z.level == DefaultLevel:
		header |= 2 << 6
	case z.level > 1:
		header |= 1 << 6
	}
	if z.primed {
		header |= dictionaryFlag
	}
	z.pending.Write(binary.BigEndian.AppendUint16(nil, header+headerCheck-header%headerCheck))
	if z.primed {
		z.writeAdler()
		z.adler = AdlerStart
	}
}

func (z *Deflater) writeAdler() { z.pending.Write(binary.BigEndian.AppendUint32(nil, z.adler)) }

func (z *Deflater) write(in []byte) error {
	if err := z.acquire(); err != nil {
		return err
	}
	if !z.raw {
		z.adler = Adler(z.adler, in)
	}
	z.flushed = NoFlush
	_, err := z.compressor.Write(in)
	return err
}

func (z *Deflater) flush(flush Flush) error {
	err := z.acquire()
	switch {
	case err != nil:
	case flush == Finish:
		if err = z.compressor.Close(); !z.raw {
			z.writeAdler()
		}
	default:
		err = z.compressor.Flush()
	}
	if z.flushed = flush; flush != SyncFlush {
		z.release()
	}
	return err
}

func (z *Deflater) acquire() (err error) {
	if z.compressor != nil {
		return nil
	}
	if idle, ok := z.idle.pool(z.level).Get().(*flate.Writer); ok {
		z.compressor = idle
		idle.ResetDict(&z.pending, z.dictionary)
	} else {
		z.compressor, err = flate.NewWriterDict(&z.pending, int(z.level), z.dictionary)
	}
	z.dictionary = nil
	return err
}

func (z *Deflater) release() {
	if z.compressor != nil {
		z.idle.pool(z.level).Put(z.compressor)
		z.compressor = nil
	}
}
