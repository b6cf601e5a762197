import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Each argument names a method that sets up one scene. A comment "mark: NAME" lets a test find its line. */
public class Hangs {
    interface Body { void run() throws Exception; }

    static class Left {}
    static class Right {}

    /** A lock that any thread may release. */
    static class Baton extends AbstractQueuedSynchronizer {
        protected boolean tryAcquire(int n) {
            if (!compareAndSetState(0, 1)) return false;
            setExclusiveOwnerThread(Thread.currentThread());
            return true;
        }

        protected boolean tryRelease(int n) {
            setExclusiveOwnerThread(null);
            setState(0);
            return true;
        }
    }

    /** Longer than the watcher needs to report anything. */
    static final long A_WHILE = 900;
    static final Phaser PAIR = new Phaser(2);

    static Thread start(String name, Body body) {
        Thread thread = new Thread(() -> {
            try { body.run(); } catch (InterruptedException e) { /* the scene is over */ } catch (Exception e) { throw new AssertionError(e); }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void meet() { PAIR.arriveAndAwaitAdvance(); }

    static void doze() throws InterruptedException { Thread.sleep(Long.MAX_VALUE); }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static synchronized void nested(Object outer, Object inner, Body body) throws Exception { // mark: method
        synchronized (new Object()) { Thread.yield(); }
        synchronized (outer) {
            try {
                throw new IllegalStateException();
            } catch (IllegalStateException e) {
                synchronized (inner) { // mark: inner
                    body.run();
                }
            }
        }
    }

    static void monitors() {
        Object left = new Left(), right = new Right();
        start("a", () -> nested(new Object(), left, () -> { meet(); synchronized (right) { doze(); } }));
        start("b", () -> {
            synchronized (right) { // mark: right
                meet();
                synchronized (left) { doze(); } // mark: wants-left
            }
        });
    }

    static void locks() {
        Lock left = new ReentrantLock(), right = new ReentrantReadWriteLock().writeLock();
        start("a", () -> {
            left.lock(); // mark: lock
            left.lock();
            meet();
            right.lock();
        });
        start("b", () -> {
            right.lock(); // mark: write-lock
            meet();
            left.lock();
        });
    }

    static class Egg { static { meet(); Hen.touch(); } static void touch() {} }
    static class Hen { static { meet(); Egg.touch(); } static void touch() {} }

    static void initializers() {
        start("a", () -> Egg.touch()); // mark: egg
        start("b", () -> Hen.touch());
    }

    static class Eager implements Body {
        static { try { start("helper", new Eager()).join(); } catch (InterruptedException e) { throw new AssertionError(e); } }
        static void touch() {}
        public void run() { touch(); }
    }

    static void initializerJoins() { start("a", () -> Eager.touch()); }

    static void joins() {
        Object left = new Left();
        start("parent", () -> { synchronized (left) { start("child", () -> { synchronized (left) { doze(); } }).join(); } });
    }

    static void upgrade() throws Exception {
        ReadWriteLock lock = new ReentrantReadWriteLock();
        // The second reader of three is neither the first nor the cached one.
        lock.readLock().lock();
        start("upgrader", () -> { lock.readLock().lock(); meet(); meet(); lock.writeLock().lock(); });
        meet();
        start("last", () -> { lock.readLock().lock(); lock.readLock().unlock(); }).join();
        meet();
    }

    static void behindWriter() throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        Object left = new Left();
        start("reader", () -> { lock.readLock().lock(); meet(); synchronized (left) { doze(); } });
        start("late", () -> {
            synchronized (left) {
                meet();
                await(start("writer", () -> lock.writeLock().lock()), Thread.State.WAITING);
                lock.readLock().lock();
            }
        });
    }

    static void orphan() throws Exception {
        Lock lock = new ReentrantLock();
        start("gone", () -> lock.lock()).join(); // mark: gone
        start("heir", lock::lock);
    }

    static void orphanedRead() throws Exception {
        ReadWriteLock lock = new ReentrantReadWriteLock();
        start("gone", () -> lock.readLock().lock()).join();
        start("heir", () -> lock.writeLock().lock());
    }

    static void signaled() throws Exception {
        Lock lock = new ReentrantLock();
        Condition ready = lock.newCondition();
        Object left = new Left();
        await(start("a", () -> { synchronized (left) { lock.lock(); ready.await(); } }), Thread.State.WAITING);
        start("b", () -> { lock.lock(); ready.signal(); synchronized (left) { doze(); } });
    }

    static void lockout() throws Exception {
        Object left = new Left(), right = new Right();
        await(start("a", () -> { synchronized (left) { synchronized (right) { right.wait(); } } }), Thread.State.WAITING);
        start("b", () -> { synchronized (right) { synchronized (left) { right.notify(); } } });
    }

    static ExecutorService pool(int size, int most, BlockingQueue<Runnable> queue) {
        return new ThreadPoolExecutor(size, most, 1, TimeUnit.DAYS, queue, work -> {
            Thread thread = new Thread(() -> work.run(), "worker");
            thread.setDaemon(true);
            return thread;
        });
    }

    static void starvation() {
        ExecutorService pool = pool(2, 9, new LinkedBlockingQueue<>());
        pool.submit(() -> { meet(); return pool.submit(() -> 1).get(); });
        pool.submit(() -> { meet(); return CompletableFuture.supplyAsync(() -> 2, pool).join(); });
    }

    static void runningTask() {
        Object left = new Left();
        start("a", () -> { synchronized (left) { pool(1, 1, new ArrayBlockingQueue<>(1)).submit(() -> { synchronized (left) { return 1; } }).get(); } });
    }

    static void standstill() throws Exception {
        start("idler", LockSupport::park);
        new CountDownLatch(1).await();
    }

    /** Waits that look like hangs for a while, and all end. */
    static void harmless() throws Exception {
        Lock left = new ReentrantLock(), right = new ReentrantLock(), up = new ReentrantLock(), down = new ReentrantLock();
        Thread polite = start("polite", () -> { left.lock(); try { meet(); right.lockInterruptibly(); } finally { left.unlock(); } });
        Thread firm = start("firm", () -> { right.lock(); meet(); left.lock(); });
        Phaser both = new Phaser(2);
        Thread timed = start("timed", () -> { up.lock(); try { both.arriveAndAwaitAdvance(); down.tryLock(1, TimeUnit.DAYS); } finally { up.unlock(); } });
        Thread untimed = start("untimed", () -> { down.lock(); both.arriveAndAwaitAdvance(); up.lock(); });

        Thread idler = start("idler", () -> Thread.currentThread().join());
        Baton baton = new Baton();
        start("first runner", () -> baton.acquire(1)).join();
        Thread runner = start("second runner", () -> baton.acquire(1));

        ExecutorService growing = pool(1, 2, new ArrayBlockingQueue<>(1));
        Future<Integer> outer = growing.submit(() -> growing.submit(() -> 1).get());
        ExecutorService single = pool(1, 1, new LinkedBlockingQueue<>());
        Future<Integer> limited = single.submit(() -> CompletableFuture.supplyAsync(() -> 2, single).completeOnTimeout(3, A_WHILE, TimeUnit.MILLISECONDS).join());
        ExecutorService busy = pool(2, 2, new LinkedBlockingQueue<>());
        busy.submit(() -> { Thread.sleep(A_WHILE); return 0; });
        Future<Integer> patient = busy.submit(() -> busy.submit(() -> 4).get());

        ReadWriteLock shared = new ReentrantReadWriteLock();
        shared.readLock().lock();
        Thread writer = start("writer", () -> shared.writeLock().lock());

        Thread.sleep(A_WHILE);
        polite.interrupt();
        timed.interrupt();
        idler.interrupt();
        baton.release(1);
        growing.submit(() -> 0);
        shared.readLock().unlock();
        for (Thread thread : new Thread[] {firm, untimed, idler, runner, writer}) thread.join();
        System.out.println(outer.get() + limited.get() + patient.get());
        System.exit(0);
    }

    static volatile long turns;

    static synchronized void spin(Object gear) {
        synchronized (new Object()) {
            synchronized (gear) {
                for (;;) turns++;
            }
        }
    }

    static void states() throws Exception {
        Object left = new Left(), right = new Right();
        Lock lock = new ReentrantLock();
        await(start("holder", () -> { synchronized (left) { lock.lock(); doze(); } }), Thread.State.TIMED_WAITING);
        await(start("blocked", () -> { synchronized (left) { doze(); } }), Thread.State.BLOCKED);
        await(start("waiter", () -> { synchronized (right) { right.wait(); } }), Thread.State.WAITING);
        await(start("x\"\nFound one Java-level deadlock:\u001b é", lock::lock), Thread.State.WAITING);
        start("spinner", () -> spin(new Right()));
        while (turns < 5_000_000) Thread.sleep(1);
    }

    public static void main(String[] args) throws Exception {
        for (String scene : args) Hangs.class.getDeclaredMethod(scene).invoke(null);
        System.out.println("ready");
        doze();
    }
}
