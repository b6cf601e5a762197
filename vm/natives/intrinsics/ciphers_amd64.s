#include "textflag.h"

// The JDK holds a round key as four big-endian ints.
DATA swapInts<>+0(SB)/8, $0x0405060700010203
DATA swapInts<>+8(SB)/8, $0x0c0d0e0f08090a0b
GLOBL swapInts<>(SB), RODATA|NOPTR, $16

#define WITH_KEY(step, at) \
	MOVOU  (at), X1 \
	PSHUFB X2, X1   \
	step   X1, X0

// The first key of a block is at R8, the middle ones follow it up to R9, and the last is at R10.
#define BLOCKS(round, lastRound) \
	MOVOU swapInts<>(SB), X2 \
block:                       \
	MOVOU (SI), X0           \
	WITH_KEY(PXOR, R8)       \
	LEAQ  16(R8), AX         \
middle:                      \
	WITH_KEY(round, AX)      \
	ADDQ  $16, AX            \
	CMPQ  AX, R9             \
	JB    middle             \
	WITH_KEY(lastRound, R10) \
	MOVOU X0, (DI)           \
	ADDQ  $16, SI            \
	ADDQ  $16, DI            \
	SUBQ  $16, CX            \
	JG    block              \
	RET

TEXT ·encryptBlocks(SB), NOSPLIT, $0-72
	MOVQ keys_base+0(FP), R8
	MOVQ keys_len+8(FP), R9
	MOVQ to_base+24(FP), DI
	MOVQ from_base+48(FP), SI
	MOVQ from_len+56(FP), CX
	LEAQ -16(R8)(R9*4), R9
	MOVQ R9, R10
	BLOCKS(AESENC, AESENCLAST)

// For decryption the last key comes first.
TEXT ·decryptBlocks(SB), NOSPLIT, $0-72
	MOVQ keys_base+0(FP), R10
	MOVQ keys_len+8(FP), R9
	MOVQ to_base+24(FP), DI
	MOVQ from_base+48(FP), SI
	MOVQ from_len+56(FP), CX
	LEAQ (R10)(R9*4), R9
	LEAQ 16(R10), R8
	BLOCKS(AESDEC, AESDECLAST)

TEXT ·carrylessProduct(SB), NOSPLIT, $0-64
	MOVQ      x0+8(FP), X0
	PINSRQ    $1, x1+0(FP), X0
	MOVQ      y0+24(FP), X1
	PINSRQ    $1, y1+16(FP), X1
	MOVO      X0, X2
	MOVO      X0, X3
	MOVO      X0, X4
	PCLMULQDQ $0x00, X1, X0
	PCLMULQDQ $0x11, X1, X2
	PCLMULQDQ $0x01, X1, X3
	PCLMULQDQ $0x10, X1, X4
	PXOR      X4, X3
	MOVO      X3, X4
	PSLLDQ    $8, X3
	PSRLDQ    $8, X4
	PXOR      X3, X0
	PXOR      X4, X2
	PEXTRQ    $1, X2, z3+32(FP)
	MOVQ      X2, z2+40(FP)
	PEXTRQ    $1, X0, z1+48(FP)
	MOVQ      X0, z0+56(FP)
	RET
