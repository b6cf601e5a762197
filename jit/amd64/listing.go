package amd64

import (
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// Listing disassembles code, an instruction to a line.
func Listing(code []byte) string {
	var text strings.Builder
	for at := 0; at < len(code); {
		in, err := x86asm.Decode(code[at:], 64)
		if err != nil {
			in.Len = 1 // part of a jump table
		}
		fmt.Fprintf(&text, "%6x  %s\n", at, x86asm.IntelSyntax(in, uint64(at), nil))
		at += in.Len
	}
	return text.String()
}
