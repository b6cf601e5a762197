package heapreport

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// encode writes an int in four bytes, which is the size of an id in the small dump.
func encode(values ...any) (out []byte) {
	for _, value := range values {
		switch v := value.(type) {
		case int:
			out = binary.BigEndian.AppendUint32(out, uint32(v))
		case uint16:
			out = binary.BigEndian.AppendUint16(out, v)
		case byte:
			out = append(out, v)
		case string:
			out = append(out, v...)
		}
	}
	return out
}

// smallDump has a class Box whose static field holds an array of two boxes, which share a long[2], and a third box
// that nothing holds.
func smallDump() []byte {
	const class, box, array, name, object, long, no = 0x100, 0x200, 0x300, 4, byte(2), byte(11), uint16(0)
	dump := encode("JAVA PROFILE 1.0.2\x00", 4, 0, 0)
	record := func(tag byte, values ...any) {
		body := encode(values...)
		dump = append(dump, encode(tag, 0, len(body), string(body))...)
	}
	for i, text := range []string{"java/lang/Class", "Box", "[LBox;", "held"} {
		record(0x01, i+1, text)
	}
	for i, id := range []int{class, box, array} {
		record(0x02, i+1, id, 0, i+1)
	}
	classDump := func(id int, members ...any) string {
		return string(encode(byte(0x20), id, 0, 0, 0, 0, 0, 0, 0, 0, no, string(encode(members...))))
	}
	record(0x1c, classDump(class, no, no), classDump(array, no, no), classDump(box, uint16(1), name, object, 0x1000, uint16(1), name, object))
	record(0x1c, byte(0x22), 0x1000, 0, 2, array, 0x1018, 0x1028,
		byte(0x21), 0x1018, 0, box, 4, 0x1048, byte(0x21), 0x1028, 0, box, 4, 0x1048, byte(0x21), 0x1038, 0, box, 4, 0,
		byte(0x23), 0x1048, 0, 2, long, 0, 0, 0, 0, byte(0x05), box)
	record(0x2c)
	return dump
}

func compressed(t require.TestingT, parts ...[]byte) []byte {
	var packed bytes.Buffer
	for _, part := range parts {
		w := gzip.NewWriter(&packed)
		_, err := w.Write(part)
		require.NoError(t, err)
		require.NoError(t, w.Close())
	}
	return packed.Bytes()
}

func TestSizesOfASmallDump(t *testing.T) {
	dump := smallDump()
	for _, form := range [][]byte{dump, compressed(t, dump[:50], dump[50:])} {
		r, err := Analyze(bytes.NewReader(form))
		require.NoError(t, err)
		assert.Equal(t, Amount{1, 16}, r.Garbage)
		assert.Equal(t, []Retainer{{
			Class: "Box[]", Instances: 1, Retained: 24 + 2*16 + 32, Holder: "Box.held", Root: "a class that is never unloaded",
			Path:     []Step{{Object: "class Box", Address: "0x200", Retained: 104}, {Via: "held", Object: "Box[]", Address: "0x1000", Retained: 88}},
			Contents: []Class{{"Box", Amount{2, 32}, 0}, {"long[]", Amount{1, 32}, 0}, {"Box[]", Amount{1, 24}, 0}},
		}}, r.Retainers)
		assert.Contains(t, r.Classes, Class{"Box", Amount{2, 32}, 32}, "neither box retains what they share")
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	for _, dump := range [][]byte{smallDump(), compressed(t, smallDump())} {
		for length := 2; length < len(dump); length++ {
			_, err := Analyze(bytes.NewReader(dump[:length]))
			require.ErrorContains(t, err, "the dump is truncated", "%d of %d bytes", length, len(dump))
		}
	}
}

func TestDamageGivesAnErrorOrAReport(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dump := smallDump()
		for range rapid.IntRange(1, 3).Draw(t, "faults") {
			dump[rapid.IntRange(0, len(dump)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		if r, err := Analyze(bytes.NewReader(dump)); err != nil {
			require.Regexp(t, "damaged|truncated|not a heap dump", err.Error())
		} else {
			require.NoError(t, r.WriteHTML(io.Discard))
		}
	})
}

func TestBadFilesCostNoData(t *testing.T) {
	folder := t.TempDir()
	put := func(name string, contents []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), contents, 0o600))
		return filepath.Join(folder, name)
	}
	dump, report := put("thé.hprof", smallDump()), put("report.html", []byte("earlier"))
	wrongSum := compressed(t, smallDump())
	wrongSum[len(wrongSum)-6]++

	assert.ErrorContains(t, Make(dump, dump, io.Discard), "would replace the dump")
	assert.ErrorContains(t, Make(report, folder, io.Discard), "not a regular file")
	assert.ErrorContains(t, Make(report, put("notes", []byte("some text")), io.Discard), "notes: this is not a heap dump")
	assert.ErrorContains(t, Make(report, put("sum.gz", wrongSum), io.Discard), "checksum")
	assert.ErrorContains(t, Make(report, put("zeros", slices.Concat(smallDump()[:31], make([]byte, 99))), io.Discard), "damaged near byte 40")
	assert.ErrorIs(t, Make(filepath.Join(folder, "absent", "r.html"), dump, io.Discard), os.ErrNotExist)
	kept, err := os.ReadFile(report)
	require.NoError(t, err)
	assert.Equal(t, "earlier", string(kept))
}
