#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVQ	m+0(FP), AX
	MOVQ	objects_base+8(FP), SI
	MOVQ	objects_len+16(FP), CX
	JMP	test

next:
	MOVL	(SI), DX
	PREFETCHT0	8(AX)(DX*8)
	ADDQ	$4, SI

test:
	DECQ	CX
	JGE	next
	RET
