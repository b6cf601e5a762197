// All six states of one thread, its stack as another thread sees it, and thread attributes.
// also: -XX:ActiveProcessorCount=1
import java.util.StringJoiner;
import java.util.concurrent.locks.LockSupport;

public class ThreadStates {
    static final Object lock = new Object();
    static volatile int stage;

    static void journey() throws InterruptedException {
        stage = 1;
        while (stage == 1) Thread.onSpinWait();
        synchronized (lock) {
            while (stage < 3) lock.wait();
            while (stage < 4) lock.wait(600_000);
        }
        while (stage < 5) LockSupport.park();
        while (stage < 6) LockSupport.parkNanos(600_000_000_000L);
    }

    public static void main(String[] args) throws Throwable {
        ThreadGroup group = new ThreadGroup("looms");
        Thread t = new Thread(group, () -> attemptRun("journey", ThreadStates::journey), "traveller");
        t.setPriority(3);
        show(t.getState(), t.isAlive(), t.isDaemon(), t.getPriority(), t.getStackTrace().length, group.getParent().getName());
        t.join();
        t.start();
        while (stage == 0) Thread.yield();
        show(t.getState(), t.isAlive(), group.activeCount(), Thread.getAllStackTraces().containsKey(t));
        attemptRun("second start", t::start);
        attemptRun("setDaemon", () -> t.setDaemon(true));
        synchronized (lock) { stage = 2; show(awaitState(t, Thread.State.BLOCKED), t.getStackTrace()[0].getMethodName()); }
        show(awaitState(t, Thread.State.WAITING));
        synchronized (lock) { stage = 3; lock.notify(); show("notified", awaitState(t, Thread.State.BLOCKED)); }
        show(awaitState(t, Thread.State.TIMED_WAITING));
        synchronized (lock) { stage = 4; lock.notify(); }
        show("parked", awaitState(t, Thread.State.WAITING));
        stage = 5;
        LockSupport.unpark(t);
        show("parked", awaitState(t, Thread.State.TIMED_WAITING));
        t.join(5);
        t.setName("arrived");
        stage = 6;
        LockSupport.unpark(t);
        synchronized (t) { while (t.isAlive()) t.wait(); }
        show(t.getState(), t.getName(), t.getThreadGroup(), t.getStackTrace().length);
        attemptRun("restart", t::start);
        Thread main = Thread.currentThread();
        show(main.getName(), main.getState(), main.getPriority(), main.getThreadGroup().getName(), new Thread().getName());
    }

    /** Prints "ok", or the class of what was thrown. */
    static void attemptRun(String label, Action body) {
        try { body.run(); show(label, "ok"); } catch (Throwable t) { show(label, "threw", t.getClass().getName()); }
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
