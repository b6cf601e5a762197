// Package zip supplies the natives of java.util.zip.
//
// They work in place on the Java heap, a portion at a time, and answer the thread's mailbox in
// between: a huge array delays no collection.
package zip

import (
	"hash/crc32"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/zip/zlib"
)

// Register adds the package's natives.
func Register(r *native.Registry) {
	r.Class("java/util/zip/Inflater", bindInflater)
	r.Class("java/util/zip/Deflater", bindDeflater)
	r.Class("java/util/zip/CRC32", func(c *native.Class) {
		bindChecksum(c, "0", func(sum uint32, data []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, data) })
	})
	r.Class("java/util/zip/CRC32C", bindCastagnoli)
	r.Class("java/util/zip/Adler32", func(c *native.Class) { bindChecksum(c, "", zlib.Adler) })
}

// portion is the most bytes that are read or written between two polls.
const portion = 128 << 10

// buffer is part of a byte[] or of native memory. Java has checked its bounds.
type buffer struct {
	array  core.Handle
	start  core.Addr // within the array, if there is one
	length int
}

func inArray(array core.Handle, offset, length int32) buffer {
	return buffer{array, core.Addr(offset), int(length)}
}

func inMemory(start core.Addr, length int32) buffer { return buffer{start: start, length: int(length)} }

// bytes views the buffer until the next poll.
func (b buffer) bytes(e native.Env) []byte {
	if b.array.IsNull() {
		return core.SliceAt[byte](b.start, b.length)
	}
	return e.Bytes(b.array)[b.start:][:b.length]
}

func (b buffer) portionFrom(e native.Env, offset int) []byte {
	return b.bytes(e)[offset:min(offset+portion, b.length)]
}

// checksum is the step that takes data into a sum.
type checksum func(uint32, []byte) uint32

func (update checksum) over(e native.Env, sum int32, data buffer) (_ int32, err error) {
	for done := 0; done < data.length && err == nil; done += portion {
		if err = native.Touching(func() { sum = int32(update(uint32(sum), data.portionFrom(e, done))) }); err == nil {
			err = e.PollIfAsked()
		}
	}
	return sum, err
}

// bindCastagnoli replaces bytecode, which keeps the sum inverted and gives a range by its end.
func bindCastagnoli(c *native.Class) {
	table := crc32.MakeTable(crc32.Castagnoli)
	update := checksum(func(sum uint32, data []byte) uint32 { return ^crc32.Update(^sum, table, data) })
	native.Func4(c, "updateBytes", func(e native.Env, sum int32, array core.Handle, offset, end int32) (int32, error) {
		return update.over(e, sum, inArray(array, offset, end-offset))
	})
	native.Func4(c, "updateDirectByteBuffer", func(e native.Env, sum int32, start core.Addr, offset, end int32) (int32, error) {
		return update.over(e, sum, inMemory(start+core.Addr(offset), end-offset))
	})
}

func bindChecksum(c *native.Class, suffix string, update checksum) {
	var everyByte [256]byte // a slice made for each call would be allocated
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	native.Func2(c, "update(II)I", func(_ native.Env, sum, b int32) (int32, error) {
		return int32(update(uint32(sum), everyByte[byte(b):][:1])), nil
	})
	native.Func4(c, "updateBytes"+suffix, func(e native.Env, sum int32, array core.Handle, offset, length int32) (int32, error) {
		return update.over(e, sum, inArray(array, offset, length))
	})
	native.Func4(c, "updateByteBuffer"+suffix, func(e native.Env, sum int32, start core.Addr, offset, length int32) (int32, error) {
		return update.over(e, sum, inMemory(start+core.Addr(offset), length))
	})
}

// pump calls step with portions of in and out for as long as only the size of a portion stops it.
// step is told whether it has the last of the input.
func pump(e native.Env, in, out buffer, step func(out, in []byte, last bool) (zlib.Progress, error)) (total zlib.Progress, err error) {
	for {
		lastIn, lastOut := in.length-total.Consumed <= portion, out.length-total.Produced <= portion
		var done zlib.Progress
		if fault := native.Touching(func() {
			done, err = step(out.portionFrom(e, total.Produced), in.portionFrom(e, total.Consumed), lastIn)
		}); fault != nil {
			return total, fault
		}
		total.Consumed += done.Consumed
		total.Produced += done.Produced
		if err != nil || (lastIn || done.Consumed < portion) && (lastOut || done.Produced < portion) {
			return total, err
		}
		if err := e.PollIfAsked(); err != nil {
			return total, err
		}
	}
}

// report packs the result of inflating or deflating.
func report(done zlib.Progress, finished, needsDictionary bool) int64 {
	return int64(done.Consumed) | int64(done.Produced)<<31 | int64(core.BoolSlot(finished)<<62|core.BoolSlot(needsDictionary)<<63)
}

// stream is what an Inflater and a Deflater have in common.
type stream interface {
	Adler() uint32
	SetDictionary([]byte) bool
}

func bindStream[S stream](c *native.Class, get func(handle int64) (S, error), reset func(S)) {
	native.Proc1(c, "reset(J)V", func(_ native.Env, handle int64) error {
		z, err := get(handle)
		if err == nil {
			reset(z)
		}
		return err
	})
	native.Func1(c, "getAdler(J)I", func(_ native.Env, handle int64) (int32, error) {
		z, err := get(handle)
		if err != nil {
			return 0, err
		}
		return int32(z.Adler()), nil
	})
	setDictionary := func(e native.Env, handle int64, dictionary buffer) error {
		z, err := get(handle)
		fits := true
		if err == nil {
			err = native.Touching(func() { fits = z.SetDictionary(dictionary.bytes(e)) })
		}
		if !fits {
			return core.IllegalArgumentException.New()
		}
		return err
	}
	native.Proc4(c, "setDictionary(J[BII)V", func(e native.Env, handle int64, array core.Handle, offset, length int32) error {
		return setDictionary(e, handle, inArray(array, offset, length))
	})
	native.Proc3(c, "setDictionaryBuffer", func(e native.Env, handle int64, start core.Addr, length int32) error {
		return setDictionary(e, handle, inMemory(start, length))
	})
}
