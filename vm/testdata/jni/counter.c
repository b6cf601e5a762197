#include <jni.h>
#include <pthread.h>

/* Like most libraries, this one takes it that there is one VM. */
static JavaVM *vm;
static jclass counter;
static jmethodID add;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *given, void *reserved) {
    JNIEnv *env;
    if (vm || (*given)->GetEnv(given, (void **)&env, JNI_VERSION_1_8) != JNI_OK) return JNI_ERR;
    vm = given;
    counter = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "Counter"));
    add = (*env)->GetStaticMethodID(env, counter, "add", "()V");
    return JNI_VERSION_1_8;
}

static void *count(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    for (int i = 0; i < 100; i++) (*env)->CallStaticVoidMethod(env, counter, add);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

JNIEXPORT void JNICALL Java_Counter_count(JNIEnv *env, jclass self) {
    pthread_t thread;
    pthread_create(&thread, NULL, count, NULL);
    count(NULL);
    pthread_join(thread, NULL);
}
