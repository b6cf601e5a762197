#include <jni.h>

static jfieldID field;
static jmethodID method;

JNIEXPORT void JNICALL Java_Calls_prepare(JNIEnv *env, jclass type) {
    field = (*env)->GetFieldID(env, type, "field", "I");
    method = (*env)->GetMethodID(env, type, "method", "(I)I");
}

JNIEXPORT jint JNICALL Java_Calls_add(JNIEnv *env, jclass type, jint a, jint b) { return a + b; }

JNIEXPORT jobject JNICALL Java_Calls_pick(JNIEnv *env, jobject self, jobject other, jdouble d, jlong j) { return d < j ? self : other; }

JNIEXPORT jint JNICALL Java_Calls_readField(JNIEnv *env, jobject self) { return (*env)->GetIntField(env, self, field); }

JNIEXPORT jint JNICALL Java_Calls_callBack(JNIEnv *env, jobject self, jint value) {
    jint result = (*env)->CallIntMethod(env, self, method, value);
    return (*env)->ExceptionCheck(env) ? 0 : result;
}

JNIEXPORT jint JNICALL Java_Calls_firstOf(JNIEnv *env, jclass type, jbyteArray array) {
    jbyte *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL), first = elements[0];
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, JNI_ABORT);
    return first;
}

JNIEXPORT jstring JNICALL Java_Calls_echo(JNIEnv *env, jclass type, jstring text) {
    const char *chars = (*env)->GetStringUTFChars(env, text, NULL);
    jstring copy = (*env)->NewStringUTF(env, chars);
    (*env)->ReleaseStringUTFChars(env, text, chars);
    return copy;
}
