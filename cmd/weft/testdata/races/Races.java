import java.lang.invoke.*;
import java.util.*;

/** Races on one location after another. Opaque accesses fix who goes first, and order nothing. */
public class Races {
    static final VarHandle STEP, HANDLED;
    static int step;

    static {
        try {
            STEP = MethodHandles.lookup().findStaticVarHandle(Races.class, "step", int.class);
            HANDLED = MethodHandles.lookup().findVarHandle(Races.class, "handled", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long shared;
    int counter, moved, otherLock, otherVolatile, overwritten, read, handled;
    boolean small;
    volatile int one, two;
    final byte[] bytes = new byte[7];
    final char[] copied = new char[9];
    final List<String> list = new ArrayList<>(4);

    void count() {
        counter++; // count
    }

    /** Runs both often enough to be compiled, and then one after the other with nothing between them. */
    static void race(java.util.function.Consumer<Races> first, java.util.function.Consumer<Races> second) throws Exception {
        for (int i = 0; i < 3000; i++) {
            first.accept(new Races());
            second.accept(new Races());
        }
        Races races = new Races();
        STEP.setOpaque(0);
        Thread thread = new Thread(() -> {
            first.accept(races);
            STEP.setOpaque(1);
            while ((int) STEP.getOpaque() == 1) Thread.yield();
        }, "first");
        thread.start(); // start
        while ((int) STEP.getOpaque() == 0) Thread.yield();
        second.accept(races);
        STEP.setOpaque(2);
        thread.join();
    }

    static Object garbage;

    static void behindCrowd() throws Exception {
        for (int i = 0; i < 1500; i++) {
            Thread idle = new Thread(() -> { while (true) java.util.concurrent.locks.LockSupport.park(); });
            idle.setDaemon(true);
            idle.start();
            while (idle.getState() != Thread.State.WAITING) Thread.yield();
        }
        new Thread(() -> {
            try {
                race(Races::count, Races::count);
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }, "<late>").start();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            behindCrowd();
            return;
        }
        race(Races::count, Races::count);
        race(r -> shared = 1, r -> shared++);
        race(r -> r.small = true, r -> r.small = false);
        race(r -> { r.bytes[5] = 1; r.bytes[6] = 1; }, r -> r.bytes[5]++);
        race(r -> r.copied[6] = 1, r -> r.copied.clone());
        race(r -> r.list.add("a"), r -> r.list.size());
        race(r -> Objects.hash(r.read), r -> r.read = r.read + 1);
        race(r -> { synchronized (r) { r.otherLock++; } }, r -> { synchronized (r.list) { r.otherLock++; } });
        race(r -> { r.otherVolatile++; r.one = 1; }, r -> r.otherVolatile = r.two);
        race(r -> { r.overwritten++; r.one = 1; }, r -> { r.one = 2; r.overwritten++; });
        race(r -> { HANDLED.set(r, 1); }, r -> r.handled++);
        race(r -> r.moved++, r -> {
            if (isRacing()) {
                for (int i = 0; i < 50_000; i++) garbage = new byte[1000];
                System.gc();
            }
            r.moved++;
        });
    }

    static boolean isRacing() { return (int) STEP.getOpaque() == 1; }
}
