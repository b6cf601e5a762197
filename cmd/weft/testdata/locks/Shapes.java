import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Uses locks in ways whose counts are known. The tests find source lines by the comments that end them. */
public class Shapes {
    static final class Item { int uses; }
    static final class Local { int uses; }
    static final class Gate {}

    static final String HOSTILE = "</script><img src=x onerror=\"document.title='hit'\"><!-- /*SCRIPT*/ é\n&amp;";
    static volatile int step;

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "solo" -> solo();
            case "handOver" -> handOver();
            case "contend" -> contend();
            case "park" -> park();
            case "life" -> life();
            case "deadlock" -> deadlock(args.length > 1);
            case "exit" -> { solo(); System.exit(3); }
            case "halt" -> { solo(); Runtime.getRuntime().halt(4); }
            case "throw" -> { solo(); throw new IllegalStateException(); }
        }
    }

    static void use(Item item) {
        synchronized (item) { // use
            item.uses++;
        } // used
    }

    static void useLocal() {
        Local local = new Local();
        synchronized (local) { local.uses++; }
    }

    static void solo() {
        Item item = new Item();
        for (int i = 0; i < 20_000; i++) {
            use(item);
            useLocal();
        }
    }

    /** Three live threads in turn lock the same hundred objects. */
    static void handOver() throws Exception {
        Item[] items = new Item[100];
        for (int i = 0; i < items.length; i++) items[i] = new Item();
        for (int turn = 0; turn < 3; turn++) {
            Executors.newSingleThreadExecutor(task -> daemon("taker", task)).submit(() -> { for (Item item : items) use(item); }).get();
            Thread.sleep(2);
        }
    }

    static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    /** Twenty times, main holds a lock and keeps running until the other thread has blocked on it. */
    static void contend() throws Exception {
        Gate gate = new Gate();
        Thread other = new Thread(() -> {
            for (int round = 0; round < 20; round++) {
                while (step != 2 * round + 1) Thread.onSpinWait();
                synchronized (gate) {} // contender
                step++;
            }
        }, "contender");
        other.start();
        for (int round = 0; round < 20; round++) {
            synchronized (gate) { // holder
                step++;
                while (other.getState() != Thread.State.BLOCKED) Thread.onSpinWait();
            }
            while (step != 2 * round + 2) Thread.onSpinWait();
        }
        other.join();
    }

    static void park() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch latch = new CountDownLatch(1);
        lock.lock();
        Thread locker = new Thread(() -> lock.lock()); // parks for a lock
        Thread awaiter = new Thread(new FutureTask<>(() -> { latch.await(); return 0; })); // parks for a latch
        for (Thread thread : new Thread[] {locker, awaiter}) {
            thread.start();
            while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        }
        lock.unlock();
        latch.countDown();
    }

    /** One object goes through every state. */
    static void life() throws Exception {
        Item item = new Item();
        use(item);
        item.hashCode(); // hash
        use(item);
        synchronized (item) { // outer
            item.wait(1); // wait
        }
        System.gc();
        item.uses++;
    }

    static void deadlock(boolean withHook) throws Exception {
        Gate gate = new Gate();
        ReentrantLock lock = new ReentrantLock();
        Phaser bothHold = new Phaser(2);
        Thread first = new Thread(() -> {
            synchronized (gate) { // first takes
                bothHold.arriveAndAwaitAdvance();
                lock.lock();
            }
        }, HOSTILE);
        Thread second = new Thread(() -> {
            lock.lock();
            bothHold.arriveAndAwaitAdvance();
            synchronized (gate) {} // second waits
        }, "second");
        if (withHook) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                System.out.println("hook");
                synchronized (gate) {}
            }));
        }
        first.start();
        second.start();
        while (!lock.hasQueuedThreads() || first.getState() != Thread.State.WAITING || second.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        Thread.sleep(50);
        System.out.println("stuck");
    }
}
