package jimage

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/internal/seeded"
	"github.com/weft-jvm/weft/loader/jdk"
)

func TestInstalledImage(t *testing.T) {
	installed, err := jdk.Find()
	require.NoError(t, err)
	image, err := Open(installed.Image())
	require.NoError(t, err)
	defer func() { assert.NoError(t, image.Close()) }()

	object, err := image.Read("java.base", "java/lang/Object", ".class")
	require.NoError(t, err)
	assert.Equal(t, []byte{0xca, 0xfe, 0xba, 0xbe}, object[:4])
	assert.Contains(t, string(object), "Object.java")
	seeded.Check(t, 300, func(t *rapid.T) {
		_, err := image.Read("java.base", "absent/"+rapid.String().Draw(t, "name"), ".class")
		require.ErrorIs(t, err, ErrNotFound)
	})
}

func TestOpenNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "modules")
	for content, want := range map[string]string{"": "truncated", string(make([]byte, 100)): "not a JDK image", string(tinyImage(nil, 0)[:40]): "truncated"} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		_, err := Open(path)
		assert.ErrorContains(t, err, path)
		assert.ErrorContains(t, err, want)
	}
}

const tinyStrings = "\x00m\x00p\x00C\x00class\x00zip\x00compact-cp\x00(L;)L;\x00"

func at(s string) byte { return byte(1 + bytes.Index([]byte(tinyStrings), []byte("\x00"+s+"\x00"))) }

func words(values ...uint32) (encoded []byte) {
	for _, v := range values {
		encoded = binary.NativeEndian.AppendUint32(encoded, v)
	}
	return encoded
}

// tinyImage holds /m/p/C.class. If size is not zero the content is compressed.
func tinyImage(content []byte, size int) []byte {
	location := []byte{attrModule << 3, at("m"), attrParent << 3, at("p"), attrBase << 3, at("C"), attrExtension << 3, at("class")}
	if size == 0 {
		location = append(location, attrSize<<3, byte(len(content)), attrEnd)
	} else {
		location = append(location, attrSize<<3, byte(size), attrPackedSize<<3, byte(len(content)), attrEnd)
	}
	index := words(magic, majorVersion<<16, 0, 1, 1, uint32(len(location)), uint32(len(tinyStrings)), ^uint32(0), 0)
	return slices.Concat(index, location, []byte(tinyStrings), content)
}

func layer(method string, packed []byte, size int) []byte {
	header := binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(words(layerMagic), uint64(len(packed))), uint64(size))
	return slices.Concat(header, words(uint32(at(method)), 0), []byte{1}, packed)
}

// samples returns a class file, and images that hold it plain, with shared strings, and zipped as well.
func samples(t testing.TB) (class []byte, images [][]byte) {
	const header, long, short = "\xca\xfe\xba\xbe\x00\x00\x00\x3d\x00\x06", "\x05longlong", 0x80 | 1<<5
	class = []byte(header + "\x01\x00\x01x" + long + "\x01\x00\x01m" + "\x01\x00\x0a(Lp/C;)LC;" + "rest")
	shared := layer("compact-cp", slices.Concat([]byte(header+"\x01\x00\x01x"+long), []byte{
		tagSharedString, 0, 0, 0, at("m"),
		tagSharedDescriptor, 0x80 | 2<<5, at("(L;)L;"), short | 4, short | at("p"), short | at("C"), short, short | at("C"),
	}, []byte("rest")), len(class))
	var zipped bytes.Buffer
	stream := zlib.NewWriter(&zipped)
	_, err := stream.Write(shared)
	require.NoError(t, err)
	require.NoError(t, stream.Close())
	return class, [][]byte{tinyImage(class, 0), tinyImage(shared, len(class)), tinyImage(layer("zip", zipped.Bytes(), len(shared)), len(class))}
}

func TestCompressedResources(t *testing.T) {
	class, images := samples(t)
	for _, data := range images {
		image, err := Parse(data)
		require.NoError(t, err)
		content, err := image.Read("m", "p/C", ".class")
		require.NoError(t, err)
		assert.Equal(t, class, content)
		_, err = image.Read("m", "p/D", ".class")
		assert.ErrorIs(t, err, ErrNotFound)
	}
}

func TestDamagedImagesNeverPanic(t *testing.T) {
	_, images := samples(t)
	read := func(data []byte) error {
		image, err := Parse(data)
		if err == nil {
			_, err = image.Read("m", "p/C", ".class")
		}
		return err
	}
	for _, data := range images {
		for end := range data {
			require.Error(t, read(data[:end:end]))
		}
	}
	seeded.Check(t, 5000, func(t *rapid.T) {
		data := slices.Clone(rapid.SampledFrom(images).Draw(t, "image"))
		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		require.NotPanics(t, func() { _ = read(data) })
	})
}

func FuzzImage(fuzz *testing.F) {
	_, images := samples(fuzz)
	for _, image := range images {
		fuzz.Add(image)
	}
	fuzz.Fuzz(func(t *testing.T, data []byte) {
		image, err := Parse(data)
		if err != nil {
			return
		}
		if _, err := image.Read("m", "p/C", ".class"); err == nil {
			require.Contains(t, slices.Collect(image.Names()), "/m/p/C.class")
		}
	})
}
