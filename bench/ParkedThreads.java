import java.nio.file.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Starts N platform threads (the argument), waits until all are blocked, prints the count and the process's
 * resident memory, then releases and joins them. Exits with 1 unless all N ran to the end.
 */
public class ParkedThreads {
    public static void main(String[] args) throws Exception {
        if (args.length != 1 || !args[0].matches("\\d{1,9}")) {
            System.err.println("usage: ParkedThreads THREADS");
            System.exit(2);
        }
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        CountDownLatch arrived = new CountDownLatch(threads.length), release = new CountDownLatch(1);
        AtomicInteger finished = new AtomicInteger();
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                try {
                    arrived.countDown();
                    release.await();
                    finished.incrementAndGet();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            });
            threads[i].setDaemon(true); // so that the process ends if a later thread cannot be started
            threads[i].start();
        }
        arrived.await();
        for (Thread thread : threads) {
            while (thread.getState() != Thread.State.WAITING) {
                if (!thread.isAlive()) throw new IllegalStateException(thread.getName() + " ended early");
                Thread.sleep(1);
            }
        }
        System.out.println("parked " + threads.length);
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("VmRSS:")) System.out.println("VmRSS " + line.substring(6).trim());
        }
        release.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println("joined " + finished.get());
        if (finished.get() != threads.length) System.exit(1);
    }
}
