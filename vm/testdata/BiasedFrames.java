import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** Compiled frames hold biased locks without records, while something comes to need them. */
public class BiasedFrames {
    static class Node {
        long count;
        Node next;
    }

    interface Action { void run(Node[] held) throws Exception; }

    static void check(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    /** Locks the nodes in turn, again and again, and one object that the compiler can remove. */
    static void nest(Node[] nodes, int depth, Action action) throws Exception {
        Node own = new Node();
        synchronized (nodes[depth % nodes.length]) {
            synchronized (own) {
                if (depth == 0) action.run(nodes);
                else if (depth % 5 == 4) new Interpreted(nodes, depth - 1, action).call();
                else nest(nodes, depth - 1, action);
                own.count++;
            }
        }
    }

    /** Puts the frames of the library between those of nest. */
    record Interpreted(Node[] nodes, int depth, Action action) {
        void call() throws Exception {
            FutureTask<?> task = new FutureTask<>(() -> {
                synchronized (nodes[0]) {
                    nest(nodes, depth, action);
                }
                return null;
            });
            task.run();
            task.get();
        }
    }

    static void elsewhere(Runnable task) throws Exception { CompletableFuture.runAsync(task, r -> new Thread(r).start()).get(); }

    static void awaitBlocked(Node node, List<Thread> contenders) {
        Thread contender = new Thread(() -> {
            synchronized (node) {
                node.count++;
            }
        });
        contender.start();
        contenders.add(contender);
        while (contender.getState() != Thread.State.BLOCKED) check(contender.isAlive(), "a held lock was taken");
    }

    static void exercise(int depth, Action action) throws Exception {
        Node[] nodes = {new Node(), new Node(), new Node()};
        try {
            nest(nodes, depth, action);
        } catch (ExecutionException e) {
            Throwable cause = e;
            while (cause instanceof ExecutionException) cause = cause.getCause();
            if (!(cause instanceof CancellationException)) throw e;
        }
        for (Node node : nodes) check(!Thread.holdsLock(node), "a lock was left held");
    }

    static int descend(Node node, int depth) {
        synchronized (node) {
            try {
                return descend(node, depth + 1);
            } catch (StackOverflowError e) {
                System.identityHashCode(node);
                return depth;
            }
        }
    }

    static long spinHolding(Node node, AtomicBoolean stop, CountDownLatch entered) {
        synchronized (node) {
            entered.countDown();
            long passes = 0;
            while (passes < 200_000 || !stop.get()) passes++;
            return node.count;
        }
    }

    static final class Parcel {
        int stamps;

        synchronized void stamp() { stamps++; }
    }

    /** Several threads race over batches, so that epochs pass while locks are held. */
    static void handOver() throws Exception {
        Parcel[] parcels = new Parcel[100_000];
        Arrays.setAll(parcels, i -> new Parcel());
        Thread[] threads = new Thread[3];
        for (int t = 0; t < threads.length; t++) {
            threads[t] = new Thread(() -> {
                for (int i = 0; i < parcels.length; i += 500) {
                    synchronized (parcels[i]) {
                        for (int j = 0; j < 500; j++) parcels[(i + j * 7) % parcels.length].stamp();
                    }
                    Thread.yield();
                }
            });
        }
        for (Thread thread : threads) {
            thread.start();
            if (thread == threads[0]) thread.join();
        }
        for (Thread thread : threads) thread.join();
        check(Arrays.stream(parcels).mapToInt(p -> p.stamps).sum() == 3 * parcels.length, "an update was lost");
    }

    public static void main(String[] args) throws Exception {
        List<Thread> contenders = new ArrayList<>();
        Action[] actions = {
            held -> check(Arrays.stream(held).allMatch(Thread::holdsLock), "holdsLock"),
            held -> held[1].notifyAll(),
            held -> held[1].wait(0, 1),
            held -> held[2].hashCode(),
            held -> elsewhere(held[0]::hashCode),
            held -> awaitBlocked(held[1], contenders),
            held -> {
                held[1].hashCode();
                System.gc();
                held[0].hashCode();
                throw new CancellationException();
            },
            held -> {
                ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(new long[] {Thread.currentThread().getId()}, true, false)[0];
                int hash = System.identityHashCode(held[2]);
                check(Arrays.stream(info.getLockedMonitors()).filter(m -> m.getIdentityHashCode() == hash).count() == 4, "the dump");
            },
        };
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 300; i++) exercise(12, actions[i & 1]);
            for (Action action : actions) exercise(12, action);
        }
        for (Thread contender : contenders) contender.join();

        for (int i = 0; i < 3; i++) {
            Node deep = new Node();
            check(descend(deep, 0) > 1000 && !Thread.holdsLock(deep), "deep recursion");
        }

        Node spun = new Node();
        AtomicBoolean stop = new AtomicBoolean();
        CountDownLatch entered = new CountDownLatch(1);
        FutureTask<Long> spinner = new FutureTask<>(() -> spinHolding(spun, stop, entered));
        new Thread(spinner).start();
        entered.await();
        Thread.sleep(20);
        awaitBlocked(spun, contenders);
        stop.set(true);
        check(spinner.get() == 0, "a loop lost its lock");

        handOver();
        System.out.println("done");
    }
}
