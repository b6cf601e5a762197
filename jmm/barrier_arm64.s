#include "textflag.h"

TEXT ·barrier(SB), NOSPLIT|NOFRAME, $0-0
	DMB	$0xb // ISH
	RET
