package classfile

import (
	"unicode/utf16"
	"unicode/utf8"
)

// DecodeText appends the UTF-16 form of s, which may be modified or standard UTF-8. Each byte that is
// neither becomes U+FFFD.
func DecodeText(units []uint16, s string) []uint16 {
	continues := func(i int) bool { return i < len(s) && s[i]&0xc0 == 0x80 }
	for i := 0; i < len(s); {
		switch b := uint16(s[i]); {
		case b < 0x80:
			units, i = append(units, b), i+1
		case b&0xe0 == 0xc0 && continues(i+1):
			units, i = append(units, b&0x1f<<6|uint16(s[i+1]&0x3f)), i+2
		case b&0xf0 == 0xe0 && continues(i+1) && continues(i+2):
			units, i = append(units, b<<12|uint16(s[i+1]&0x3f)<<6|uint16(s[i+2]&0x3f)), i+3
		default:
			r, size := utf8.DecodeRuneInString(s[i:])
			units, i = utf16.AppendRune(units, r), i+size
		}
	}
	return units
}

// AppendUnit appends the modified UTF-8 form of one UTF-16 unit.
func AppendUnit(s []byte, unit uint16) []byte {
	switch {
	case unit != 0 && unit < 0x80:
		return append(s, byte(unit))
	case unit < 0x800:
		return append(s, 0xc0|byte(unit>>6), 0x80|byte(unit&0x3f))
	default:
		return append(s, 0xe0|byte(unit>>12), 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
	}
}
