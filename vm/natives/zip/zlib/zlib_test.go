package zlib

import (
	"bytes"
	"compress/flate"
	stdzlib "compress/zlib"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// sample mixes skewed literals, which get long codes, with matches near and far.
func sample(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	data := []byte{}
	for len(data) < size {
		if len(data) == 0 || random.IntN(3) > 0 {
			data = append(data, byte(random.ExpFloat64()*float64(1+seed%40)))
			continue
		}
		distance := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
		for range random.IntN(2 << random.IntN(9)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:size]
}

func drawSample(t *rapid.T) []byte {
	return sample(rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom([]int{0, 1, 30, 700, 9000, 100_000}).Draw(t, "size"))
}

// drawChunker returns a source of sizes, zero included.
func drawChunker(t *rapid.T, label string) func() int {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, label+" seed"), 0))
	limit := rapid.SampledFrom([]int{2, 20, 600, 200_000}).Draw(t, label)
	return func() int { return random.IntN(limit) }
}

func compress(t require.TestingT, data []byte, level int, raw bool) []byte {
	var packed bytes.Buffer
	var w io.WriteCloser
	var err error
	if raw {
		w, err = flate.NewWriter(&packed, level)
	} else {
		w, err = stdzlib.NewWriterLevel(&packed, level)
	}
	require.NoError(t, err)
	_, err = w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.Bytes()
}

func TestInflateInAnyChunks(t *testing.T) {
	var z Inflater
	rapid.Check(t, func(t *rapid.T) {
		data, raw := drawSample(t), rapid.Bool().Draw(t, "raw")
		const trailer = "what follows the stream"
		in := append(compress(t, data, rapid.IntRange(-2, 9).Draw(t, "level"), raw), trailer...)
		input, room := drawChunker(t, "input"), drawChunker(t, "room")
		out, wrote := make([]byte, len(data)+300), 0
		for z.Reset(raw); !z.Finished(); {
			done, err := z.Inflate(out[wrote:min(wrote+room(), len(out))], in[:min(input(), len(in))])
			if err != nil {
				t.Fatal(err)
			}
			in, wrote = in[done.Consumed:], wrote+done.Produced
		}
		require.Equal(t, len(data), wrote)
		require.True(t, bytes.Equal(append(data, make([]byte, 300)...), out))
		require.Equal(t, trailer, string(in))
	})
}

func TestInflateFinishesInExactRoom(t *testing.T) {
	data := sample(5, 5000)
	var z Inflater
	z.Reset(false)
	_, err := z.Inflate(make([]byte, len(data)), compress(t, data, 6, false))
	require.NoError(t, err)
	assert.True(t, z.Finished())
	assert.Equal(t, adler32.Checksum(data), z.Adler())
}

func TestInflateJudgesDamageAsFlateDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packed := compress(t, sample(rapid.Uint64().Draw(t, "seed"), 2000), 6, true)
		for range 30 {
			in := bytes.Clone(packed)
			in[rapid.IntRange(0, len(in)-1).Draw(t, "place")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
			want, wantErr := io.ReadAll(flate.NewReader(bytes.NewReader(in)))
			var z Inflater
			z.Reset(true)
			out := make([]byte, len(want)+maxMatch)
			done, _ := z.Inflate(out, in)
			require.Equal(t, wantErr == nil, z.Finished())
			require.True(t, wantErr != nil || bytes.Equal(want, out[:done.Produced]))
		}
	})
}

func TestInflateNamesTheFault(t *testing.T) {
	for want, in := range map[string]string{
		"incorrect header check":              "\x78\x00",
		"unknown compression method":          "\x79\x18",
		"invalid window size":                 "\x88\x1c",
		"invalid block type":                  "\x78\x01\x07",
		"invalid stored block lengths":        "\x78\x01\x01\x01\x00\x00\x00",
		"too many length or distance symbols": "\x78\x01\xfd\x00\x00",
		"invalid distance too far back":       "\x78\x01\x03\x02\x00",
		"incorrect data check":                "\x78\x01\x03\x00\x00\x00\x00\x02",
	} {
		var z Inflater
		z.Reset(false)
		_, err := z.Inflate(make([]byte, 10), []byte(in))
		assert.EqualError(t, err, want)
	}
}

func TestDeflateInAnyChunks(t *testing.T) {
	var idle Compressors
	rapid.Check(t, func(t *rapid.T) {
		data, raw := drawSample(t), rapid.Bool().Draw(t, "raw")
		levels := rapid.Map(rapid.IntRange(-2, 9), func(n int) Level { return Level(n) })
		z, room := NewDeflater(&idle, levels.Draw(t, "level"), raw), drawChunker(t, "room")
		var dictionary, packed []byte
		if rapid.Bool().Draw(t, "primed") {
			dictionary = append([]byte("warp"), data[:len(data)/2]...)
			require.True(t, z.SetDictionary(dictionary))
		}
		out := make([]byte, 200_001)
		feed := func(in []byte, flush Flush) {
			for full := true; full || len(in) > 0; {
				size := 1 + room()
				done, err := z.Deflate(out[:size], in, flush)
				if err != nil {
					t.Fatal(err)
				}
				in, packed, full = in[done.Consumed:], append(packed, out[:done.Produced]...), done.Produced == size
			}
		}
		expand := func() (plain []byte, err error) {
			r := flate.NewReaderDict(bytes.NewReader(packed), dictionary)
			if !raw {
				r, err = stdzlib.NewReaderDict(bytes.NewReader(packed), dictionary)
				require.NoError(t, err)
			}
			return io.ReadAll(r)
		}

		cut := rapid.IntRange(0, len(data)).Draw(t, "cut")
		flush := rapid.SampledFrom([]Flush{NoFlush, SyncFlush, FullFlush}).Draw(t, "flush")
		if feed(data[:cut], flush); flush != NoFlush {
			plain, _ := expand()
			require.True(t, bytes.Equal(data[:cut], plain))
		}
		require.NoError(t, z.SetLevel(levels.Draw(t, "second level")))
		feed(data[cut:], Finish)
		require.True(t, z.Finished())
		plain, err := expand()
		require.NoError(t, err)
		require.True(t, bytes.Equal(data, plain))
	})
}

func TestDictionaryMustBeTheOneAskedFor(t *testing.T) {
	dictionary, data := sample(1, 500), sample(1, 600)
	deflater := NewDeflater(new(Compressors), 9, false)
	require.True(t, deflater.SetDictionary(dictionary))
	packed, out := make([]byte, 1000), make([]byte, len(data))
	_, err := deflater.Deflate(packed, data, Finish)
	require.NoError(t, err)
	assert.False(t, deflater.SetDictionary(dictionary))

	var z Inflater
	z.Reset(false)
	done, err := z.Inflate(out, packed)
	require.NoError(t, err)
	require.True(t, z.NeedsDictionary())
	assert.Equal(t, adler32.Checksum(dictionary), z.Adler())
	assert.False(t, z.SetDictionary(data))
	require.True(t, z.SetDictionary(dictionary))
	_, err = z.Inflate(out, packed[done.Consumed:])
	require.NoError(t, err)
	assert.Equal(t, data, out)
}

func TestAdlerMatchesLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOf(rapid.Byte()).Draw(t, "data")
		cut := rapid.IntRange(0, len(data)).Draw(t, "cut")
		require.Equal(t, adler32.Checksum(data), Adler(Adler(AdlerStart, data[:cut]), data[cut:]))
	})
	largest := bytes.Repeat([]byte{0xff}, 3<<20)
	assert.Equal(t, adler32.Checksum(largest), Adler(AdlerStart, largest))
}

func BenchmarkInflate(b *testing.B) {
	data := sample(20, 1<<20)
	packed := compress(b, data, 6, true)
	var z Inflater
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		z.Reset(true)
		_, err := z.Inflate(data, packed)
		require.NoError(b, err)
	}
}
