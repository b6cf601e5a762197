#include "go_asm.h"
#include "textflag.h"

TEXT ·publish(SB), NOSPLIT|NOFRAME, $0-0
	DMB	$0xa // ISHST
	RET

TEXT ·prefetch(SB), NOSPLIT|NOFRAME, $0-32
	MOVD	m+0(FP), R0
	MOVD	objects_base+8(FP), R1
	MOVD	objects_len+16(FP), R2
	B	test

next:
	MOVWU.P	4(R1), R3
	ADD	R3<<3, R0, R3
	PRFM	8(R3), PLDL1KEEP

test:
	SUBS	$1, R2
	BGE	next
	RET

TEXT ·prefetchRun(SB), NOSPLIT|NOFRAME, $0-8
	MOVD	from+0(FP), R0
	ADD	$const_prefetchRunBytes, R0, R1

next:
	PRFM	(R0), PSTL1KEEP
	ADD	$const_cacheLine, R0
	CMP	R1, R0
	BLO	next
	RET
