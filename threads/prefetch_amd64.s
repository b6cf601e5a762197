#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-40
	MOVQ	first+8(FP), AX
	TESTQ	AX, AX
	JZ	whole
	PREFETCHT0	(AX)

whole:
	MOVQ	whole+0(FP), AX
	MOVQ	threadSize+16(FP), CX

thread:
	PREFETCHT0	-1(AX)(CX*1)
	SUBQ	$64, CX
	JG	thread
	MOVQ	image+24(FP), AX
	MOVQ	imageSize+32(FP), CX

frames:
	PREFETCHT0	-1(AX)(CX*1)
	SUBQ	$64, CX
	JG	frames
	RET
