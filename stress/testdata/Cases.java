import java.io.*;
import java.lang.invoke.*;
import java.lang.ref.*;
import java.nio.channels.Pipe;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

/** Small programs for the checker. The first argument names the method to run. */
public class Cases {
    interface Step {
        void run() throws Exception;
    }

    static int x, y, a, b;
    static boolean stop;
    static volatile boolean flag;
    static Object shared;

    public static void main(String[] args) throws Throwable {
        try {
            Cases.class.getDeclaredMethod(args[0]).invoke(null);
        } catch (java.lang.reflect.InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static Thread thread(Step step) {
        return new Thread(() -> {
            try {
                step.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
    }

    static Thread start(Step step) {
        Thread thread = thread(step);
        thread.start();
        return thread;
    }

    static void both(Step theirs, Step ours) throws Exception {
        Thread other = start(theirs);
        ours.run();
        other.join();
    }

    static void heartbeat() {
        Thread beat = thread(() -> { while (true) Thread.sleep(100); });
        beat.setDaemon(true);
        beat.start();
    }

    static void lostNotifyBehindHeartbeat() throws Exception {
        Thread beat = thread(() -> { while (true) { Thread.sleep(100); b++; } });
        beat.setDaemon(true);
        beat.start();
        lostNotify();
    }

    static void lostNotifyBehindSchedulers() throws Exception {
        AtomicLong beats = new AtomicLong();
        ScheduledExecutorService scheduler = Executors.newScheduledThreadPool(2);
        scheduler.scheduleAtFixedRate(beats::incrementAndGet, 1, 1, TimeUnit.SECONDS);
        new Timer(true).schedule(new TimerTask() { public void run() { b++; } }, 0, 300);
        lostNotify();
        scheduler.shutdownNow();
    }

    static void pollsInVain() throws Exception {
        List<Integer> results = new CopyOnWriteArrayList<>();
        both(() -> { if (x == 0) results.add(1); }, () -> x = 1);
        while (!results.iterator().hasNext()) Thread.sleep(10);
    }

    /** Each wait is ended by a timer, after many firings that seem to do nothing. */
    static void wakesLate() throws Exception {
        Semaphore done = new Semaphore(0);
        AtomicInteger beats = new AtomicInteger();
        ScheduledExecutorService scheduler = Executors.newScheduledThreadPool(1);
        scheduler.scheduleWithFixedDelay(() -> x++, 1, 1, TimeUnit.SECONDS);
        scheduler.scheduleWithFixedDelay(() -> { beats.incrementAndGet(); }, 1, 1, TimeUnit.SECONDS);
        scheduler.schedule(() -> done.release(), 60, TimeUnit.SECONDS);
        done.acquire();
        long until = System.nanoTime() + 60_000_000_000L;
        for (java.util.function.BooleanSupplier ripe : List.<java.util.function.BooleanSupplier>of(
                () -> System.nanoTime() > until, () -> x > 180, () -> beats.get() > 240, () -> ++y > 60)) {
            CountDownLatch latch = new CountDownLatch(1);
            Future<?> poll = scheduler.scheduleAtFixedRate(() -> { if (ripe.getAsBoolean()) latch.countDown(); }, 1, 1, TimeUnit.SECONDS);
            latch.await();
            poll.cancel(false);
        }
        CountDownLatch ticks = new CountDownLatch(60);
        scheduler.scheduleAtFixedRate(ticks::countDown, 1, 1, TimeUnit.SECONDS);
        ticks.await();
        scheduler.shutdown();
        start(() -> { for (int i = 0; i < 60; i++) Thread.sleep(10); }).join();
    }

    /** Both producers have to wait before the consumer has taken anything, which is many turns from the start. */
    static void starvedConsumer() throws Exception {
        Semaphore room = new Semaphore(8);
        Step produce = () -> {
            for (int i = 0; i < 5; i++) {
                for (int work = 0; work < 1100; work++) {}
                room.acquire();
            }
        };
        Thread consumer = start(() -> { assert room.getQueueLength() < 2; room.release(2); });
        both(produce, produce);
        consumer.join();
    }

    static void diesOnPurpose() throws Exception {
        start(() -> { throw new IOException(); }).join();
        System.out.print("survived");
    }

    /** Each of these has the library fill a cache that holds classes or constants. */
    static void usesCaches() throws Exception {
        VarHandle handle = MethodHandles.lookup().findStaticVarHandle(Cases.class, "x", int.class);
        Runnable proxy = (Runnable) java.lang.reflect.Proxy.newProxyInstance(Cases.class.getClassLoader(), new Class<?>[] {Runnable.class}, (p, m, args) -> null);
        both(() -> { handle.setOpaque(1); proxy.run(); }, () -> System.out.print(String.format(Locale.GERMANY, "%.1f", 1.5)));
    }

    static void computesItsMessage() throws Exception {
        throw new java.lang.reflect.InvocationTargetException(new IOException() { public String getMessage() { return "computed"; } });
    }

    /** A hand-over keeps its order although more locations are touched meanwhile than a run remembers. */
    static void touchesMuch() throws Exception {
        both(() -> { x = 1; flag = true; }, () -> {
            Arrays.fill(new int[140_000], 1);
            while (!flag) Thread.yield();
            System.out.print(x);
        });
    }

    static long wide;

    static void tears() throws Exception {
        both(() -> wide = -1, () -> { long seen = wide; assert seen == 0 || seen == -1 : "torn"; });
    }

    static int recurses() { return fibonacci(60); }

    static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    static void storeBuffering() throws Exception {
        both(() -> { x = 1; a = y; }, () -> { y = 1; b = x; });
        System.out.print(a + " " + b);
    }

    static void releaseAndAcquire() throws Exception {
        AtomicInteger left = new AtomicInteger(), right = new AtomicInteger();
        both(() -> { left.setRelease(1); a = right.getAcquire(); }, () -> { right.setRelease(1); b = left.getAcquire(); });
        System.out.print(a + " " + b);
    }

    static void messagePassing() throws Exception {
        both(() -> { x = 1; y = 1; }, () -> { a = y; b = x; });
        System.out.print(a + " " + b);
    }

    static void loadBuffering() throws Exception {
        both(() -> { a = x; y = 1; }, () -> { b = y; x = 1; });
        System.out.print(a + " " + b);
    }

    static void dependentStores() throws Exception {
        both(() -> { a = x; y = a; }, () -> { b = y; if (b == 1) x = 1; });
        System.out.print(a + " " + b);
    }

    static final class Box {
        final List<int[]> fixed = new ArrayList<>(List.of(new int[] {1}));
        int loose = 1;
    }

    static void finalFields() throws Exception {
        both(() -> shared = new Box(), () -> {
            Box box = (Box) shared;
            System.out.print(box == null ? "none" : box.fixed.get(0)[0] + " " + ((int[]) box.fixed.toArray()[0])[0]);
        });
    }

    static void lostUpdate() throws Exception {
        both(() -> x++, () -> x++);
        assert x == 2 : "lost";
    }

    static void unsafePublication() throws Exception {
        both(() -> shared = new Box(), () -> { assert !(shared instanceof Box box) || box.loose == 1; });
    }

    static void hoistedFlag() throws Exception {
        both(() -> { for (long passes = 0; !stop; ) passes++; }, () -> stop = true);
    }

    static void finiteLoop() throws Exception {
        both(() -> { for (int i = 0; !stop && i < 500; ) i++; }, () -> stop = true);
    }

    static void lostNotify() throws Exception {
        Object signal = new Object();
        both(() -> { synchronized (signal) { signal.notify(); } }, () -> { synchronized (signal) { signal.wait(); } });
    }

    static void lockCycleBehindTimer() throws Exception {
        heartbeat();
        Lock first = new ReentrantLock(), second = new ReentrantLock();
        both(() -> { first.lock(); second.lock(); second.unlock(); first.unlock(); },
            () -> { second.lock(); first.lock(); first.unlock(); second.unlock(); });
    }

    static void ifAroundWait() throws Exception {
        Object signal = new Object();
        both(() -> { synchronized (signal) { x = 1; signal.notify(); } },
            () -> { synchronized (signal) { if (x == 0) signal.wait(); assert x == 1; } });
    }

    static void exits() throws Exception {
        both(() -> flag = true, () -> { if (flag) System.exit(3); });
    }

    static void sleepsThenAsserts() throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        pool.submit(() -> flag = true);
        Thread.sleep(100);
        assert flag;
        pool.shutdown();
    }

    static void awaitsLatch() throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        CountDownLatch done = new CountDownLatch(1);
        pool.submit(() -> { flag = true; done.countDown(); });
        assert done.await(5, TimeUnit.SECONDS) && flag;
        pool.shutdown();
    }

    static void endless() {
        while (true) x++;
    }

    static void interrupts() throws Exception {
        Object signal = new Object();
        for (Step waits : List.<Step>of(() -> Thread.sleep(60_000), () -> { synchronized (signal) { while (true) signal.wait(); } },
            () -> new SynchronousQueue<>().take())) {
            Thread waiter = start(() -> {
                try {
                    waits.run();
                } catch (InterruptedException e) {
                    a += x;
                }
            });
            x = 1 + x;
            waiter.interrupt();
            waiter.join();
        }
        System.out.print(a);
    }

    static void pollsClock() throws Exception {
        long end = System.nanoTime() + 3_000_000_000L;
        both(() -> { Thread.sleep(1000); flag = true; }, () -> { while (System.nanoTime() < end) Thread.onSpinWait(); });
        System.out.print(flag);
    }

    static void pollsState() throws Exception {
        Thread parker = start(() -> { while (!flag) LockSupport.park(); });
        while (parker.getState() != Thread.State.WAITING) {}
        flag = true;
        LockSupport.unpark(parker);
    }

    static void collects() throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<Object> weak = new WeakReference<>(new Object(), queue);
        Object lock = new Object();
        both(() -> { synchronized (lock) { shared = new int[] {1}; System.gc(); x++; } }, () -> { synchronized (lock) { x++; } });
        System.out.print(x + " " + ((int[]) shared)[0] + " " + (queue.remove() == weak));
    }

    static void awaitsCollection() {
        Reference<Object> weak = new WeakReference<>(new Object());
        while (weak.get() != null) {
            byte[] garbage = new byte[1 << 20];
        }
    }

    /** The block of one run is free again for the next. */
    static void allocatesNatively() throws Exception {
        java.lang.reflect.Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        new java.util.zip.Inflater();
        System.out.print(field.getType().getMethod("allocateMemory", long.class).invoke(field.get(null), 3000L));
    }

    static void hook() {
        Runtime.getRuntime().addShutdownHook(thread(() -> System.out.print(x)));
        start(() -> x = 7);
    }

    static void pipes() throws Exception {
        Pipe pipe = Pipe.open();
        both(() -> { x = 1; pipe.sink().write(ByteBuffer.allocate(1)); }, () -> { pipe.source().read(ByteBuffer.allocate(1)); a = x; });
        System.out.print(a);
    }

    /** Each line would differ in a run that inherited anything from the one before. */
    static void leavesNothingBehind() throws Throwable {
        Path file = Path.of(System.getProperty("java.io.tmpdir"), "note");
        System.out.println(x++ + " " + new Thread().getName() + " " + System.getProperty("was.here") + " " + Files.exists(file));
        System.out.println(new Object().hashCode() == 0 ? 0 : ForkJoinPool.commonPool().getPoolSize());
        String fresh = new String(new char[] {'n', 'e', 'w', '!'});
        System.out.println(fresh.intern() == fresh);
        System.setProperty("was.here", "yes");
        new FileOutputStream(file.toFile()).write(1);
        CompletableFuture.runAsync(() -> {}).join();
        System.out.print(MethodHandles.lookup().findStatic(Math.class, "abs", MethodType.methodType(int.class, int.class)).invoke(-1));
        System.out.close();
    }

    static void setsPropertyFirst() {
        System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "7");
        System.out.print(ForkJoinPool.getCommonPoolParallelism());
    }

    static void writesElsewhere() throws Exception {
        Path counter = Path.of(System.getProperty("folder"), "runs");
        Files.writeString(counter, "x", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        assert Files.size(counter) != 20;
    }
}
