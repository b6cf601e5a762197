#include "go_asm.h"
#include "textflag.h"

// Offsets in the kernel's siginfo and ucontext.
#define SI_CODE 8
#define SI_ADDR 16
#define UC_R13 80
#define UC_R15 96
#define UC_RSP 160
#define UC_RIP 168

// The kernel calls this with the signal in DI, the siginfo in SI and the ucontext in DX. The code is
// generated if r13 is the base of a heap, and the instruction lies in the code cache under it.
TEXT onFault<>(SB), NOSPLIT|NOFRAME, $0
	CMPL SI_CODE(SI), $0
	JLE  forGo // sent by kill
	MOVQ UC_R13(DX), AX
	CMPL AX, $const_heapStart
	JNE  forGo
	MOVQ UC_RIP(DX), CX
	LEAQ const_codeFromBase(AX), AX
	MOVQ CX, R8
	SUBQ AX, R8
	CMPQ R8, $const_codeSize
	JCC  forGo

	MOVQ UC_R15(DX), AX
	MOVL DI, const_faultSignal(AX)
	MOVQ SI_ADDR(SI), R8
	MOVQ R8, const_faultAddress(AX)
	MOVQ const_blockStub(AX), AX
	MOVQ AX, UC_RIP(DX)
	SUBQ $8, UC_RSP(DX)
	MOVQ UC_RSP(DX), AX
	ADDQ $const_stubRewinds, CX
	MOVQ CX, (AX)
	RET

forGo:
	MOVL DI, CX
	LEAQ ·goHandlers(SB), AX
	JMP  (AX)(CX*8)

// func faultHandler() uintptr
TEXT ·faultHandler(SB), NOSPLIT, $0-8
	LEAQ onFault<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

#define SYS_RT_SIGACTION 13

// func sigaction(signal unix.Signal, set, old *action) unix.Errno
TEXT ·sigaction(SB), NOSPLIT, $0-32
	MOVQ signal+0(FP), DI
	MOVQ set+8(FP), SI
	MOVQ old+16(FP), DX
	MOVQ $8, R10 // the size of a mask
	MOVQ $SYS_RT_SIGACTION, AX
	SYSCALL
	NEGQ AX
	MOVQ AX, ret+24(FP)
	RET
