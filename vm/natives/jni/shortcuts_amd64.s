#include "go_asm.h"
#include "textflag.h"

#define ROUTINE(variable, code) \
	GLOBL variable(SB), NOPTR|RODATA, $8; \
	DATA  variable(SB)/8, $code(SB); \
	TEXT  code(SB), NOSPLIT|NOFRAME, $0

ROUTINE(·checkException, exception<>)
	MOVBLZX Env_hasException(DI), AX
	RET

ROUTINE(·freeCopy, free<>)
	MOVQ Env_free(DI), AX
	MOVQ DX, DI
	JMP  AX

// READ takes an Env in DI, a jobject in SI and a fieldID in DX. Objects move only once the thread has ceased to
// lend its token, and only the thread itself begins again. So a value is good if it is still lending afterwards.
#define READ(load) \
	MOVQ  Env_state(DI), R8; \
	CMPL  (R8), $const_lending; \
	JNE   slow; \
	MOVQ  DX, CX; \
	SHRQ  $const_offsetShift, CX; \
	JEQ   slow; \
	MOVQ  SI, AX; \
	ANDQ  $~const_tagMask, AX; \
	JEQ   slow; \
	MOVL  (AX), AX; \
	TESTL AX, AX; \
	JEQ   slow; \
	ADDQ  Env_heap(DI), CX; \
	load  (CX)(AX*const_refScale), AX; \
	CMPL  (R8), $const_lending; \
	JNE   slow; \
	MOVQ  AX, X0; \
	RET; \
slow: \
	MOVQ  Env_readField(DI), AX; \
	JMP   AX

ROUTINE(·readUint8, uint8<>)
	READ(MOVBLZX)

ROUTINE(·readInt8, int8<>)
	READ(MOVBLSX)

ROUTINE(·readUint16, uint16<>)
	READ(MOVWLZX)

ROUTINE(·readInt16, int16<>)
	READ(MOVWLSX)

ROUTINE(·readInt32, int32<>)
	READ(MOVL)

ROUTINE(·readInt64, int64<>)
	READ(MOVQ)
