package intrinsics

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding"
	"encoding/binary"
	"hash"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
)

const providers = "sun/security/provider/"

// resumable is one of Go's hashes. Its saved form is a tag, the words of its state in big-endian order, a
// block's buffer and a length (TestDigestsResume).
type resumable struct {
	hash.Hash
	saved []byte
}

const tagSize = 4

// compressor runs the compression function of one of the JDK's digests. Those with other first states share it.
type compressor struct {
	state  *native.Field[core.Ref]
	hashes sync.Pool
}

func newCompressor(class string, newHash func() hash.Hash) *compressor {
	c := &compressor{state: native.FieldOf[core.Ref](class, "state")}
	c.hashes.New = func() any {
		h := newHash()
		saved, _ := h.(encoding.BinaryAppender).AppendBinary(nil) // these never fail
		return &resumable{h, saved}
	}
	return c
}

// compress takes whole blocks into a state, of which either words or longWords is empty.
func (h *resumable) compress(words []int32, longWords []int64, blocks []byte) {
	state := h.saved[:tagSize]
	for _, word := range words {
		state = binary.BigEndian.AppendUint32(state, uint32(word))
	}
	for _, word := range longWords {
		state = binary.BigEndian.AppendUint64(state, uint64(word))
	}
	_ = h.Hash.(encoding.BinaryUnmarshaler).UnmarshalBinary(h.saved)
	_, _ = h.Write(blocks)
	_, _ = h.Hash.(encoding.BinaryAppender).AppendBinary(h.saved[:0])
	for i := range words {
		words[i] = int32(binary.BigEndian.Uint32(h.saved[tagSize+4*i:]))
	}
	for i := range longWords {
		longWords[i] = int64(binary.BigEndian.Uint64(h.saved[tagSize+8*i:]))
	}
}

// compress takes in the blocks of an array that start from one offset up to another, and returns the next offset.
func (c *compressor) compress(e native.Env, digest, data core.Handle, from, last int32) (next int32, err error) {
	h := c.hashes.Get().(*resumable)
	defer c.hashes.Put(h)
	size := int32(h.BlockSize())
	for next = from; next <= last && err == nil; err = e.PollIfAsked() {
		blocks := e.Bytes(data)[next:][:min(last-next, portion)/size*size+size]
		if state := c.state.Get(e, digest); e.Arena.ClassOf(state).Element == core.Long {
			h.compress(nil, heap.Elements[int64](e.Heap, state), blocks)
		} else {
			h.compress(heap.Elements[int32](e.Heap, state), nil, blocks)
		}
		next += int32(len(blocks))
	}
	return next, err
}

func registerDigests(r *native.Registry) {
	compressors := sync.OnceValue(func() map[string]*compressor {
		all := map[string]*compressor{}
		for name, newHash := range map[string]func() hash.Hash{"MD5": md5.New, "SHA": sha1.New, "SHA2": sha256.New, "SHA5": sha512.New} {
			all[providers+name] = newCompressor(providers+name, newHash)
		}
		return all
	})
	for _, class := range [...]string{providers + "MD5", providers + "SHA", providers + "SHA2", providers + "SHA5"} {
		r.Class(class, func(c *native.Class) {
			own := compressors()[class]
			native.Proc3(c, "implCompress0", func(e native.Env, this, data core.Handle, offset int32) error {
				_, err := own.compress(e, this, data, offset, offset)
				return err
			})
		})
	}
	const base = providers + "DigestBase"
	r.Class(base, func(c *native.Class) {
		blockSize, compressOne := native.FieldOf[int32](base, "blockSize"), native.MethodOf(base, "implCompress", "([BI)V")
		native.Func4(c, "implCompressMultiBlock0", func(e native.Env, this, data core.Handle, next, last int32) (_ int32, err error) {
			for class := e.ClassOf(this); class != nil; class = class.Super.Get() {
				if known := compressors()[class.Name.Get().String()]; known != nil {
					return known.compress(e, this, data, next, last)
				}
			}
			for ; next <= last && err == nil; next += blockSize.Get(e, this) {
				_, err = compressOne.Call(e, native.Arg(this), native.Arg(data), native.Arg(next))
			}
			return next, err
		})
	})
}
