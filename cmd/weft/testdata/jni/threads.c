#define CLASS Threads
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>
#include "probe.h"

static JavaVM *vm(void) {
    JavaVM *found = NULL;
    jsize count;
    return JNI_GetCreatedJavaVMs(&found, 1, &count) == JNI_OK && count == 1 ? found : NULL;
}

static void run(JNIEnv *env, jobject task) {
    jclass runnable = J(FindClass, "java/lang/Runnable");
    J(CallVoidMethod, task, J(GetMethodID, runnable, "run", "()V"));
    J(DeleteLocalRef, runnable);
}
NATIVE(void, run, jobject task) { run(env, task); }

NATIVE(jboolean, invocation) {
    JavaVM *own;
    void *got, *again, *unknown;
    return J(GetJavaVM, &own) == JNI_OK && own == vm() && J(GetVersion) >= JNI_VERSION_10 &&
           (*own)->GetEnv(own, &got, JNI_VERSION_1_6) == JNI_OK && got == env &&
           (*own)->AttachCurrentThread(own, &again, NULL) == JNI_OK && again == env &&
           (*own)->GetEnv(own, &unknown, 0x7f0000) == JNI_EVERSION && (*own)->DetachCurrentThread(own) == JNI_ERR;
}

static __thread JNIEnv *remembered;
static __thread int calls;
NATIVE(jint, countOnThread) {
    if (!remembered) remembered = env;
    return remembered == env ? ++calls : -1;
}

NATIVE(void, lock, jobject o) { J(MonitorEnter, o); }
NATIVE(void, unlock, jobject o) { J(MonitorExit, o); }

struct job { jobject task, group; int how; };
enum { NAMED, ANONYMOUS, DAEMON, LEAVES_LOCKED, DETACHES_LATE, STAYS };

static void detach(void *unused) { (*vm())->DetachCurrentThread(vm()); }

static void *visit(void *argument) {
    struct job job = *(struct job *)argument;
    JavaVMAttachArgs named = {JNI_VERSION_1_8, "from-c", job.group};
    JNIEnv *env;
    pthread_key_t key;
    if ((*vm())->GetEnv(vm(), (void **)&env, JNI_VERSION_1_8) != JNI_EDETACHED) return NULL;
    if (job.how == DAEMON || job.how == STAYS) (*vm())->AttachCurrentThreadAsDaemon(vm(), (void **)&env, &named);
    else (*vm())->AttachCurrentThread(vm(), (void **)&env, job.how == ANONYMOUS ? NULL : &named);
    if (!J(FindClass, "Threads")) return NULL;
    if (job.how == LEAVES_LOCKED) J(MonitorEnter, job.task);
    run(env, job.task);
    while (job.how == STAYS) pause();
    if (job.how != DETACHES_LATE) detach(NULL);
    else if (!pthread_key_create(&key, detach)) pthread_setspecific(key, env);
    return NULL;
}
NATIVE(void, visit, jobject task, jobject group, jint how) {
    static struct job job;
    pthread_t thread;
    pthread_attr_t small;
    job = (struct job){J(NewGlobalRef, task), J(NewGlobalRef, group), how};
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 512 << 10);
    pthread_create(&thread, &small, visit, &job);
    if (how != STAYS) pthread_join(thread, NULL);
}

/* Returns only once so many threads are in it. */
static atomic_int arrived;
NATIVE(void, meet, jint parties) {
    for (arrived++; arrived < parties;) usleep(200);
}

/* The handler needs more stack than a goroutine has to spare. */
static atomic_int handled;
static void handle(int number) {
    volatile char room[12000];
    for (int i = 0; i < sizeof room; i++) room[i] = -1;
    handled++;
}
NATIVE(jlong, listen) {
    signal(SIGUSR1, handle);
    return pthread_self();
}
NATIVE(jint, pester, jlong thread) {
    for (int i = 0; i < 50; i++) {
        pthread_kill(thread, SIGUSR1);
        while (handled == i) usleep(50);
    }
    return handled;
}
