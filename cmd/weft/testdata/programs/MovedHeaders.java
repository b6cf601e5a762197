// Identity hashes, held locks, wait sets and blocked entrants all follow an object when it moves.
// also: -XX:+VerifyHeap
// flags: -Xmx32m
import java.util.*;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public class MovedHeaders {
    static class Item { boolean ready; int visits; }

    static void move() { churn(60); System.gc(); }

    static int holdAll(Item[] items, int from) {
        if (from == items.length) { move(); return 0; }
        synchronized (items[from]) { return holdAll(items, from + 1) + (Thread.holdsLock(items[from]) ? 1 : 0); }
    }

    public static void main(String[] args) throws Throwable {
        Object[] objects = new Object[20_000];
        int[] hashes = new int[objects.length];
        Map<Object, Integer> index = new IdentityHashMap<>();
        for (int i = 0; i < objects.length; i++) {
            objects[i] = i % 3 == 0 ? new Object() : i % 3 == 1 ? new byte[i % 17] : new Item();
            if (i % 2 == 0) synchronized (objects[i]) { garbage = new int[50]; }
            hashes[i] = objects[i].hashCode();
            index.put(objects[i], i);
        }
        for (int round = 0; round < 3; round++) {
            move();
            show("stable", IntStream.range(0, objects.length).filter(i -> objects[i].hashCode() == hashes[i] && index.get(objects[i]) == i).count());
        }

        Item[] held = Stream.generate(Item::new).limit(300).toArray(Item[]::new);
        int hash = held[7].hashCode();
        show("held across a move", holdAll(held, 0), Arrays.stream(held).anyMatch(Thread::holdsLock), hash == held[7].hashCode());
        inParallel(2, id -> { for (Item item : held) synchronized (item) { item.visits++; } });
        show("then used by others", Arrays.stream(held).mapToInt(i -> i.visits).sum());

        Item gate = new Item();
        Thread waiter = spawn(() -> { synchronized (gate) { while (!gate.ready) gate.wait(); gate.visits++; } }), entrant;
        awaitState(waiter, Thread.State.WAITING);
        move();
        synchronized (gate) {
            entrant = spawn(() -> { synchronized (gate) { gate.visits++; } });
            awaitState(entrant, Thread.State.BLOCKED);
            hash = gate.hashCode();
            move();
            gate.ready = true;
            gate.notify();
            move();
            show("nobody got in", gate.visits);
        }
        waiter.join();
        entrant.join();
        move();
        show("both got in", gate.visits, hash == gate.hashCode());
    }

    static volatile Object garbage;

    static void churn(int megabytes) { for (int i = 0; i < megabytes * 256; i++) garbage = new byte[4096]; }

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
