package bytecode

// The opcodes of JVMS 6.5.
const (
	Nop Op = iota
	AconstNull
	IconstM1
	Iconst0
	Iconst1
	Iconst2
	Iconst3
	Iconst4
	Iconst5
	Lconst0
	Lconst1
	Fconst0
	Fconst1
	Fconst2
	Dconst0
	Dconst1
	Bipush
	Sipush
	Ldc
	LdcW
	Ldc2W
	Iload
	Lload
	Fload
	Dload
	Aload
	Iload0
	Iload1
	Iload2
	Iload3
	Lload0
	Lload1
	Lload2
	Lload3
	Fload0
	Fload1
	Fload2
	Fload3
	Dload0
	Dload1
	Dload2
	Dload3
	Aload0
	Aload1
	Aload2
	Aload3
	Iaload
	Laload
	Faload
	Daload
	Aaload
	Baload
	Caload
	Saload
	Istore
	Lstore
	Fstore
	Dstore
	Astore
	Istore0
	Istore1
	Istore2
	Istore3
	Lstore0
	Lstore1
	Lstore2
	Lstore3
	Fstore0
	Fstore1
	Fstore2
	Fstore3
	Dstore0
	Dstore1
	Dstore2
	Dstore3
	Astore0
	Astore1
	Astore2
	Astore3
	Iastore
	Lastore
	Fastore
	Dastore
	Aastore
	Bastore
	Castore
	Sastore
	Pop
	Pop2
	Dup
	DupX1
	DupX2
	Dup2
	Dup2X1
	Dup2X2
	Swap
	Iadd
	Ladd
	Fadd
	Dadd
	Isub
	Lsub
	Fsub
	Dsub
	Imul
	Lmul
	Fmul
	Dmul
	Idiv
	Ldiv
	Fdiv
	Ddiv
	Irem
	Lrem
	Frem
	Drem
	Ineg
	Lneg
	Fneg
	Dneg
	Ishl
	Lshl
	Ishr
	Lshr
	Iushr
	Lushr
	Iand
	Land
	Ior
	Lor
	Ixor
	Lxor
	Iinc
	I2l
	I2f
	I2d
	L2i
	L2f
	L2d
	F2i
	F2l
	F2d
	D2i
	D2l
	D2f
	I2b
	I2c
	I2s
	Lcmp
	Fcmpl
	Fcmpg
	Dcmpl
	Dcmpg
	Ifeq
	Ifne
	Iflt
	Ifge
	Ifgt
	Ifle
	IfIcmpeq
	IfIcmpne
	IfIcmplt
	IfIcmpge
	IfIcmpgt
	IfIcmple
	IfAcmpeq
	IfAcmpne
	Goto
	Jsr
	Ret
	Tableswitch
	Lookupswitch
	Ireturn
	Lreturn
	Freturn
	Dreturn
	Areturn
	Return
	Getstatic
	Putstatic
	Getfield
	Putfield
	Invokevirtual
	Invokespecial
	Invokestatic
	Invokeinterface
	Invokedynamic
	New
	Newarray
	Anewarray
	Arraylength
	Athrow
	Checkcast
	Instanceof
	Monitorenter
	Monitorexit
	Wide
	Multianewarray
	Ifnull
	Ifnonnull
	GotoW
	JsrW

	// OpCount is the first number that is no opcode.
	OpCount
)

// An effect reads "popped>pushed" in descriptor letters; "*" means that the operands or the stack decide.
var ops = [OpCount]facts{
	Nop:             {"nop", none, ">"},
	AconstNull:      {"aconst_null", none, ">L"},
	IconstM1:        {"iconst_m1", none, ">I"},
	Iconst0:         {"iconst_0", none, ">I"},
	Iconst1:         {"iconst_1", none, ">I"},
	Iconst2:         {"iconst_2", none, ">I"},
	Iconst3:         {"iconst_3", none, ">I"},
	Iconst4:         {"iconst_4", none, ">I"},
	Iconst5:         {"iconst_5", none, ">I"},
	Lconst0:         {"lconst_0", none, ">J"},
	Lconst1:         {"lconst_1", none, ">J"},
	Fconst0:         {"fconst_0", none, ">F"},
	Fconst1:         {"fconst_1", none, ">F"},
	Fconst2:         {"fconst_2", none, ">F"},
	Dconst0:         {"dconst_0", none, ">D"},
	Dconst1:         {"dconst_1", none, ">D"},
	Bipush:          {"bipush", imm8, ">I"},
	Sipush:          {"sipush", imm16, ">I"},
	Ldc:             {"ldc", pool8, "*"},
	LdcW:            {"ldc_w", pool16, "*"},
	Ldc2W:           {"ldc2_w", pool16, "*"},
	Iload:           {"iload", local, ">I"},
	Lload:           {"lload", local, ">J"},
	Fload:           {"fload", local, ">F"},
	Dload:           {"dload", local, ">D"},
	Aload:           {"aload", local, ">L"},
	Iload0:          {"iload_0", none, ">I"},
	Iload1:          {"iload_1", none, ">I"},
	Iload2:          {"iload_2", none, ">I"},
	Iload3:          {"iload_3", none, ">I"},
	Lload0:          {"lload_0", none, ">J"},
	Lload1:          {"lload_1", none, ">J"},
	Lload2:          {"lload_2", none, ">J"},
	Lload3:          {"lload_3", none, ">J"},
	Fload0:          {"fload_0", none, ">F"},
	Fload1:          {"fload_1", none, ">F"},
	Fload2:          {"fload_2", none, ">F"},
	Fload3:          {"fload_3", none, ">F"},
	Dload0:          {"dload_0", none, ">D"},
	Dload1:          {"dload_1", none, ">D"},
	Dload2:          {"dload_2", none, ">D"},
	Dload3:          {"dload_3", none, ">D"},
	Aload0:          {"aload_0", none, ">L"},
	Aload1:          {"aload_1", none, ">L"},
	Aload2:          {"aload_2", none, ">L"},
	Aload3:          {"aload_3", none, ">L"},
	Iaload:          {"iaload", none, "LI>I"},
	Laload:          {"laload", none, "LI>J"},
	Faload:          {"faload", none, "LI>F"},
	Daload:          {"daload", none, "LI>D"},
	Aaload:          {"aaload", none, "LI>L"},
	Baload:          {"baload", none, "LI>I"},
	Caload:          {"caload", none, "LI>I"},
	Saload:          {"saload", none, "LI>I"},
	Istore:          {"istore", local, "I>"},
	Lstore:          {"lstore", local, "J>"},
	Fstore:          {"fstore", local, "F>"},
	Dstore:          {"dstore", local, "D>"},
	Astore:          {"astore", local, "L>"},
	Istore0:         {"istore_0", none, "I>"},
	Istore1:         {"istore_1", none, "I>"},
	Istore2:         {"istore_2", none, "I>"},
	Istore3:         {"istore_3", none, "I>"},
	Lstore0:         {"lstore_0", none, "J>"},
	Lstore1:         {"lstore_1", none, "J>"},
	Lstore2:         {"lstore_2", none, "J>"},
	Lstore3:         {"lstore_3", none, "J>"},
	Fstore0:         {"fstore_0", none, "F>"},
	Fstore1:         {"fstore_1", none, "F>"},
	Fstore2:         {"fstore_2", none, "F>"},
	Fstore3:         {"fstore_3", none, "F>"},
	Dstore0:         {"dstore_0", none, "D>"},
	Dstore1:         {"dstore_1", none, "D>"},
	Dstore2:         {"dstore_2", none, "D>"},
	Dstore3:         {"dstore_3", none, "D>"},
	Astore0:         {"astore_0", none, "L>"},
	Astore1:         {"astore_1", none, "L>"},
	Astore2:         {"astore_2", none, "L>"},
	Astore3:         {"astore_3", none, "L>"},
	Iastore:         {"iastore", none, "LII>"},
	Lastore:         {"lastore", none, "LIJ>"},
	Fastore:         {"fastore", none, "LIF>"},
	Dastore:         {"dastore", none, "LID>"},
	Aastore:         {"aastore", none, "LIL>"},
	Bastore:         {"bastore", none, "LII>"},
	Castore:         {"castore", none, "LII>"},
	Sastore:         {"sastore", none, "LII>"},
	Pop:             {"pop", none, "*"},
	Pop2:            {"pop2", none, "*"},
	Dup:             {"dup", none, "*"},
	DupX1:           {"dup_x1", none, "*"},
	DupX2:           {"dup_x2", none, "*"},
	Dup2:            {"dup2", none, "*"},
	Dup2X1:          {"dup2_x1", none, "*"},
	Dup2X2:          {"dup2_x2", none, "*"},
	Swap:            {"swap", none, "*"},
	Iadd:            {"iadd", none, "II>I"},
	Ladd:            {"ladd", none, "JJ>J"},
	Fadd:            {"fadd", none, "FF>F"},
	Dadd:            {"dadd", none, "DD>D"},
	Isub:            {"isub", none, "II>I"},
	Lsub:            {"lsub", none, "JJ>J"},
	Fsub:            {"fsub", none, "FF>F"},
	Dsub:            {"dsub", none, "DD>D"},
	Imul:            {"imul", none, "II>I"},
	Lmul:            {"lmul", none, "JJ>J"},
	Fmul:            {"fmul", none, "FF>F"},
	Dmul:            {"dmul", none, "DD>D"},
	Idiv:            {"idiv", none, "II>I"},
	Ldiv:            {"ldiv", none, "JJ>J"},
	Fdiv:            {"fdiv", none, "FF>F"},
	Ddiv:            {"ddiv", none, "DD>D"},
	Irem:            {"irem", none, "II>I"},
	Lrem:            {"lrem", none, "JJ>J"},
	Frem:            {"frem", none, "FF>F"},
	Drem:            {"drem", none, "DD>D"},
	Ineg:            {"ineg", none, "I>I"},
	Lneg:            {"lneg", none, "J>J"},
	Fneg:            {"fneg", none, "F>F"},
	Dneg:            {"dneg", none, "D>D"},
	Ishl:            {"ishl", none, "II>I"},
	Lshl:            {"lshl", none, "JI>J"},
	Ishr:            {"ishr", none, "II>I"},
	Lshr:            {"lshr", none, "JI>J"},
	Iushr:           {"iushr", none, "II>I"},
	Lushr:           {"lushr", none, "JI>J"},
	Iand:            {"iand", none, "II>I"},
	Land:            {"land", none, "JJ>J"},
	Ior:             {"ior", none, "II>I"},
	Lor:             {"lor", none, "JJ>J"},
	Ixor:            {"ixor", none, "II>I"},
	Lxor:            {"lxor", none, "JJ>J"},
	Iinc:            {"iinc", localImm8, ">"},
	I2l:             {"i2l", none, "I>J"},
	I2f:             {"i2f", none, "I>F"},
	I2d:             {"i2d", none, "I>D"},
	L2i:             {"l2i", none, "J>I"},
	L2f:             {"l2f", none, "J>F"},
	L2d:             {"l2d", none, "J>D"},
	F2i:             {"f2i", none, "F>I"},
	F2l:             {"f2l", none, "F>J"},
	F2d:             {"f2d", none, "F>D"},
	D2i:             {"d2i", none, "D>I"},
	D2l:             {"d2l", none, "D>J"},
	D2f:             {"d2f", none, "D>F"},
	I2b:             {"i2b", none, "I>I"},
	I2c:             {"i2c", none, "I>I"},
	I2s:             {"i2s", none, "I>I"},
	Lcmp:            {"lcmp", none, "JJ>I"},
	Fcmpl:           {"fcmpl", none, "FF>I"},
	Fcmpg:           {"fcmpg", none, "FF>I"},
	Dcmpl:           {"dcmpl", none, "DD>I"},
	Dcmpg:           {"dcmpg", none, "DD>I"},
	Ifeq:            {"ifeq", jump16, "I>"},
	Ifne:            {"ifne", jump16, "I>"},
	Iflt:            {"iflt", jump16, "I>"},
	Ifge:            {"ifge", jump16, "I>"},
	Ifgt:            {"ifgt", jump16, "I>"},
	Ifle:            {"ifle", jump16, "I>"},
	IfIcmpeq:        {"if_icmpeq", jump16, "II>"},
	IfIcmpne:        {"if_icmpne", jump16, "II>"},
	IfIcmplt:        {"if_icmplt", jump16, "II>"},
	IfIcmpge:        {"if_icmpge", jump16, "II>"},
	IfIcmpgt:        {"if_icmpgt", jump16, "II>"},
	IfIcmple:        {"if_icmple", jump16, "II>"},
	IfAcmpeq:        {"if_acmpeq", jump16, "LL>"},
	IfAcmpne:        {"if_acmpne", jump16, "LL>"},
	Goto:            {"goto", jump16, ">"},
	Jsr:             {"jsr", jump16, "*"},
	Ret:             {"ret", local, ">"},
	Tableswitch:     {"tableswitch", variable, "I>"},
	Lookupswitch:    {"lookupswitch", variable, "I>"},
	Ireturn:         {"ireturn", none, "I>"},
	Lreturn:         {"lreturn", none, "J>"},
	Freturn:         {"freturn", none, "F>"},
	Dreturn:         {"dreturn", none, "D>"},
	Areturn:         {"areturn", none, "L>"},
	Return:          {"return", none, ">"},
	Getstatic:       {"getstatic", pool16, "*"},
	Putstatic:       {"putstatic", pool16, "*"},
	Getfield:        {"getfield", pool16, "*"},
	Putfield:        {"putfield", pool16, "*"},
	Invokevirtual:   {"invokevirtual", pool16, "*"},
	Invokespecial:   {"invokespecial", pool16, "*"},
	Invokestatic:    {"invokestatic", pool16, "*"},
	Invokeinterface: {"invokeinterface", pool16Padded, "*"},
	Invokedynamic:   {"invokedynamic", pool16Padded, "*"},
	New:             {"new", pool16, ">L"},
	Newarray:        {"newarray", imm8, "I>L"},
	Anewarray:       {"anewarray", pool16, "I>L"},
	Arraylength:     {"arraylength", none, "L>I"},
	Athrow:          {"athrow", none, "L>"},
	Checkcast:       {"checkcast", pool16, "L>L"},
	Instanceof:      {"instanceof", pool16, "L>I"},
	Monitorenter:    {"monitorenter", none, "L>"},
	Monitorexit:     {"monitorexit", none, "L>"},
	Wide:            {"wide", variable, "*"},
	Multianewarray:  {"multianewarray", pool16Imm8, "*"},
	Ifnull:          {"ifnull", jump16, "L>"},
	Ifnonnull:       {"ifnonnull", jump16, "L>"},
	GotoW:           {"goto_w", jump32, ">"},
	JsrW:            {"jsr_w", jump32, "*"},
}
