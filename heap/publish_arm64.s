#include "textflag.h"

TEXT ·publish(SB), NOSPLIT|NOFRAME, $0-0
	DMB	$0xa // ISHST
	RET
