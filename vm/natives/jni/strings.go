package jni

import (
	"math"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
)

const stringIndexOutOfBounds core.ExceptionClass = "java/lang/StringIndexOutOfBoundsException"

// onString adapts a function whose first argument is a string.
func onString(run func(request, core.Ref) (core.Slot, error)) body {
	return func(r request) (core.Slot, error) {
		s, err := r.instance(1, r.Loader.Known.String)
		if err != nil {
			return 0, err
		}
		return run(r, s)
	}
}

func newString(r request) (core.Slot, error) {
	if r.int(2) < 0 {
		return 0, core.NegativeArraySizeException.Errorf("%d", r.int(2))
	}
	return refSlot(r.Loader.NewStringOf(r.Thread, core.SliceAt[uint16](r.pointer(1), int(r.int(2)))))
}

func newStringUTF(r request) (core.Slot, error) {
	if r.pointer(1) == 0 {
		return 0, nil
	}
	return refSlot(r.Loader.NewString(r.Thread, r.text(1)))
}

func getStringLength(r request, s core.Ref) (core.Slot, error) {
	return core.Slot(r.Loader.StringLength(s)), nil
}

func getStringUTFLengthAsLong(r request, s core.Ref) (core.Slot, error) {
	return core.Slot(len(r.Loader.NameString(s))), nil
}

func getStringUTFLength(r request, s core.Ref) (core.Slot, error) {
	length, err := getStringUTFLengthAsLong(r, s)
	return min(length, math.MaxInt32-1), err
}

// Both kinds of copy end with a zero, as on HotSpot.

func getStringChars(r request, s core.Ref) (core.Slot, error) {
	length := r.Loader.StringLength(s)
	block, err := allocate(2 * (length + 1))
	if err == nil {
		units := core.SliceAt[uint16](block, length+1)
		r.Loader.CopyString(units[:length], s, 0)
		units[length] = 0
		tell(r.pointer(2), true)
	}
	return core.Slot(block), err
}

func getStringUTFChars(r request, s core.Ref) (core.Slot, error) {
	text := r.Loader.NameString(s)
	block, err := allocate(len(text) + 1)
	if err == nil {
		writeText(block, text)
		tell(r.pointer(2), true)
	}
	return core.Slot(block), err
}

func writeText(to core.Addr, text string) {
	buffer := core.SliceAt[byte](to, len(text)+1)
	buffer[copy(buffer, text)] = 0
}

func (r request) stringRegion(s core.Ref) (start, length int, err error) {
	if start, length = int(r.int(2)), int(r.int(3)); start < 0 || length < 0 || start+length > r.Loader.StringLength(s) {
		return 0, 0, stringIndexOutOfBounds.New()
	}
	return start, length, nil
}

func getStringRegion(r request, s core.Ref) (core.Slot, error) {
	start, length, err := r.stringRegion(s)
	r.Loader.CopyString(core.SliceAt[uint16](r.pointer(4), length), s, start)
	return 0, err
}

func getStringUTFRegion(r request, s core.Ref) (core.Slot, error) {
	start, length, err := r.stringRegion(s)
	if err != nil || r.pointer(4) == 0 {
		return 0, err
	}
	units, text := make([]uint16, length), make([]byte, 0, length)
	r.Loader.CopyString(units, s, start)
	for _, unit := range units {
		text = classfile.AppendUnit(text, unit)
	}
	writeText(r.pointer(4), string(text))
	return 0, nil
}
