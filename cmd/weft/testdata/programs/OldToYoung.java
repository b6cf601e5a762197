// Every way to store a reference must keep a young object alive when only an old one points to it.
// also: -XX:+VerifyHeap
// flags: -Xmx32m -Xmn2m
import java.lang.invoke.*;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import sun.misc.Unsafe;

public class OldToYoung {
    static class Holder { Object plain; volatile Object shared; }
    record Value(int stamp, int[] twice) { Value(int stamp) { this(stamp, new int[] {stamp * 2}); } }
    interface Store { void put(int slot, Object value) throws Throwable; }
    record Route(String name, Store store, IntFunction<Object> load) {}
    static final int SLOTS = 500, THREADS = 3;
    static final Holder[] holders = new Holder[SLOTS * THREADS];
    static final Object[] array = new Object[SLOTS * THREADS];
    static final Value[] typed = new Value[SLOTS * THREADS];
    static Object global;

    public static void main(String[] args) throws Throwable {
        Arrays.setAll(holders, i -> new Holder());
        Field theUnsafe = Unsafe.class.getDeclaredField("theUnsafe"), plain = Holder.class.getDeclaredField("plain");
        theUnsafe.setAccessible(true);
        Unsafe unsafe = (Unsafe) theUnsafe.get(null);
        long offset = unsafe.objectFieldOffset(plain), base = unsafe.arrayBaseOffset(Object[].class), scale = unsafe.arrayIndexScale(Object[].class);
        VarHandle shared = MethodHandles.lookup().findVarHandle(Holder.class, "shared", Object.class), element = MethodHandles.arrayElementVarHandle(Object[].class);
        MethodHandle setter = MethodHandles.lookup().unreflectSetter(plain);
        List<Route> routes = List.of(
            new Route("field", (i, v) -> holders[i].plain = v, i -> holders[i].plain),
            new Route("volatile field", (i, v) -> holders[i].shared = v, i -> holders[i].shared),
            new Route("element", (i, v) -> array[i] = v, i -> array[i]),
            new Route("arraycopy", (i, v) -> System.arraycopy(new Object[] {v}, 0, array, i, 1), i -> array[i]),
            new Route("checked arraycopy", (i, v) -> System.arraycopy(new Object[] {v}, 0, typed, i, 1), i -> typed[i]),
            new Route("Field.set", (i, v) -> plain.set(holders[i], v), i -> holders[i].plain),
            new Route("Array.set", (i, v) -> Array.set(array, i, v), i -> array[i]),
            new Route("method handle", (i, v) -> { setter.invokeExact(holders[i], v); }, i -> holders[i].plain),
            new Route("Unsafe put", (i, v) -> unsafe.putObject(holders[i], offset, v), i -> holders[i].plain),
            new Route("Unsafe swap", (i, v) -> unsafe.getAndSetObject(array, base + i * scale, v), i -> array[i]),
            new Route("VarHandle CAS", (i, v) -> shared.compareAndSet(holders[i], holders[i].shared, v), i -> holders[i].shared),
            new Route("VarHandle release", (i, v) -> element.setRelease(array, i, v), i -> array[i]));
        System.gc();
        int round = 0;
        for (Route route : routes) {
            int stamp = ++round * 10_000;
            AtomicInteger intact = new AtomicInteger();
            global = new Value(stamp);
            inParallel(THREADS, id -> {
                for (int pass = 0; pass < 4; pass++) {
                    for (int i = id; i < array.length; i += THREADS) route.store.put(i, new Value(stamp + i + pass));
                    churn(3);
                    for (int i = id; i < array.length; i += THREADS)
                        if (route.load.apply(i) instanceof Value v && v.stamp == stamp + i + pass && v.twice[0] == v.stamp * 2) intact.incrementAndGet();
                }
            });
            show(route.name, intact, "static", ((Value) global).twice[0]);
        }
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

    interface Action { void run() throws Throwable; }

    static void show(Object... facts) {
        StringJoiner line = new StringJoiner(" ");
        for (Object fact : facts) line.add(String.valueOf(fact));
        System.out.println(line);
    }
}
