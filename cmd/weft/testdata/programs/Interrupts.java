// Interrupting each kind of blocking call, before it starts and while it blocks; park and its permit.
// also: -XX:+VerifyHeap -XX:CollectEvery=200
import java.util.StringJoiner;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

public class Interrupts {
    static void check(String label, Action blocking) throws InterruptedException {
        for (boolean early : new boolean[] {true, false}) {
            Thread t = spawn(() -> {
                if (early) Thread.currentThread().interrupt();
                try { blocking.run(); show(label, "returned, flag", Thread.interrupted()); }
                catch (InterruptedException e) { show(label, "interrupted, flag", Thread.interrupted()); }
            });
            if (!early) {
                while (t.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
                t.interrupt();
            }
            t.join();
        }
    }

    public static void main(String[] args) throws Throwable {
        Object lock = new Object();
        Thread main = Thread.currentThread();
        ReentrantLock held = new ReentrantLock();
        held.lock();
        check("sleep", () -> Thread.sleep(Long.MAX_VALUE));
        check("wait", () -> { synchronized (lock) { try { while (true) lock.wait(); } finally { show(" holds", Thread.holdsLock(lock)); } } });
        check("timed wait", () -> { synchronized (lock) { while (true) lock.wait(Long.MAX_VALUE); } });
        check("join", main::join);
        check("take", new LinkedBlockingQueue<>()::take);
        check("lockInterruptibly", held::lockInterruptibly);
        check("park", () -> { do LockSupport.park(); while (!Thread.currentThread().isInterrupted()); });
        Thread blocked;
        synchronized (lock) {
            blocked = spawn(() -> { synchronized (lock) { show("entered, flag", Thread.currentThread().isInterrupted()); } });
            awaitState(blocked, Thread.State.BLOCKED);
            blocked.interrupt();
            Thread.sleep(10);
            show("monitor entry is not interruptible");
        }
        blocked.join();
        main.interrupt();
        show(main.isInterrupted(), Thread.interrupted(), Thread.interrupted());

        LockSupport.unpark(main);
        LockSupport.park();
        LockSupport.parkNanos(1_000_000);
        LockSupport.parkNanos(-1);
        LockSupport.parkUntil(1);
        LockSupport.unpark(blocked);
        AtomicInteger ball = new AtomicInteger();
        Thread partner = spawn(() -> {
            for (int i = 1; i < 4000; i += 2) { while (ball.get() != i) LockSupport.park("blocker"); ball.incrementAndGet(); LockSupport.unpark(main); }
        });
        while (!"blocker".equals(LockSupport.getBlocker(partner))) Thread.sleep(1);
        for (int i = 2; i <= 4000; i += 2) { ball.incrementAndGet(); LockSupport.unpark(partner); while (ball.get() != i) LockSupport.park(); }
        partner.join();
        show("park ping-pong", ball, LockSupport.getBlocker(partner));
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
