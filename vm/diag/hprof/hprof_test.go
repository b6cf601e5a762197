package hprof_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/vm"
)

type input []byte

func (in *input) take(n uint64) (taken input) {
	taken, *in = (*in)[:n], (*in)[n:]
	return taken
}

func (in *input) number(size uint64) (n uint64) {
	for _, b := range in.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

const objectType = 2

var sizes = map[uint64]uint64{objectType: 8, 4: 1, 5: 2, 6: 4, 7: 8, 8: 1, 9: 2, 10: 4, 11: 8}

type field struct {
	name string
	kind uint64
}

type object struct {
	class, super uint64
	fields       []field // of a class's instances
	values       map[string]uint64
	data         input
}

// dump is read with no help from the writer.
type dump struct {
	names     map[uint64]string
	classes   map[string]uint64
	objects   map[uint64]*object
	roots     map[uint64][]uint64 // by tag
	frames    map[string]uint64   // the line, by the method
	mentioned []uint64
}

func (d *dump) value(in *input, kind uint64) uint64 {
	value := in.number(sizes[kind])
	if kind == objectType && value != 0 {
		d.mentioned = append(d.mentioned, value)
	}
	return value
}

func read(t *testing.T, in input) *dump {
	d := &dump{map[uint64]string{}, map[string]uint64{}, map[uint64]*object{}, map[uint64][]uint64{}, map[string]uint64{}, nil}
	require.Equal(t, "JAVA PROFILE 1.0.2\x00\x00\x00\x00\x08", string(in.take(23)))
	in.take(8)
	var tag uint64
	for len(in) > 0 {
		tag = in.number(1)
		in.take(4)
		switch body := in.take(in.number(4)); tag {
		case 0x01:
			id := body.number(8)
			d.names[id] = string(body)
		case 0x02:
			_, id, _ := body.take(4), d.value(&body, objectType), body.take(4)
			d.classes[d.names[body.number(8)]] = id
		case 0x04:
			_, method, _, file, _ := body.take(8), d.names[body.number(8)], body.take(8), d.names[body.number(8)], body.take(4)
			d.frames[file+" "+method] = body.number(4)
		case 0x1c:
			for len(body) > 0 {
				d.readEntry(t, &body)
			}
		}
	}
	require.EqualValues(t, 0x2c, tag)
	for _, o := range d.objects {
		for class := o.class; class != 0; class = d.objects[class].super {
			for _, f := range d.objects[class].fields {
				o.values[f.name] = d.value(&o.data, f.kind)
			}
		}
		require.True(t, o.class == 0 || len(o.data) == 0)
	}
	return d
}

func (d *dump) readEntry(t *testing.T, in *input) {
	tag, id := in.number(1), d.value(in, objectType)
	if rest, isRoot := map[uint64]uint64{1: 8, 3: 8, 4: 4, 5: 0, 7: 0, 8: 8}[tag]; isRoot {
		d.roots[tag] = append(d.roots[tag], id)
		in.take(rest)
		return
	}
	o := &object{values: map[string]uint64{}}
	require.Nil(t, d.objects[id])
	d.objects[id] = o
	in.take(4)
	switch tag {
	case 0x20:
		o.super = d.value(in, objectType)
		for range 5 {
			d.value(in, objectType)
		}
		in.take(4 + 2)
		for range in.number(2) {
			name := d.names[in.number(8)]
			o.values[name] = d.value(in, in.number(1))
		}
		for range in.number(2) {
			o.fields = append(o.fields, field{d.names[in.number(8)], in.number(1)})
		}
	case 0x21:
		o.class, o.data = d.value(in, objectType), in.take(in.number(4))
	default:
		length, kind := in.number(4), uint64(objectType)
		if tag == 0x22 {
			d.value(in, objectType)
		} else {
			kind = in.number(1)
		}
		o.values["length"] = length
		for range length {
			o.values["last"] = d.value(in, kind)
		}
	}
}

func dumpSample(t *testing.T) *dump {
	folder := t.TempDir()
	path := filepath.Join(folder, "dump.gz")
	require.NoError(t, javatest.Compile(folder, "testdata/Sample.java"))
	options, err := flags.Parse([]string{
		"-Xmx32m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpGzipLevel=1", "-XX:HeapDumpPath=" + path, "-cp", folder, "Sample",
	}, func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	output, err := os.Create(filepath.Join(folder, "output"))
	require.NoError(t, err)
	machine, err := vm.New(vm.Config{Options: options, Stdout: output})
	require.NoError(t, err)
	status, err := machine.Run()
	require.NoError(t, err)
	require.Zero(t, status)
	require.NoError(t, machine.Close())
	require.NoError(t, output.Close())

	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	unpacked, err := gzip.NewReader(file)
	require.NoError(t, err)
	data, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	return read(t, data)
}

func TestDumpIsClosedAndHoldsTheProgramsValues(t *testing.T) {
	d := dumpSample(t)
	for _, id := range d.mentioned {
		require.NotNil(t, d.objects[id], "%#x is mentioned but not defined", id)
	}

	statics := d.objects[d.classes["Sample"]].values
	assert.Equal(t, map[string]uint64{"length": 300_000, "last": 77}, d.objects[statics["largeArray"]].values)
	assert.NotZero(t, d.objects[statics["manyReferences"]].values["last"])
	assert.NotZero(t, statics["<classLoader>"])

	var onTheStack []map[string]uint64
	for _, id := range d.roots[3] {
		if d.objects[id].class == d.classes["Sample$Derived"] {
			onTheStack = append(onTheStack, d.objects[id].values)
		}
	}
	assert.Equal(t, []map[string]uint64{{
		"s": 0xfffe, "c": 'é', "z": 1, "b": 0xff, "i": 0x01020304, "j": 0x0102030405060708,
		"f": 0x3f800000, "d": 0x3ff0000000000000, "large": statics["largeArray"],
	}}, onTheStack)
	assert.EqualValues(t, 23, d.frames["Sample.java main"])
	assert.Contains(t, d.roots[5], d.classes["Sample"])
	assert.NotEmpty(t, d.roots[8])
}
