//go:build !nojni

#include "go_asm.h"
#include "textflag.h"

GLOBL ·callRoutine(SB), NOPTR|RODATA, $8
DATA ·callRoutine(SB)/8, $call<>(SB)
GLOBL ·callbackRoutine(SB), NOPTR|RODATA, $8
DATA ·callbackRoutine(SB)/8, $callback<>(SB)

// call makes the Call at DI.
TEXT call<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ  SP, BP
	PUSHQ BX
	MOVQ  DI, BX

	MOVQ Call_stack(BX), SI
	MOVQ Call_words(BX), CX
	MOVQ CX, AX
	SHLQ $3, AX
	SUBQ AX, SP
	ANDQ $-16, SP
	JMP  test

copy:
	MOVQ (SI)(CX*8), AX
	MOVQ AX, (SP)(CX*8)

test:
	DECQ CX
	JGE  copy

	MOVQ (Call_registers+0)(BX), DI
	MOVQ (Call_registers+8)(BX), SI
	MOVQ (Call_registers+16)(BX), DX
	MOVQ (Call_registers+24)(BX), CX
	MOVQ (Call_registers+32)(BX), R8
	MOVQ (Call_registers+40)(BX), R9
	MOVQ (Call_registers+48)(BX), X0
	MOVQ (Call_registers+56)(BX), X1
	MOVQ (Call_registers+64)(BX), X2
	MOVQ (Call_registers+72)(BX), X3
	MOVQ (Call_registers+80)(BX), X4
	MOVQ (Call_registers+88)(BX), X5
	MOVQ (Call_registers+96)(BX), X6
	MOVQ (Call_registers+104)(BX), X7
	MOVQ Call_Function(BX), R10
	MOVL $const_FloatRegisters, AX // a variadic function is told at most how many are in use
	CALL R10

	MOVQ  AX, (Call_Result+Result_Ints+0)(BX)
	MOVQ  DX, (Call_Result+Result_Ints+8)(BX)
	MOVQ  X0, (Call_Result+Result_Floats+0)(BX)
	MOVQ  X1, (Call_Result+Result_Floats+8)(BX)
	MOVQ  Call_ErrnoAt(BX), AX
	TESTQ AX, AX
	JEQ   done
	MOVL  (AX), AX
	MOVL  AX, Call_Errno(BX)

done:
	LEAQ -8(BP), SP
	POPQ BX
	POPQ BP
	RET

// With the return address, a Frame leaves the stack aligned to 16 bytes.
#define FRAME (Frame__size|8)

// callback builds a Frame for the slot at R10, and has Go's runtime run dispatch on it.
TEXT callback<>(SB), NOSPLIT|NOFRAME, $0
	ADJSP $FRAME
	MOVQ  DI, (Frame_Ints+0)(SP)
	MOVQ  SI, (Frame_Ints+8)(SP)
	MOVQ  DX, (Frame_Ints+16)(SP)
	MOVQ  CX, (Frame_Ints+24)(SP)
	MOVQ  R8, (Frame_Ints+32)(SP)
	MOVQ  R9, (Frame_Ints+40)(SP)
	MOVQ  X0, (Frame_Floats+0)(SP)
	MOVQ  X1, (Frame_Floats+16)(SP)
	MOVQ  X2, (Frame_Floats+32)(SP)
	MOVQ  X3, (Frame_Floats+48)(SP)
	MOVQ  X4, (Frame_Floats+64)(SP)
	MOVQ  X5, (Frame_Floats+80)(SP)
	MOVQ  X6, (Frame_Floats+96)(SP)
	MOVQ  X7, (Frame_Floats+112)(SP)
	LEAQ  (FRAME+8)(SP), AX
	MOVQ  AX, Frame_Stack(SP)
	MOVQ  slot_callback(R10), AX
	MOVQ  AX, Frame_callback(SP)

	MOVQ ·dispatcher(SB), DI
	MOVQ (DI), DI
	MOVQ SP, SI
	XORL CX, CX
	CALL crosscall2(SB)

	MOVQ  (Frame_Result+Result_Ints+0)(SP), AX
	MOVQ  (Frame_Result+Result_Ints+8)(SP), DX
	MOVQ  (Frame_Result+Result_Floats+0)(SP), X0
	MOVQ  (Frame_Result+Result_Floats+8)(SP), X1
	ADJSP $-FRAME
	RET
