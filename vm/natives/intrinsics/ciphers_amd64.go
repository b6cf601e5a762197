package intrinsics

import (
	"crypto/subtle"
	"encoding/binary"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
)

// Go's own AES takes a key, and the JDK keeps only the round keys, so these use the processor's rounds directly.

const (
	ciphers      = "com/sun/crypto/provider/"
	aesClass     = ciphers + "AESCrypt"
	counterClass = ciphers + "CounterMode"
	aesBlockSize = 16
)

// encryptBlocks and decryptBlocks work on whole blocks, with the round keys as the JDK lays them out for each.
//
//go:noescape
func encryptBlocks(keys []int32, to, from []byte)

//go:noescape
func decryptBlocks(keys []int32, to, from []byte)

// carrylessProduct multiplies two polynomials of 128 bits. Words come with the most significant first.
func carrylessProduct(x1, x0, y1, y0 uint64) (z3, z2, z1, z0 uint64)

func registerCiphers(r *native.Registry) {
	if !cpu.X86.HasAES || !cpu.X86.HasPCLMULQDQ || !cpu.X86.HasSSE41 {
		return
	}
	r.Class(aesClass, func(c *native.Class) {
		keys := native.FieldOf[core.Ref](aesClass, "K")
		for method, crypt := range map[string]func([]int32, []byte, []byte){"implEncryptBlock": encryptBlocks, "implDecryptBlock": decryptBlocks} {
			native.Proc5(c, method, func(e native.Env, this, from core.Handle, fromOffset int32, to core.Handle, toOffset int32) error {
				crypt(heap.Elements[int32](e.Heap, keys.Get(e, this)), e.Bytes(to)[toOffset:][:aesBlockSize], e.Bytes(from)[fromOffset:][:aesBlockSize])
				return nil
			})
		}
	})
	r.Class(counterClass, bindCounterMode)
	r.Class(ciphers+"GHASH", func(c *native.Class) {
		native.Proc5(c, "processBlocks", func(e native.Env, data core.Handle, offset, blocks int32, state, key core.Handle) (err error) {
			for at, end := int(offset), int(offset)+int(blocks)*aesBlockSize; at < end && err == nil; at += portion {
				ghash(heap.Elements[int64](e.Heap, state.Ref()), heap.Elements[int64](e.Heap, key.Ref()), e.Bytes(data)[at:min(at+portion, end)])
				err = e.PollIfAsked()
			}
			return err
		})
	})
}

// ghash works on bits in reverse order, in which a product comes out one place short and is reduced from below.
func ghash(state, key []int64, blocks []byte) {
	high, low := uint64(state[0]), uint64(state[1])
	for block := range slices.Chunk(blocks, aesBlockSize) {
		z3, z2, z1, z0 := carrylessProduct(high^binary.BigEndian.Uint64(block), low^binary.BigEndian.Uint64(block[8:]), uint64(key[0]), uint64(key[1]))
		z3, z2, z1, z0 = z3<<1|z2>>63, z2<<1|z1>>63, z1<<1|z0>>63, z0<<1
		z1 ^= z0<<63 ^ z0<<62 ^ z0<<57
		low = z2 ^ z0 ^ z0>>1 ^ z0>>2 ^ z0>>7 ^ z1<<63 ^ z1<<62 ^ z1<<57
		high = z3 ^ z1 ^ z1>>1 ^ z1>>2 ^ z1>>7
	}
	state[0], state[1] = int64(high), int64(low)
}

func increment(counter []byte) {
	for i := range slices.Backward(counter) {
		if counter[i]++; counter[i] != 0 {
			return
		}
	}
}

// cryptCounted encrypts whole blocks, a batch at a time.
func cryptCounted(keys []int32, counter, to, from []byte) {
	var batch [32 * aesBlockSize]byte
	for part := range slices.Chunk(from, len(batch)) {
		stream := batch[:len(part)]
		for block := range slices.Chunk(stream, aesBlockSize) {
			*(*[aesBlockSize]byte)(block) = [aesBlockSize]byte(counter)
			increment(counter)
		}
		encryptBlocks(keys, stream, stream)
		to = to[copy(to, stream[:subtle.XORBytes(stream, stream, part)]):] // to and from may overlap in any way
	}
}

func bindCounterMode(c *native.Class) {
	cipher, keys := native.FieldOf[core.Handle](ciphers+"FeedbackCipher", "embeddedCipher"), native.FieldOf[core.Ref](aesClass, "K")
	counterField, streamField := native.FieldOf[core.Handle](counterClass, "counter"), native.FieldOf[core.Handle](counterClass, "encryptedCounter")
	usedField, encryptBlock := native.FieldOf[int32](counterClass, "used"), native.MethodOf(ciphers+"SymmetricCipher", "encryptBlock", "([BI[BI)V")
	native.Func6(c, "implCrypt", func(e native.Env, this, from core.Handle, fromOffset, length int32, to core.Handle, toOffset int32) (_ int32, err error) {
		embedded, counter, stream := cipher.Get(e, this), counterField.Get(e, this), streamField.Get(e, this)
		isAES, used := e.ClassOf(embedded).Name.Get().String() == aesClass, usedField.Get(e, this)
		for done := int32(0); done < length && err == nil; {
			switch whole := min(length-done, portion) &^ (aesBlockSize - 1); {
			case int(used) < e.Length(stream):
				e.Bytes(to)[toOffset+done] = e.Bytes(from)[fromOffset+done] ^ e.Bytes(stream)[used]
				used, done = used+1, done+1
			case isAES && whole > 0:
				cryptCounted(heap.Elements[int32](e.Heap, keys.Get(e, embedded)), e.Bytes(counter), e.Bytes(to)[toOffset+done:], e.Bytes(from)[fromOffset+done:][:whole])
				done, err = done+whole, e.PollIfAsked()
			default:
				_, err = encryptBlock.Call(e, native.Arg(embedded), native.Arg(counter), native.Arg(int32(0)), native.Arg(stream), native.Arg(int32(0)))
				increment(e.Bytes(counter))
				used = 0
			}
		}
		usedField.Set(e, this, used)
		return length, err
	})
}
