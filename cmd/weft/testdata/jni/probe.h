#include <jni.h>

#define J(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL SYMBOL(CLASS, name)(JNIEnv *env, jobject self, ##__VA_ARGS__)
#define SYMBOL(class, name) PASTE(class, name)
#define PASTE(class, name) Java_##class##_##name
