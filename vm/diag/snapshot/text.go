package snapshot

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
)

// OneLine writes as a \u escape each character of a program's text that could start a line or command
// a terminal, so that a name cannot pass for another part of a report.
func OneLine(text string) string {
	isUnsafe := func(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if isUnsafe(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Quoted is a thread's name as reports print it.
func Quoted(name string) string { return `"` + OneLine(name) + `"` }

// ClassName is a class's name as reports print it.
func ClassName(c *core.Class) string { return SymbolText(c.String()) }

// SymbolText is OneLine for the modified UTF-8 of class files.
func SymbolText(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		text = string(utf16.Decode(classfile.DecodeText(nil, text)))
	}
	return OneLine(text)
}
