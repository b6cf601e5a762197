package amd64

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/weft-jvm/weft/core"
)

// Skip makes code that has faulted go on after the instruction. A load gives zero, because what follows
// may rely on the range of its type.
func Skip(saved *Saved, pc *core.Addr) error {
	const longest = 15
	in, err := x86asm.Decode(core.SliceAt[byte](*pc, longest), 64)
	if err != nil {
		return err
	}
	*pc += core.Addr(in.Len)
	if to, isReg := in.Args[0].(x86asm.Reg); isReg && to >= x86asm.EAX && to <= x86asm.R15 {
		saved.Regs[(to-x86asm.EAX)%16] = 0
	}
	return nil
}
