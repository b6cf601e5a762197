// synchronized: recursion, release on exceptions, static methods, unnested ownership checks and mutual exclusion.
// also: -XX:-UseBiasedLocking
import java.util.Arrays;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

public class Monitors {
    static int staticCount;
    int count;

    static synchronized void bumpStatic() { staticCount++; }
    synchronized void bump() { count++; }
    synchronized int recurse(int n) { return n == 0 ? 0 : 1 + recurse(n - 1); }
    synchronized void fail(int n) { if (n == 0) throw new IllegalStateException(); synchronized (this) { fail(n - 1); } }
    static synchronized boolean holdsClass() { return Thread.holdsLock(Monitors.class); }
    static int nest(Object[] locks, int i) {
        if (i == locks.length) return (int) Arrays.stream(locks).filter(Thread::holdsLock).count();
        synchronized (locks[i]) { return nest(locks, i + 1); }
    }

    public static void main(String[] args) throws Throwable {
        Monitors m = new Monitors();
        show(m.recurse(1000), Thread.holdsLock(m), holdsClass(), Thread.holdsLock(Monitors.class));
        attemptRun("unwinding", () -> m.fail(50));
        spawn(() -> { synchronized (m) { show("free after unwinding"); } }).join();
        synchronized (m) {
            attemptRun("inner frames only", () -> m.fail(3));
            show("still held", Thread.holdsLock(m));
            spawn(() -> show("held by the other thread", Thread.holdsLock(m))).join();
        }
        Object[] locks = Stream.generate(Object::new).limit(300).toArray();
        show("nested", nest(locks, 0), Thread.holdsLock(locks[0]));
        int[] arrayAsLock = {0};
        inParallel(6, id -> {
            for (int i = 0; i < 20_000; i++) {
                m.bump();
                bumpStatic();
                synchronized (Monitors.class) { staticCount += 2; }
                synchronized (arrayAsLock) { synchronized (m) { arrayAsLock[0]++; m.bump(); } }
            }
        });
        show(m.count, staticCount, arrayAsLock[0]);
        attempt("holdsLock(null)", () -> Thread.holdsLock(null));
    }

    /** Prints the result, or the class of what was thrown. */
    static void attempt(String label, Callable<?> body) {
        try { show(label, "->", body.call()); } catch (Throwable t) { show(label, "threw", t.getClass().getName()); }
    }

    /** Prints "ok", or the class of what was thrown. */
    static void attemptRun(String label, Action body) {
        try { body.run(); show(label, "ok"); } catch (Throwable t) { show(label, "threw", t.getClass().getName()); }
    }

    interface Worker { void run(int id) throws Throwable; }

    static void inParallel(int count, Worker worker) throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) { int id = i; threads[i] = spawn(() -> worker.run(id)); }
        for (Thread t : threads) t.join();
    }

    static Thread spawn(Action body) {
        Thread thread = new Thread(() -> {
            try { body.run(); } catch (Throwable t) { show("thread failed:", t); throw new AssertionError(t); }
        });
        thread.start();
        return thread;
    }

    interface Action { void run() throws Throwable; }

    static void show(Object... facts) {
        StringJoiner line = new StringJoiner(" ");
        for (Object fact : facts) line.add(String.valueOf(fact));
        System.out.println(line);
    }
}
