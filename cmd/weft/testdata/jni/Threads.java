// also: --race
// stderr: ^Exception in thread "from-c" java.lang.IllegalStateException: left pending$
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs Java code on the threads of threads.c, and its code on Java's. */
public class Threads {
    static final int NAMED = 0, ANONYMOUS = 1, DAEMON = 2, LEAVES_LOCKED = 3, DETACHES_LATE = 4, STAYS = 5;

    static native void run(Runnable task);
    static native boolean invocation();
    static native int countOnThread();
    static native void lock(Object o);
    static synchronized native void unlock(Object o);
    static native void visit(Runnable task, ThreadGroup group, int how);
    static native void meet(int parties);
    static native long listen();
    static native int pester(long thread);

    static Thread visitor;

    static void together(int count, Runnable task) throws Exception {
        List<Thread> all = new ArrayList<>();
        for (int i = 0; i < count; i++) all.add(new Thread(task));
        all.forEach(Thread::start);
        for (Thread thread : all) thread.join();
    }

    static void attach() {
        for (int how = NAMED; how <= DETACHES_LATE; how++) {
            Runnable task = () -> {
                Thread t = visitor = Thread.currentThread();
                System.out.print(List.of(t.getName().replaceAll("\\d+", "N"), t.getThreadGroup().getName(), t.isDaemon(), t.getState()));
            };
            visit(task, how == DAEMON ? new ThreadGroup("given") : null, how);
            synchronized (task) { System.out.println(" " + visitor.getState()); }
        }
        visit(() -> { throw new IllegalStateException("left pending"); }, null, NAMED);
    }

    static void recurse() { run(Threads::recurse); }

    static void overflow() {
        try { recurse(); } catch (StackOverflowError e) { System.out.println("overflow"); }
    }

    static void lockAndThrow(Object inner, Object o) {
        synchronized (inner) {
            lock(o);
            throw new IllegalStateException();
        }
    }

    static int guarded;

    static void unstructured(Object o) {
        for (int i = 0; i < 3000; i++) {
            try { lockAndThrow(i % 2 == 0 ? o : new Object(), o); } catch (IllegalStateException expected) { guarded++; }
            if (!Thread.holdsLock(o)) throw new AssertionError();
            synchronized (i % 3 == 0 ? o : new Object()) { unlock(o); }
            if (Thread.holdsLock(o)) throw new AssertionError();
        }
    }

    static void signals() throws Exception {
        long self = listen();
        Thread sender = new Thread(() -> System.out.println(pester(self)));
        sender.start();
        while (sender.isAlive()) List.of(new StringBuilder().append(self).reverse().toString());
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("probe");
        System.out.println(invocation());
        attach();
        overflow();
        visit(Threads::overflow, null, NAMED);
        Object o = new Object();
        together(2, () -> unstructured(o));
        System.out.println(guarded);

        AtomicInteger moved = new AtomicInteger();
        together(8, () -> {
            for (int first = countOnThread(), i = 1; i < 20; i++) {
                try { Thread.sleep(1); } catch (InterruptedException e) { throw new AssertionError(e); }
                if (countOnThread() != first + i) moved.incrementAndGet();
            }
        });
        System.out.println(moved);
        int parties = 4 * Runtime.getRuntime().availableProcessors();
        together(parties, () -> meet(parties));
        signals();

        CountDownLatch stayed = new CountDownLatch(1);
        visit(stayed::countDown, null, STAYS);
        stayed.await();
        run(() -> System.exit(3));
    }
}
