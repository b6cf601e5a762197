#define CLASS Values
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "probe.h"

static char text[4096];
#define SAY(...) snprintf(text + strlen(text), sizeof text - strlen(text), __VA_ARGS__)
static jstring said(JNIEnv *env) {
    jstring result = J(NewStringUTF, text);
    text[0] = 0;
    return result;
}

NATIVE(jstring, many, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jobject none, jfloat f, jdouble d1, jdouble d2,
       jdouble d3, jdouble d4, jdouble d5, jdouble d6, jdouble d7, jfloat f2, jstring last, jdouble d8) {
    SAY("%d %d %d %d %d %ld %d %g %g %g %g %g %g %g %g %g %d %g", z, b, c, s, i, (long)j, none == NULL, f, d1, d2, d3, d4, d5, d6, d7, f2,
        J(GetStringLength, last), d8);
    return said(env);
}

/* Each leaves bits in the register that are no part of its result. */
NATIVE(jlong, asBoolean, jlong bits) { return bits; }
NATIVE(jlong, asByte, jlong bits) { return bits; }
NATIVE(jlong, asChar, jlong bits) { return bits; }
NATIVE(jlong, asShort, jlong bits) { return bits; }
NATIVE(jlong, asInt, jlong bits) { return bits; }

NATIVE(jint, over_1loaded__I, jint value) { return 1; }
NATIVE(jint, over_1loaded___3Ljava_lang_String_2, jobject value) { return 2; }
JNIEXPORT jfloat JNICALL Java_Values_00024Inner_caf_000e9(JNIEnv *env, jobject self, jfloat value) { return value / 2; }

#define EACH_PRIMITIVE(F) F(Boolean, jboolean, z, "Z") F(Byte, jbyte, b, "B") F(Char, jchar, c, "C") F(Short, jshort, s, "S") \
    F(Int, jint, i, "I") F(Long, jlong, j, "J") F(Float, jfloat, f, "F") F(Double, jdouble, d, "D")

#define FORWARD(Type, type, member, code)                                                          \
    static type virtual##Type(JNIEnv *env, jobject self, jmethodID m, ...) {                       \
        va_list args;                                                                              \
        va_start(args, m);                                                                         \
        return J(Call##Type##MethodV, self, m, args);                                              \
    }                                                                                              \
    static type exact##Type(JNIEnv *env, jobject self, jclass c, jmethodID m, ...) {               \
        va_list args;                                                                              \
        va_start(args, m);                                                                         \
        return J(CallNonvirtual##Type##MethodV, self, c, m, args);                                 \
    }                                                                                              \
    static type static##Type(JNIEnv *env, jclass c, jmethodID m, ...) {                            \
        va_list args;                                                                              \
        va_start(args, m);                                                                         \
        return J(CallStatic##Type##MethodV, c, m, args);                                           \
    }
EACH_PRIMITIVE(FORWARD)

NATIVE(jstring, calls) {
    jclass c = J(FindClass, "Values");
#define CALL(Type, type, member, code) {                                                                                       \
        jmethodID m = J(GetMethodID, c, "next", "(" code ")" code), sm = J(GetStaticMethodID, c, "same", "(" code ")" code);   \
        type x = (type)1.5;                                                                                                    \
        jvalue v = {.member = x};                                                                                              \
        SAY(code " %g %g %g", (double)J(Call##Type##Method, self, m, x), (double)virtual##Type(env, self, m, x),               \
            (double)J(Call##Type##MethodA, self, m, &v));                                                                      \
        SAY(" %g %g %g", (double)J(CallNonvirtual##Type##Method, self, c, m, x), (double)exact##Type(env, self, c, m, x),      \
            (double)J(CallNonvirtual##Type##MethodA, self, c, m, &v));                                                         \
        SAY(" %g %g %g\n", (double)J(CallStatic##Type##Method, c, sm, x), (double)static##Type(env, c, sm, x),                 \
            (double)J(CallStatic##Type##MethodA, c, sm, &v));                                                                  \
    }
    EACH_PRIMITIVE(CALL)
    return said(env);
}

NATIVE(jobject, spill) {
    jmethodID m = J(GetMethodID, self, "<init>", "(IDIDIDIDIDIDJFLjava/lang/Object;DFD)V");
    return J(NewObject, self, m, 1, 2., 3, 4., 5, 6., 7, 8., 9, 10., 11, 12., 1L << 40, 14.5f, self, 16., 17.5f, 18.);
}

NATIVE(void, swapFields) {
    jclass c = J(GetObjectClass, self);
#define SWAP(Type, type, member, code) {                                                                        \
        jfieldID own = J(GetFieldID, c, #member, code), shared = J(GetStaticFieldID, c, "s" #member, code);     \
        type was = J(Get##Type##Field, self, own);                                                              \
        J(Set##Type##Field, self, own, J(GetStatic##Type##Field, c, shared));                                   \
        J(SetStatic##Type##Field, c, shared, was);                                                              \
    }
    EACH_PRIMITIVE(SWAP)
    SWAP(Object, jobject, l, "Ljava/lang/String;")
}

NATIVE(jobjectArray, arrays) {
    jobjectArray all = J(NewObjectArray, 9, J(FindClass, "java/lang/Object"), self);
    int n = 0;
#define FILL(Type, type, member, code) {                        \
        type##Array a = J(New##Type##Array, 5);                 \
        type one = 1, *p = J(Get##Type##ArrayElements, a, NULL); \
        p[0] = 1;                                               \
        J(Release##Type##ArrayElements, a, p, JNI_COMMIT);      \
        p[1] = 1;                                               \
        J(Release##Type##ArrayElements, a, p, JNI_ABORT);       \
        J(Set##Type##ArrayRegion, a, 2, 1, &one);               \
        p = J(Get##Type##ArrayElements, a, NULL);               \
        J(Get##Type##ArrayRegion, a, 2, 1, &p[4]);              \
        J(Release##Type##ArrayElements, a, p, 0);               \
        J(SetObjectArrayElement, all, n++, a);                  \
    }
    EACH_PRIMITIVE(FILL)
    return all;
}

NATIVE(jstring, strings, jstring s) {
    char utf[32];
    jchar units[2];
    const char *whole = J(GetStringUTFChars, s, NULL);
    for (const char *p = whole; *p; p++) SAY("%02x", *p & 0xff);
    jstring again = J(NewStringUTF, whole);
    J(ReleaseStringUTFChars, s, whole);
    J(GetStringUTFRegion, again, 1, 2, utf);
    J(GetStringRegion, again, 1, 2, units);
    SAY(" %d %d %d %04x %04x", J(GetStringLength, again), J(GetStringUTFLength, s), (int)strlen(utf), units[0], units[1]);
    const jchar *chars = J(GetStringChars, s, NULL);
    again = J(NewString, chars, 1);
    J(ReleaseStringChars, s, chars);
    chars = J(GetStringCritical, again, NULL);
    SAY(" %04x", chars[0]);
    J(ReleaseStringCritical, again, chars);
    return said(env);
}

NATIVE(jstring, buffer, jobject b) {
    SAY("%d %ld", J(GetDirectBufferAddress, b) != NULL, (long)J(GetDirectBufferCapacity, b));
    return said(env);
}
NATIVE(jobject, wrap) {
    static char bytes[] = "from C";
    return J(NewDirectByteBuffer, bytes, 6);
}

NATIVE(jobject, method, jobject m, jclass c) { return J(ToReflectedMethod, c, J(FromReflectedMethod, m), JNI_FALSE); }
NATIVE(jobject, field, jobject f, jclass c) { return J(ToReflectedField, c, J(FromReflectedField, f), JNI_FALSE); }
NATIVE(jclass, superclass, jclass c) { return J(GetSuperclass, c); }
NATIVE(jboolean, assignable, jclass from, jclass to) { return J(IsAssignableFrom, from, to); }
NATIVE(jboolean, instance, jobject o, jclass c) { return J(IsInstanceOf, o, c); }
NATIVE(jobject, module, jclass c) { return J(GetModule, c); }
NATIVE(jobject, allocate, jclass c) { return J(AllocObject, c); }
NATIVE(jclass, find, jstring name) {
    char utf[100];
    J(GetStringUTFRegion, name, 0, J(GetStringLength, name), utf);
    return J(FindClass, utf);
}
NATIVE(jclass, define, jobject loader, jbyteArray file) {
    jbyte *bytes = J(GetByteArrayElements, file, NULL);
    jclass c = J(DefineClass, NULL, loader, bytes, J(GetArrayLength, file));
    J(ReleaseByteArrayElements, file, bytes, JNI_ABORT);
    return c;
}

static jint first(void) { return 1; }
static jint second(void) { return 2; }
NATIVE(jint, rebind, jclass c, jint which) {
    JNINativeMethod m = {"late", "()I", which == 1 ? first : second};
    return which ? J(RegisterNatives, c, &m, 1) : J(UnregisterNatives, c);
}

NATIVE(jobject, fail, jint how) {
    jint ints[4];
    jclass error = J(FindClass, "java/lang/IllegalStateException");
    JNINativeMethod plain = {"same", "(I)I", first};
    switch (how) {
    case 0: J(ThrowNew, error, NULL); break;
    case 1: J(Throw, J(NewObject, error, J(GetMethodID, error, "<init>", "(Ljava/lang/String;)V"), J(NewStringUTF, "made"))); break;
    case 2: J(GetMethodID, self, "same", "(I)I"); break;
    case 3: J(GetMethodID, J(FindClass, "java/lang/Integer"), "<init>", "()V"); break;
    case 4: J(GetFieldID, self, "i", "J"); break;
    case 5: J(GetStaticFieldID, self, "i", "I"); break;
    case 6: J(GetIntArrayRegion, J(NewIntArray, 3), 2, 2, ints); break;
    case 7: J(SetIntArrayRegion, J(NewIntArray, 3), 0, -1, ints); break;
    case 8: J(GetObjectArrayElement, J(NewObjectArray, 1, error, NULL), 1); break;
    case 9: J(SetObjectArrayElement, J(NewObjectArray, 1, error, NULL), 0, self); break;
    case 10: J(NewIntArray, -1); break;
    case 11: J(GetStringRegion, J(NewStringUTF, "ab"), 1, 2, (jchar *)ints); break;
    case 12: J(MonitorExit, self); break;
    case 13: J(RegisterNatives, self, &plain, 1); break;
    case 14: J(CallIntMethod, NULL, J(GetMethodID, self, "next", "(I)I"), 1); break;
    case 15: { /* what may be done while an exception is pending */
        jintArray a = J(NewIntArray, 1);
        jint *p = J(GetIntArrayElements, a, NULL);
        J(ThrowNew, error, "kept");
        J(ReleaseIntArrayElements, a, p, 0);
        J(DeleteLocalRef, a);
        if (!J(ExceptionCheck)) J(ExceptionClear);
        break;
    }
    case 16:
        J(ThrowNew, error, "described");
        J(ExceptionDescribe);
        return J(ExceptionCheck) ? NULL : self;
    }
    return NULL;
}

/* HotSpot crashes on these. */
NATIVE(void, misuse, jint how) {
    switch (how) {
    case 0: J(GetArrayLength, self); break;
    case 1: J(GetStringLength, NULL); break;
    case 2: J(SetIntField, self, J(GetFieldID, self, "i", "I"), 0); break;
    case 3: J(CallStaticVoidMethod, self, NULL); break;
    case 4: J(FatalError, "beyond repair");
    }
}

static void farewell(void) { printf("atexit\n"); }
NATIVE(void, print) {
    printf("buffered by C\n");
    atexit(farewell);
}
