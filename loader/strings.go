package loader

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/threads"
)

// The coders of java.lang.String, each of which is also the shift from characters to bytes. A string that
// fits Latin-1 must use it.
const (
	latin1 = 0
	wide   = 1
)

// NewString makes a java.lang.String from modified or standard UTF-8.
func (l *Loader) NewString(t *threads.Thread, s string) (core.Ref, error) {
	if !isASCII(s) {
		return l.NewStringOf(t, classfile.DecodeText(make([]uint16, 0, len(s)), s))
	}
	object, err := l.allocateString(t, len(s), latin1)
	if err == nil {
		copy(l.stringBytes(object), s)
	}
	return object, err
}

// NewStringOf makes a java.lang.String from UTF-16, which must lie outside the Java heap.
func (l *Loader) NewStringOf(t *threads.Thread, units []uint16) (core.Ref, error) {
	coder := latin1
	if slices.ContainsFunc(units, func(unit uint16) bool { return unit > 0xff }) {
		coder = wide
	}
	object, err := l.allocateString(t, len(units), coder)
	if err != nil {
		return core.Null, err
	}
	if coder == wide {
		copy(l.stringUnits(object), units)
		return object, nil
	}
	for i, narrow := 0, l.stringBytes(object); i < len(units); i++ {
		narrow[i] = byte(units[i])
	}
	return object, nil
}

func (l *Loader) allocateString(t *threads.Thread, length, coder int) (core.Ref, error) {
	defer t.ReleaseHandles(t.HandleMark())
	fresh, err := l.heap.NewArray(t, l.PrimitiveArray(core.Byte), int32(length<<coder))
	if err != nil {
		return core.Null, err
	}
	value := t.NewHandle(fresh)
	object, err := l.heap.NewObject(t, l.Known.String)
	if err == nil {
		l.setRefField(object, l.Offsets.stringValue, value.Ref())
		l.heap.Store(object, int64(l.Offsets.stringCoder), core.Byte, core.Slot(coder))
	}
	return object, err
}

func isASCII[T text](s T) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func (l *Loader) isWide(s core.Ref) bool {
	return l.heap.Load(s, int64(l.Offsets.stringCoder), core.Byte) == wide
}

func (l *Loader) stringBytes(s core.Ref) []byte {
	value := l.refField(s, l.Offsets.stringValue)
	return core.SliceAt[byte](l.arena.Object(value)+core.DataOffset, int(l.arena.Length(value)))
}

// stringUnits views the characters of a wide string, and copies those of any other.
func (l *Loader) stringUnits(s core.Ref) []uint16 {
	if value := l.refField(s, l.Offsets.stringValue); l.isWide(s) {
		return core.SliceAt[uint16](l.arena.Object(value)+core.DataOffset, int(l.arena.Length(value))>>wide)
	}
	units := make([]uint16, l.StringLength(s))
	l.CopyString(units, s, 0)
	return units
}

// StringLength is String.length.
func (l *Loader) StringLength(s core.Ref) int {
	if l.isWide(s) {
		return len(l.stringBytes(s)) >> wide
	}
	return len(l.stringBytes(s))
}

// CopyString fills units with the characters of a string from an index on. It has that many.
func (l *Loader) CopyString(units []uint16, s core.Ref, from int) {
	if l.isWide(s) {
		copy(units, l.stringUnits(s)[from:])
		return
	}
	for i, b := range l.stringBytes(s)[from:][:len(units)] {
		units[i] = uint16(b)
	}
}

// GoString copies a java.lang.String other than null as UTF-8. A lone surrogate takes three bytes, from
// which [Loader.NewString] restores it.
func (l *Loader) GoString(s core.Ref) string {
	if narrow := l.stringBytes(s); !l.isWide(s) && isASCII(narrow) {
		return string(narrow)
	}
	units := l.stringUnits(s)
	encoded := make([]byte, 0, 2*len(units))
	for i := 0; i < len(units); i++ {
		switch r := rune(units[i]); {
		case !utf16.IsSurrogate(r):
			encoded = utf8.AppendRune(encoded, r)
		case i+1 < len(units) && utf16.DecodeRune(r, rune(units[i+1])) != utf8.RuneError:
			i++
			encoded = utf8.AppendRune(encoded, utf16.DecodeRune(r, rune(units[i])))
		default:
			encoded = classfile.AppendUnit(encoded, units[i])
		}
	}
	return string(encoded)
}

// NameString copies a java.lang.String other than null as modified UTF-8, the form of symbols.
func (l *Loader) NameString(s core.Ref) string {
	if narrow := l.stringBytes(s); !l.isWide(s) && isASCII(narrow) && bytes.IndexByte(narrow, 0) < 0 {
		return string(narrow)
	}
	var encoded []byte
	for _, unit := range l.stringUnits(s) {
		encoded = classfile.AppendUnit(encoded, unit)
	}
	return string(encoded)
}

// InternString is String.intern. The table does not keep its strings alive.
func (l *Loader) InternString(_ *threads.Thread, s core.Handle) (core.Ref, error) {
	content, isWide := l.stringBytes(s.Ref()), l.isWide(s.Ref())
	return l.heap.Interned().Intern(hashText(content), s.Ref(), func(other core.Ref) bool {
		return l.isWide(other) == isWide && bytes.Equal(l.stringBytes(other), content)
	}), nil
}

// InternText returns the interned java.lang.String of some modified or standard UTF-8.
func (l *Loader) InternText(t *threads.Thread, s string) (core.Handle, error) {
	fresh, err := l.NewString(t, s)
	if err != nil {
		return core.Handle{}, err
	}
	object := t.NewHandle(fresh)
	interned, err := l.InternString(t, object)
	object.Set(interned)
	return object, err
}
