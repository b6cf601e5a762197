#include "funcdata.h"

// The routines that Run calls and jumps to change SP, and change it back before they come here again.
// They record the return address of the first CALL; to ask for Go they jump to it with AX non-zero,
// which leaves the processor's return stack paired with the Java stack.

// func Run(block *core.Block, memory core.Memory, start core.Addr, server *Server) (returned bool)
TEXT ·Run(SB), 0, $16-33
	NO_LOCAL_POINTERS
	MOVQ block+0(FP), R15
	MOVQ memory+8(FP), R13
	MOVQ start+16(FP), AX
	MOVQ (TLS), R14
	CALL AX
	TESTL AX, AX
	JZ   returned

	MOVQ server+24(FP), AX
	MOVQ AX, 0(SP)
	CALL ·serve(SB)
	MOVQ 8(SP), AX
	TESTQ AX, AX
	JZ   unanswered
	MOVQ block+0(FP), R15
	MOVQ memory+8(FP), R13
	MOVQ (TLS), R14
	JMP  AX

returned:
	MOVB $1, returned+32(FP)
	RET

unanswered:
	MOVB $0, returned+32(FP)
	RET
