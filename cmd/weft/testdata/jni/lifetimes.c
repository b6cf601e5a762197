#define CLASS Lifetimes
#include <stdatomic.h>
#include <unistd.h>
#include "probe.h"

static void run(JNIEnv *env, jobject task) { J(CallVoidMethod, task, J(GetMethodID, J(GetObjectClass, task), "run", "()V")); }

/* Together the arrays are many times the heap. */
NATIVE(jobject, churn, jobject kept, jobject collect) {
    jobject survivor = J(NewLocalRef, kept);
    J(DeleteLocalRef, kept);
    J(DeleteLocalRef, self);
    for (int i = 0; i < 1000; i++) {
        J(DeleteLocalRef, J(NewByteArray, 100000));
        if (J(PushLocalFrame, 4) != JNI_OK) return NULL;
        J(NewByteArray, 100000);
        jobject inner = J(PopLocalFrame, J(NewLocalRef, survivor));
        J(DeleteLocalRef, survivor);
        survivor = inner;
    }
    J(PushLocalFrame, 1); /* never popped */
    run(env, collect);
    return survivor;
}

NATIVE(jlong, global, jobject o) { return (jlong)J(NewGlobalRef, o); }
NATIVE(jlong, weak, jobject o) { return (jlong)J(NewWeakGlobalRef, o); }
NATIVE(jobject, get, jlong reference) { return (jobject)reference; }
NATIVE(jboolean, cleared, jlong reference) { return J(IsSameObject, (jobject)reference, NULL); }
NATIVE(jint, kind, jlong reference) { return J(GetObjectRefType, reference ? (jobject)reference : self); }
NATIVE(void, delete, jlong reference) {
    if (J(GetObjectRefType, (jobject)reference) == JNIGlobalRefType) J(DeleteGlobalRef, (jobject)reference);
    else J(DeleteWeakGlobalRef, (jobject)reference);
}

/* Adds one to a part of an array, and stays in the critical region while it is held. */
static atomic_int held, inside;
NATIVE(void, hold, jboolean on) { held = on; }
NATIVE(jint, inside) { return inside; }
NATIVE(void, increment, jintArray array, jint from, jint to) {
    jint *p = J(GetPrimitiveArrayCritical, array, NULL);
    for (inside++; held;) usleep(100);
    while (from < to) p[from++]++;
    inside--;
    J(ReleasePrimitiveArrayCritical, array, p, JNI_ABORT);
}
