package classfile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

type attribute struct {
	name    string
	content []uint16
}

// withAttributes makes a class C whose one method has two locals, one instruction, and the given attributes
// on its code and on itself.
func withAttributes(onCode, onMethod []attribute) []byte {
	texts := []string{"C", objectName, "m", "()V", "I", "J", "Code", "LocalVariableTable", "LocalVariableTypeTable", "StackMapTable", "AnnotationDefault"}
	u2s := func(values ...uint16) []byte {
		encoded, _ := binary.Append(nil, binary.BigEndian, values)
		return encoded
	}
	wrap := func(name string, content []byte) []byte {
		return append(u2s(uint16(1+slices.Index(texts, name)), 0, uint16(len(content))), content...)
	}
	table := func(first []byte, attributes []attribute) []byte {
		encoded := append(u2s(uint16(len(attributes)+min(1, len(first)))), first...)
		for _, a := range attributes {
			encoded = append(encoded, wrap(a.name, u2s(a.content...))...)
		}
		return encoded
	}
	this := uint16(len(texts) + 1)
	file := u2s(0xcafe, 0xbabe, 0, Java8, this+2)
	for _, text := range texts {
		file = slices.Concat(file, []byte{1}, u2s(uint16(len(text))), []byte(text))
	}
	code := wrap("Code", slices.Concat(u2s(0, 2, 0, 1), []byte{0xb1}, u2s(0), table(nil, onCode)))
	return slices.Concat(file, []byte{7, 0, 1, 7, 0, 2}, u2s(0x21, this, this+1, 0, 0, 1, 8, 3, 4), table(code, onMethod), u2s(0))
}

func TestOldFilesNeedIdentifiers(t *testing.T) {
	var f File
	file := bytes.Replace(withAttributes(nil, nil), []byte("\x00\x01m"), []byte("\x00\x01-"), 1)
	assert.NoError(t, f.Parse(file, Options{}))
	file[7] = Java5 - 1
	assert.ErrorContains(t, f.Parse(file, Options{}), `Illegal method name "-"`)
	assert.NoError(t, f.Parse(file, Options{Lenient: true}))
}

func TestTablesOfLocalsAndRepeatedAttributes(t *testing.T) {
	const m, anInt, aLong = 3, 5, 6
	plain := func(entry ...uint16) attribute { return attribute{"LocalVariableTable", append([]uint16{1}, entry...)} }
	generic := func(entry ...uint16) attribute {
		return attribute{"LocalVariableTypeTable", append([]uint16{1}, entry...)}
	}
	first, maps, value := plain(0, 1, m, anInt, 0), attribute{"StackMapTable", []uint16{0}}, attribute{name: "AnnotationDefault"}
	var f File
	good := withAttributes([]attribute{generic(0, 1, m, m, 0), first, plain(0, 1, m, anInt, 1), maps}, []attribute{value})
	assert.NoError(t, f.Parse(good, Options{}))
	for complaint, onCode := range map[string][]attribute{
		"Invalid index 1 in LocalVariableTable":                           {plain(0, 1, m, aLong, 1)},
		"Invalid length 2 in LocalVariableTypeTable":                      {generic(0, 2, m, anInt, 0)},
		"LocalVariableTable has wrong length":                             {plain(0, 1, m, anInt)},
		"Duplicated LocalVariableTable attribute entry 'm'":               {first, first},
		"LVTT entry for 'm' in class file C does not match any LVT entry": {first, generic(0, 1, m, anInt, 1)},
		"Multiple StackMapTable attributes":                               {maps, maps},
	} {
		assert.ErrorContains(t, f.Parse(withAttributes(onCode, nil), Options{}), complaint)
	}
	assert.ErrorContains(t, f.Parse(withAttributes(nil, []attribute{value, value}), Options{}), "Multiple AnnotationDefault attributes")

	// The name is found wrong before the damage that follows it.
	assert.EqualError(t, f.Parse(bytes.TrimRight(good, "\x00"), Options{Name: "D", MustMatch: true}), "java.lang.NoClassDefFoundError: D (wrong name: C)")
}
