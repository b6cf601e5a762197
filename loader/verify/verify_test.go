package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
)

const (
	accepted = ""
	badType  = "VerifyError: Bad type on operand stack"
	missing  = "NoClassDefFoundError: Absent"
	callBase = "aload_0, invokespecial Super <init> ()V"
)

// methods has the error that each gets at version 52 and at 49. HotSpot accepts and refuses the same ones.
var methods = []struct{ source, checked, inferred string }{
	// Kinds, the stack and locals.
	{"m()I, iconst_1, iconst_2, iadd, ireturn", accepted, accepted},
	{"m()I, fconst_1, iconst_2, iadd, ireturn", badType, "Expecting to find integer on stack"},
	{"m()LObject;, iconst_1, areturn", badType, "Expecting to find object/array on stack"},
	{"m()J, iconst_1, ireturn", "Bad return type", "Wrong return type in function"},
	{"m()I, return", "Method expects a return value", "Wrong return type"},
	{"m()V, iconst_0, ireturn", "Method does not expect a return value", "Wrong return type"},
	{"m()V, pop, return", "Operand stack underflow", "Unable to pop operand off an empty stack"},
	{"m()V, stack 1, lconst_0, return", "Operand stack overflow", "Stack size too large"},
	{"m()V, stack 1, iconst_0, dup, return", "Operand stack overflow", "Stack size too large"},
	{"m()V, nop", "Control flow falls through code end", "Falling off the end of the code"},
	{"m()V, lconst_0, pop, return", badType, "Attempt to split long or double"},
	{"m()V, lconst_0, iconst_0, dup_x1, return", badType, "Attempt to split long or double"},
	{"m()V, lconst_0, iconst_0, swap, return", badType, "Attempt to split long or double"},
	{"m()J, iconst_0, fconst_0, lconst_0, dup2_x2, pop2, fneg, pop, ineg, pop, lreturn", accepted, accepted},
	{"m()I, iload_0, ireturn", "Bad local variable type", "Accessing value from uninitialized register 0"},
	{"m(J)J, iconst_0, istore_1, lload_0, lreturn", "Bad local variable type", "Register 0 contains wrong type"},
	{"m(J)I, iload_1, ireturn", "Bad local variable type", "Register 1 contains wrong type"},
	{"m(F)V, iinc 0, return", "Bad local variable type", "Register 0 contains wrong type"},
	{"m()V, lconst_0, lstore_3, return", "Local variable table overflow", "Illegal local variable number"},
	{"m()V, return, iconst_0, areturn", "Expecting a stack map frame", accepted},
	{"m()V, return, a: |, iload 9, return", "Local variable table overflow", "Illegal local variable number"},

	// Operands.
	{"m()V, bytes 18 200, return", "Illegal constant pool index 200", "Illegal constant pool index"},
	{"m()V, bytes 187 0 1, return", "Illegal type at constant pool entry 1", "Illegal type in constant pool"},
	{"m()V, iconst_0, bytes 188 3, return", "Illegal newarray instruction", "Bad type passed to newarray"},
	{"m()V, new [I, return", "Illegal new instruction", "VerifyError"},
	{"m()V, iconst_0, anewarray " + strings.Repeat("[", 255) + "I, return", "more than 255 dimensions", "Array with too many dimensions"},
	{"m()V, iconst_0, iconst_0, multianewarray [I, bytes 2, return", "Illegal dimension", "Illegal dimension argument"},
	{"m()V, bytes 167 0 1, return", "Expecting a stackmap frame at branch target 1", "Illegal target of jump or branch"},
	{"m()V, invokestatic This <init> ()V, return", "Illegal call to internal method", "Illegal call to internal method"},

	// Classes, interfaces and arrays.
	{"m(LInteger;)LNumber;, aload_0, areturn", accepted, accepted},
	{"m(LNumber;)LInteger;, aload_0, areturn", "Bad return type", "Wrong return type"},
	{"m(LString;)LRunnable;, aload_0, areturn", accepted, accepted},
	{"m(LRunnable;)LString;, aload_0, areturn", "Bad return type", "Wrong return type"},
	{"m([I)LCloneable;, aload_0, areturn", accepted, accepted},
	{"m([I)LRunnable;, aload_0, areturn", "Bad return type", accepted},
	{"m([[I)[LObject;, aload_0, areturn", accepted, accepted},
	{"m([I)[LObject;, aload_0, areturn", "Bad return type", "Wrong return type"},
	{"m([B)[Z, aload_0, areturn", "Bad return type", "Wrong return type"},
	{"m([Z)I, aload_0, iconst_0, baload, ireturn", accepted, accepted},
	{"m([B)J, aload_0, iconst_0, laload, lreturn", badType + " in laload", "VerifyError"},
	{"m([I)V, aload_0, iconst_0, aconst_null, aastore, return", badType + " in aastore", "VerifyError"},
	{"m(LObject;)I, aload_0, arraylength, ireturn", badType + " in arraylength", "VerifyError"},
	{"m()LString;, aconst_null, iconst_0, aaload, areturn", accepted, accepted},
	{"m(LString;)V, aload_0, athrow", badType, "Can only throw Throwable objects"},
	{"m(LString;)I, aload_0, getfield This f I, ireturn", badType, "Incompatible type for getting or setting field"},
	{"m(LString;)I, aload_0, invokevirtual Number intValue ()I, ireturn", badType, "Incompatible object argument for function call"},
	{"m(LString;)V, aload_0, invokestatic This g (LNumber;)V, return", badType, "Incompatible argument to function"},

	// What is loaded.
	{"m(LAbsent;)LAbsent;, aload_0, areturn", accepted, accepted},
	{"m(LAbsent;)LObject;, aload_0, areturn", accepted, accepted},
	{"m(LAbsent;)LRunnable;, aload_0, areturn", accepted, accepted},
	{"m()LAbsent;, aconst_null, areturn", accepted, accepted},
	{"m(LAbsent;)LNumber;, aload_0, areturn", missing, missing},
	{"m(LString;)LAbsent;, aload_0, areturn", missing, missing},
	{"m()V, a:, return, b: | Absent, return, catch a b b Absent", missing, missing},

	// Joins.
	{"m(LInteger;LLong;)LNumber;, aload_0, dup, ifnull a, pop, aload_1, a: | Number, areturn", accepted, accepted},
	{"m(LInteger;LLong;)LLong;, aload_0, dup, ifnull a, pop, aload_1, a: | Long, areturn", "Inconsistent stackmap frames at branch target 7", "Wrong return type"},
	{"m([LInteger;[LLong;)[LNumber;, aload_0, dup, ifnull a, pop, aload_1, a: | [LNumber;, areturn", accepted, accepted},
	{"m([I[J)I, aload_0, dup, ifnull a, pop, aload_1, a: | [I, arraylength, ireturn", "Instruction type does not match stack map", "VerifyError"},
	{"m(I)V, iload_0, ifeq a, iconst_0, a: |, return", "Instruction type does not match stack map", "Inconsistent stack height 1 != 0"},
	{"m(I)V, iconst_0, iload_0, ifeq a, i2f, a: | I, return", "Instruction type does not match stack map", "Mismatched stack types"},
	{"m(I)V, a: I |, iinc 0, aconst_null, astore_0, goto a", "Inconsistent stackmap frames at branch target 0", "uninitialized register 0"},
	{"m(I)I, a:, fconst_0, fstore_0, b:, iconst_0, ireturn, c: I | Object, iload_0, ireturn, catch a b c", accepted, accepted},
	{"m(I)I, a:, fconst_0, fstore_0, iconst_0, b:, ireturn, c: I | Object, iload_0, ireturn, catch a b c", "Stack map does not match the one at exception handler 4", "uninitialized register 0"},
	{"m()V, a:, return, b: | Object, return, catch a b b String", "Catch type is not a subclass of Throwable", "catch_type not a subclass of Throwable"},
	{"m()V, bytes 16, a:, nop, b:, return, catch a b b", "ClassFormatError: Illegal exception table start_pc 1", "ClassFormatError"},

	// Stack maps themselves.
	{"m()V, return, maps 0 1", "ClassFormatError: StackMapTable format error: access beyond the end", accepted},
	{"m()V, return, maps 0 0 0", "ClassFormatError: StackMapTable format error: wrong attribute size", accepted},
	{"m()V, return, maps 0 1 128", "ClassFormatError: StackMapTable format error: reserved frame type", accepted},
	{"m()V, return, maps 0 1 250 0 0", "ClassFormatError: StackMapTable format error: bad type array size", accepted},
	{"m()V, return, maps 0 1 64 9", "ClassFormatError: StackMapTable format error: bad verification type", accepted},
	{"m()V, a: | new0, return", "ClassFormatError: StackMapTable format error: bad offset for Uninitialized", accepted},
	{"m()V, a: J J I |, return", "ClassFormatError: StackMapTable format error: bad type array size", accepted},
	{"m()V, return, maps 0 1 5", "VerifyError: StackMapTable error: bad offset", accepted},

	// Construction.
	{"<init>()V, aload_0, iconst_0, putfield This f I, " + callBase + ", return", accepted, accepted},
	{"<init>()V, return", "Constructor must call super() or this() before return", "Constructor must call super() or this()"},
	{"<init>(I)V, iload_1, ifeq a, " + callBase + ", a: |, return", "Inconsistent stackmap frames", "Constructor must call super() or this()"},
	{"<init>()V, aload_0, getfield This f I, " + callBase + ", return", badType, "Expecting to find object/array on stack"},
	{"<init>()V, aload_0, iconst_0, putfield This modCount I, " + callBase + ", return", badType, "VerifyError"},
	{"<init>()V, aload_0, invokespecial Object <init> ()V, return", "Bad <init> method call", "Call to wrong initialization method"},
	{"<init>()V, " + callBase + ", " + callBase + ", return", "Bad operand type when invoking <init>", "Expecting to find unitialized object on stack"},
	{"<init>()V, a:, " + callBase + ", b:, return, c: | Object, return, catch a b c", "Stack map does not match", "Constructor must call"},
	{"m()LObject;, new Object, areturn", badType, "Expecting to find object/array on stack"},
	{"m()LString;, new String, dup, invokespecial Object <init> ()V, areturn", "Call to wrong <init> method", "Call to wrong initialization method"},
	{"m()LString;, new String, dup, astore_0, goto a, a: new0 | new0, invokespecial String <init> ()V, aload_0, areturn", accepted, accepted},
	{"m(I)V, new String, a: I | new0, iload_0, ifeq a, invokespecial String <init> ()V, return", accepted, accepted},

	// Protected members and invokespecial.
	{"n()I, aload_0, getfield Super modCount I, ireturn", accepted, accepted},
	{"m(LSuper;)I, aload_0, getfield Super modCount I, ireturn", "Bad access to protected data in getfield", "Bad access to protected data"},
	{"m(LString;)LObject;, aload_0, invokevirtual Object clone ()LObject;, areturn", "Bad access to protected data in invokevirtual", "Bad access to protected data"},
	{"m([I)LObject;, aload_0, invokevirtual Object clone ()LObject;, areturn", accepted, accepted},
	{"m()V, new Super, invokespecial Super <init> ()V, return", "Bad access to protected <init> method", "Bad access to protected data"},
	{"n()I, aload_0, invokespecial Object hashCode ()I, ireturn", accepted, accepted},
	{"n()I, aload_0, invokespecial String length ()I, ireturn", "current class isn't assignable to reference class", "Illegal use of nonvirtual function call"},
	{"m(LSuper;)I, aload_0, invokespecial Super hashCode ()I, ireturn", badType, "Incompatible object argument"},

	// Subroutines.
	{"m()LString;, iconst_0, istore_0, jsr s, iinc 0, ldc x, astore_0, jsr s, aload_0, areturn, s:, astore_1, ret 1", "VerifyError", accepted},
	{"m(LString;)LString;, jsr s, aload_0, areturn, s:, astore_1, iconst_0, istore_0, ret 1", "VerifyError", "Register 0 contains wrong type"},
	{"m(I)I, jsr s, iload_0, ireturn, s:, astore_1, jsr t, ret 1, t:, astore_2, fconst_0, fstore_0, ret 2", "VerifyError", "Register 0 contains wrong type"},
	{"m()V, jsr s, return, s:, astore_1, jsr t, return, t:, astore_2, ret 1", "VerifyError", accepted},
	{"m(I)V, a:, jsr s, return, s:, astore_1, iload_0, ifeq a, ret 1", "VerifyError", accepted},
	{"m()V, jsr s, return, s:, astore_0, jsr s, ret 0", "VerifyError", "Recursive call to jsr entry"},
	{"m()V, jsr s, ret 0, s:, astore_0, ret 0", "VerifyError", "Illegal return from subroutine"},
	{"m(I)V, ret 0", "VerifyError", "Register 0 does not contain return address"},
	{"m()LObject;, jsr s, s:, astore_0, aload_0, areturn", "VerifyError", "Register 0 contains wrong type"},
	{"m(I)V, jsr s, return, s:, astore_1, iload_0, ifeq a, ret 1, a:, ret 1", "VerifyError", "Multiple returns to single jsr"},
}

func TestMethods(t *testing.T) {
	f := newFixture(t)
	for i, m := range methods {
		for version, wanted := range map[uint16]string{52: m.checked, 49: m.inferred} {
			name := fmt.Sprintf("p/C%d_%d", i, version)
			c, err := f.link(assemble(name, version, m.source), false)
			if wanted != accepted {
				assert.ErrorContains(t, err, wanted, "%s: %s", name, m.source)
			} else if assert.NoError(t, err, "%s: %s", name, m.source) {
				_, err := code.Decode(f.arena, &c.Methods.All()[0], 0)
				assert.NoError(t, err, "%s: %s", name, m.source)
			}
		}
	}
}

func TestTheErrorSaysWhereAndWhyEachTime(t *testing.T) {
	f := newFixture(t)
	const message = "java.lang.VerifyError: Bad return type\nException Details:\n  Location:\n    p/C.m([I)Ljava/lang/String; @1: areturn\n" +
		"  Reason:\n    Type '[I' is not assignable to 'java/lang/String'\n"
	c, err := f.link(assemble("p/C", 52, "m([I)LString;, aload_0, areturn"), false)
	assert.EqualError(t, err, message)
	assert.EqualError(t, f.Initialize(f.main, c), message)
	_, err = f.link(assemble("p/D", 49, "m()V, nop"), false)
	assert.EqualError(t, err, "java.lang.VerifyError: (class: p/D, method: m signature: ()V) Falling off the end of the code")
}

func TestOnlyVersion50FallsBackOnInference(t *testing.T) {
	f := newFixture(t)
	const unmapped = "m(I)V, iload_0, ifeq a, a:, return"
	_, err := f.link(assemble("p/A", 50, unmapped), false)
	assert.NoError(t, err)
	_, err = f.link(assemble("p/B", 51, unmapped), false)
	assert.ErrorContains(t, err, "Expecting a stackmap frame at branch target 4")
	_, err = f.link(assemble("p/C", 50, "m()V, pop, return"), false)
	assert.ErrorContains(t, err, "Operand stack underflow")
	_, err = f.link(assemble("p/D", 50, "m()V, return, maps 0 1"), false)
	assert.ErrorContains(t, err, "StackMapTable format error")
}

func TestAHiddenClassIsNotWhatItsNameMeans(t *testing.T) {
	f := newFixture(t)
	file := assemble("p/C", 52, "m(LThis;)I, aload_0, getfield This f I, ireturn")
	_, err := f.link(file, false)
	require.NoError(t, err)
	_, err = f.link(file, true)
	assert.ErrorContains(t, err, badType)
}

func TestReturnAddressesThatTheInterpreterWouldConfuseAreRefused(t *testing.T) {
	f := newFixture(t)
	_, err := f.link(assemble("p/A", 49, "m()V, jsr s, return, s:, jsr t, return, t:, astore_0, astore_1, ret 1"), false)
	assert.ErrorContains(t, err, "Return address left on the stack at jsr")
	_, err = f.link(assemble("p/B", 49, "m()V, jsr s, return, s:, dup, astore_0, astore_1, ret 0"), false)
	assert.ErrorContains(t, err, "Return address stored in two registers")
}

// The order of merges decides which classes are loaded. As on HotSpot, the ret first returns to the last
// jsr with that caller's own local, which meets Object only when the subroutine is seen to use it.
func TestARetReturnsToEveryJsrThatHasBeenReached(t *testing.T) {
	_, err := newFixture(t).link(assemble("p/A", 49, "m(LObject;I)V, iload_1, ifeq a, aconst_null, checkcast Absent, astore_0, goto e, "+
		"a:, jsr s, return, s:, astore_2, goto t, b:, aload_0, pop, t:, iload_1, ifeq b, ret 2, e:, jsr s, return"), false)
	assert.ErrorContains(t, err, "NoClassDefFoundError")
}

func TestCostlyMethodsAreRefused(t *testing.T) {
	f := newFixture(t)
	var joins, calls strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&joins, ", goto a%d, a%[1]d:", i)
	}
	_, err := f.link(assemble("p/A", 49, "m()V, locals 60000"+joins.String()+", return"), false)
	assert.NoError(t, err, "locals that are never named cost nothing")
	_, err = f.link(assemble("p/C", 49, "m()V, locals 60000, iconst_0, bytes 196 54 234 0"+joins.String()+", return"), false) // wide istore
	assert.ErrorContains(t, err, "Method is too complex to verify")

	// Each subroutine calls the next twice, so the copies double forty times.
	for i := range 40 {
		fmt.Fprintf(&calls, ", s%d:, astore %[1]d, jsr s%d, jsr s%[2]d, ret %[1]d", i, i+1)
	}
	c, err := f.link(assemble("p/B", 49, "m()V, locals 41, jsr s0, return"+calls.String()+", s40:, astore 40, ret 40"), false)
	require.NoError(t, err)
	_, err = code.Decode(f.arena, &c.Methods.All()[0], 0)
	assert.ErrorContains(t, err, "the method is too large once decoded")
}

func (f *fixture) javaBase(t testing.TB) (classes []*core.Class) {
	for resource := range f.Image().Names() {
		path, inBase := strings.CutPrefix(resource, "/java.base/")
		if name, isClass := strings.CutSuffix(path, ".class"); inBase && isClass && name != "module-info" {
			c, err := f.BootClass(f.main, name)
			require.NoError(t, err)
			classes = append(classes, c)
		}
	}
	require.Greater(t, len(classes), 5000)
	return classes
}

func TestEveryClassOfJavaBaseIsAccepted(t *testing.T) {
	f := newFixture(t)
	for _, c := range f.javaBase(t) {
		assert.NoError(t, f.Link(f.main, c))
	}
}

func BenchmarkJavaBase(b *testing.B) {
	f := newFixture(b)
	classes := f.javaBase(b)
	b.ReportAllocs()
	for b.Loop() {
		for _, c := range classes {
			c.State.Store(uint32(core.Loaded))
			if err := f.Link(f.main, c); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(len(classes)), "classes/op")
}
