#include "go_asm.h"
#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVQ	m+0(FP), AX
	MOVQ	objects_base+8(FP), SI
	MOVQ	objects_len+16(FP), CX
	JMP	test

next:
	MOVL	(SI), DX
	PREFETCHT0	(AX)(DX*8)
	PREFETCHT0	40(AX)(DX*8)
	ADDQ	$4, SI

test:
	DECQ	CX
	JGE	next
	RET

TEXT ·prefetchRun(SB), NOSPLIT, $0-8
	MOVQ	from+0(FP), AX
	LEAQ	const_prefetchRunBytes(AX), CX

next:
	PREFETCHT0	(AX)
	ADDQ	$const_cacheLine, AX
	CMPQ	AX, CX
	JB	next
	RET
