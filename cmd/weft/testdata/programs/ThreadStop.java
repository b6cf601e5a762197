import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

// also: -Xbatch -XX:CompileThreshold=10 -XX:+VerifyCompiler
@SuppressWarnings({"deprecation", "removal"})
public class ThreadStop {
    interface Work { void run(CountDownLatch begun) throws Exception; }

    static final Object lock = new Object();
    static volatile boolean inside;

    public static void main(String[] args) throws Exception {
        stop("counting", begun -> {
            String kept = new StringBuilder("only the handler reads this").toString();
            begun.countDown();
            int n = 0;
            try {
                inside = true;
                for (;;) n++;
            } finally {
                System.gc();
                System.out.println(kept);
            }
        });
        stop("recursing", begun -> { begun.countDown(); inside = true; fibonacci(200); });
        stop("locking", begun -> { synchronized (lock) { begun.countDown(); inside = true; for (;;) {} } });
        stop("sleeping", begun -> { begun.countDown(); inside = true; Thread.sleep(1_000_000); });
        stop("waiting", begun -> { synchronized (lock) { begun.countDown(); inside = true; lock.wait(); } });
        stop("parking", begun -> { begun.countDown(); inside = true; for (;;) LockSupport.park(); });
        synchronized (lock) { System.out.println("the lock is free"); }

        Thread early = new Thread(() -> System.out.println("never printed"));
        early.stop();
        early.start();
        early.join();

        AtomicLong passes = new AtomicLong();
        Thread busy = new Thread(() -> { for (;;) passes.incrementAndGet(); });
        busy.start();
        while (passes.get() < 100_000) Thread.sleep(1);
        busy.suspend();
        long before = passes.get();
        System.gc();
        Thread.sleep(30);
        System.out.println("held: " + (passes.get() - before <= 1) + " " + busy.getState());
        System.out.println("seen: " + java.lang.management.ManagementFactory.getThreadMXBean().getThreadInfo(busy.getId()).isSuspended());
        busy.resume();
        while (passes.get() < before + 1000) Thread.sleep(1);
        busy.suspend();
        busy.stop();
        busy.join();
        System.out.println("stopped while suspended");
    }

    static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    static void stop(String name, Work work) throws Exception {
        CountDownLatch begun = new CountDownLatch(1);
        inside = false;
        Thread thread = new Thread(() -> {
            try {
                work.run(begun);
            } catch (Throwable t) {
                System.out.println(name + ": " + t);
            }
        });
        thread.start();
        begun.await();
        do Thread.sleep(30); while (!inside);
        thread.stop();
        thread.join();
    }
}
