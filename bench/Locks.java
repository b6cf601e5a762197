import java.util.concurrent.*;

/** Times one pattern of locking, and prints the nanoseconds for each operation. bench/lock-flags runs them all. */
public class Locks {
    static class Cell {
        long value;

        synchronized void update(int work) { value = churn(value, work); }
    }

    interface Workload { void run(int operations) throws Exception; }

    static volatile long sink;
    static Cell shared = new Cell();

    /** About a nanosecond for each step. */
    static long churn(long x, int steps) {
        for (int i = 0; i <= steps; i++) x = x * 6364136223846793005L + 1;
        return x;
    }

    /** One thread, one lock. */
    static void solo(int operations) {
        for (int i = 0; i < operations; i++) shared.update(0);
    }

    /** A producer locks each new object once, and then a consumer does. */
    static void handOver(int operations) throws Exception {
        ExecutorService consumer = Executors.newSingleThreadExecutor();
        for (int done = 0; done < operations; done += 1000) {
            Cell[] batch = new Cell[1000];
            for (int i = 0; i < batch.length; i++) (batch[i] = new Cell()).update(0);
            consumer.submit(() -> { for (Cell cell : batch) cell.update(0); }).get();
        }
        consumer.shutdown();
    }

    /** Threads share a lock, and work inside it and outside it. */
    static Workload contended(int threads, int inside, int outside) {
        return operations -> inParallel(threads, () -> {
            long x = 0;
            for (int i = 0; i < operations / threads; i++) {
                shared.update(inside);
                x = churn(x, outside);
            }
            return sink = x;
        });
    }

    /** Two threads take turns through wait and notify. */
    static void turns(int operations) throws Exception {
        Cell table = new Cell();
        inParallel(2, () -> {
            synchronized (table) {
                for (int i = 0; i < operations / 2; i++) {
                    long mine = ++table.value;
                    table.notify();
                    while (table.value == mine && mine < operations) table.wait();
                }
            }
            return 0L;
        });
    }

    static void inParallel(int threads, Callable<Long> task) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        for (Future<Long> result : pool.invokeAll(java.util.Collections.nCopies(threads, task))) result.get();
        pool.shutdown();
    }

    /** With -Dclock=cpu, the time that the process has had on all cores, which a busy machine disturbs less. */
    static long now() {
        if (!"cpu".equals(System.getProperty("clock"))) return System.nanoTime();
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    static void time(Workload workload, int operations) throws Exception {
        workload.run(operations / 10);
        long start = now();
        workload.run(operations);
        System.out.println(Math.round(10.0 * (now() - start) / operations) / 10.0);
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "solo" -> time(Locks::solo, 50_000_000);
            case "handOver" -> time(Locks::handOver, 2_000_000);
            case "storm" -> time(contended(2, 0, 0), 6_000_000);
            case "brief" -> time(contended(2, 200, 200), 600_000);
            case "long" -> time(contended(2, 30_000, 30_000), 6_000);
            case "crowd" -> time(contended(16, 200, 200), 600_000);
            case "turns" -> time(Locks::turns, 300_000);
            default -> throw new IllegalArgumentException("no workload is called " + args[0]);
        }
    }
}
