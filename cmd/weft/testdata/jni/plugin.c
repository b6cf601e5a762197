#include <stdio.h>
#include "probe.h"

static int count;
static jint next(JNIEnv *env, jclass self) { return ++count; }

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNINativeMethod method = {"next", "()I", next};
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    jclass plugin = J(FindClass, "Libraries$Plugin");
    if (!plugin) return JNI_ERR;
    J(RegisterNatives, plugin, &method, 1);
    return J(CallStaticIntMethod, plugin, J(GetStaticMethodID, plugin, "version", "()I"));
}

JNIEXPORT void JNICALL JNI_OnUnload(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    jclass system = J(FindClass, "java/lang/System");
    jmethodID set = J(GetStaticMethodID, system, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
    J(CallStaticObjectMethod, system, set, J(NewStringUTF, "unloaded"), J(NewStringUTF, "true"));
}
