// wait releases every level of one monitor only, and takes them back; timeouts; calls without the monitor.
// also: -XX:+UseHeavyMonitors
import java.util.StringJoiner;

public class WaitNotify {
    static final Object lock = new Object(), other = new Object();
    static boolean go;
    static int turn, permits, passed;

    public static void main(String[] args) throws Throwable {
        attemptRun("wait", () -> lock.wait());
        attemptRun("timed wait", () -> lock.wait(1));
        attemptRun("notify", () -> lock.notify());
        attemptRun("notifyAll, holding another", () -> { synchronized (other) { lock.notifyAll(); } });
        synchronized (lock) {
            spawn(() -> attemptRun("notify, held by another thread", () -> lock.notify())).join();
            attemptRun("negative", () -> lock.wait(-1));
            attemptRun("nanos", () -> lock.wait(0, 1_000_000));
            attemptRun("no waiters", () -> lock.notify());
            attemptRun("times out", () -> { lock.wait(5); lock.wait(0, 1); });
        }
        Thread waiter = spawn(() -> {
            synchronized (other) {
                synchronized (lock) {
                    synchronized (lock) { while (!go) lock.wait(); }
                    show("one level left", Thread.holdsLock(lock));
                }
                show("none left", Thread.holdsLock(lock));
            }
        });
        awaitState(waiter, Thread.State.WAITING);
        Thread wantsOther = spawn(() -> { synchronized (other) { show("got the other monitor"); } });
        show(awaitState(wantsOther, Thread.State.BLOCKED));
        synchronized (lock) { go = true; lock.notify(); Thread.sleep(10); show("notify keeps the monitor"); }
        wantsOther.join();

        StringBuilder order = new StringBuilder();
        inParallel(4, id -> {
            for (int i = 0; i < 500; i++) synchronized (lock) {
                while (turn % 4 != id) lock.wait();
                if (turn++ < 12) order.append(id);
                lock.notifyAll();
            }
        });
        show(order, turn);
        inParallel(9, id -> { // single notifications, none of which may be lost
            for (int i = 0; i < (id == 0 ? 800 : 100); i++) synchronized (lock) {
                if (id == 0) { permits++; lock.notify(); continue; }
                while (permits == 0) lock.wait();
                permits--;
                passed++;
            }
        });
        show(permits, passed);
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

    static Thread.State awaitState(Thread thread, Thread.State wanted) throws InterruptedException {
        while (thread.getState() != wanted) Thread.sleep(1);
        return wanted;
    }

    interface Action { void run() throws Throwable; }

    static void show(Object... facts) {
        StringJoiner line = new StringJoiner(" ");
        for (Object fact : facts) line.add(String.valueOf(fact));
        System.out.println(line);
    }
}
