package classfile

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/internal/seeded"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/loader/jimage"
)

func fromJDK(t testing.TB, name string) []byte {
	installed, err := jdk.Find()
	require.NoError(t, err)
	image, err := jimage.Open(installed.Image())
	require.NoError(t, err)
	defer func() { assert.NoError(t, image.Close()) }()
	data, err := image.Read("java.base", name, ".class")
	require.NoError(t, err)
	return slices.Clone(data)
}

// Between them these have every kind of attribute that is checked.
var samples = []string{
	"java/lang/Object", "java/util/Map$Entry", "java/lang/constant/ConstantDesc", "java/util/AbstractMap$1",
	"java/lang/Double", "jdk/internal/misc/ThreadTracker$ThreadRef",
}

func TestTheJDKsClassesPassEveryCheck(t *testing.T) {
	var f File
	for _, name := range samples {
		data := fromJDK(t, name)
		require.NoError(t, f.Parse(data, Options{}), name)
		assert.Equal(t, name, string(f.Name()))
		checked := slices.Concat(f.Fields, f.Methods)
		assert.Zero(t, testing.AllocsPerRun(3, func() { _ = f.Parse(data, Options{Trusted: true}) }), name)
		assert.Equal(t, checked, slices.Concat(f.Fields, f.Methods))
	}
	assert.EqualError(t, f.Parse(fromJDK(t, "module-info"), Options{Name: "m"}),
		"java.lang.NoClassDefFoundError: m is not a class because access_flag ACC_MODULE is set")
}

func TestEveryTruncationIsRefused(t *testing.T) {
	var f File
	data := fromJDK(t, "java/util/Map$Entry")
	for end := range data {
		require.Same(t, errTruncated, f.Parse(data[:end:end], Options{}), end)
	}
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	var f File
	var files [][]byte
	for _, name := range samples {
		files = append(files, fromJDK(t, name))
	}
	seeded.Check(t, 10000, func(t *rapid.T) {
		data := slices.Clone(rapid.SampledFrom(files).Draw(t, "class"))
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			data[rapid.Uint32().Draw(t, "at")*2654435761%uint32(len(data))] = rapid.Byte().Draw(t, "byte")
		}
		if err := f.Parse(data, Options{}); err != nil {
			var thrown *core.Exception
			require.ErrorAs(t, err, &thrown)
			require.Contains(t, []core.ExceptionClass{core.ClassFormatError, core.UnsupportedClassVersionError, core.NoClassDefFoundError}, thrown.Class)
			require.NotContains(t, err.Error(), "%!")
		}
	})
}

func TestVersions(t *testing.T) {
	var f File
	data := fromJDK(t, "java/lang/Object")
	parse := func(major byte, minor, newest uint16) error {
		copy(data[4:], []byte{byte(minor >> 8), byte(minor), 0, major})
		return f.Parse(data, Options{Name: "C", Newest: newest, Preview: newest != 0})
	}
	assert.NoError(t, parse(45, 3, 0))
	assert.NoError(t, parse(69, 0, 0))
	assert.NoError(t, parse(61, previewMinor, 61))
	assert.ErrorContains(t, parse(62, 0, 61), "only recognizes class file versions up to 61.0")
	assert.ErrorContains(t, parse(69, previewMinor, 0), "Preview features are not enabled")
	assert.ErrorContains(t, parse(60, previewMinor, 61), "only recognizes preview features for class file version 61.65535")
	assert.EqualError(t, parse(70, 0, 0), "java.lang.UnsupportedClassVersionError: C has been compiled by a more recent version of the Java Runtime "+
		"(class file version 70.0), this version of the Java Runtime only recognizes class file versions up to 69.0")
}

func TestDescriptorsMatchTheGrammar(t *testing.T) {
	const name, field = `[^.;\[/]+(/[^.;\[/]+)*`, `\[*([BCDFIJSZ]|L[^.;\[/]+(/[^.;\[/]+)*;)`
	isClass, isField := regexp.MustCompile(`^(`+name+`|\[`+field+`)$`), regexp.MustCompile(`^`+field+`$`)
	isMethod := regexp.MustCompile(`^\((` + field + `)*\)(V|` + field + `)$`)
	pieces := rapid.SampledFrom([]string{"(", ")", "[", "L", ";", "/", ".", "I", "J", "V", "a", "La/b;", "()"})
	seeded.Check(t, 10000, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "")
		require.Equal(t, isClass.MatchString(text), ValidClassName(text))
		require.Equal(t, isField.MatchString(text), ValidFieldDescriptor(text))
		for _, method := range []string{text, "(" + text, "(" + text + ")V"} {
			slots, valid := ParameterSlots(method)
			if require.Equal(t, isMethod.MatchString(method), valid, method); valid {
				require.Len(t, core.AppendArgKinds(nil, method), slots)
			}
		}
	})
	assert.True(t, ValidFieldDescriptor(strings.Repeat("[", 255)+"I"))
	assert.False(t, ValidFieldDescriptor(strings.Repeat("[", 256)+"I"))
}

func TestModifiedUTF8(t *testing.T) {
	for unit := range 1 << 16 {
		encoded := AppendUnit(nil, uint16(unit))
		if !validUtf8(encoded, Java8) || !slices.Equal(DecodeText(nil, string(encoded)), []uint16{uint16(unit)}) {
			require.FailNow(t, "no round trip", "%#x", unit)
		}
	}
	for _, bad := range []string{"\x00", "\x80", "\xc3", "\xc1\x81", "\xe0\x80\x80", "𝒳"} {
		assert.False(t, validUtf8([]byte(bad), Java8), "%q", bad)
	}
	assert.Equal(t, []uint16{0xd835, 0xdcb3, 0xfffd}, DecodeText(nil, "𝒳\xff"))
}
