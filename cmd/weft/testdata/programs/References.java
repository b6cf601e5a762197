// Soft, weak and phantom references: what is cleared, in which order, and that each is enqueued once.
// also: -XX:+VerifyHeap
// flags: -Xmx32m
import java.lang.ref.*;
import java.util.*;
import java.util.function.BooleanSupplier;

public class References {
    static Object strong;

    public static void main(String[] args) throws Throwable {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        strong = new int[] {7};
        Reference<Object> weak = new WeakReference<>(strong, queue), phantom = new PhantomReference<>(strong, queue);
        churn(60);
        System.gc();
        show("reachable", weak.get() == strong, phantom.get(), phantom.refersTo(strong), queue.poll());
        strong = null;
        show("cleared", collectUntil(() -> weak.refersTo(null) && phantom.refersTo(null)));
        show("enqueued", Set.of(queue.remove(), queue.remove()).equals(Set.of(weak, phantom)), weak.enqueue(), queue.remove(10));

        Reference<Object> manual = new WeakReference<>(queue, queue), silent = new WeakReference<>(queue, queue);
        silent.clear();
        show("by hand", manual.enqueue(), manual.enqueue(), manual.get(), queue.poll() == manual, silent.get(), queue.poll());

        strong = new byte[1 << 20];
        Reference<Object> soft = new SoftReference<>(strong, queue), behindSoft = new WeakReference<>(strong);
        strong = null;
        System.gc();
        show("weak outlives soft", behindSoft.get() != null || soft.get() == null);
        check("exhaustion", () -> { List<byte[]> all = new ArrayList<>(); for (int i = 0; i < 1000; i++) all.add(new byte[100_000]); });
        show("soft cleared first", soft.get(), behindSoft.get(), queue.remove() == soft);
        List<Reference<byte[]>> cache = new ArrayList<>();
        check("soft data larger than the heap", () -> { for (int i = 0; i < 800; i++) cache.add(new SoftReference<>(new byte[100_000])); });

        Map<Object, Integer> table = new WeakHashMap<>();
        List<Object> keys = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) { keys.add(new Object()); table.put(keys.get(i), i); }
        keys.subList(100, 10_000).clear();
        show("WeakHashMap", collectUntil(() -> table.size() == 100), keys.stream().mapToInt(table::get).sum());

        strong = new Object[2];
        ((Object[]) strong)[0] = strong;
        ((Object[]) strong)[1] = new Object();
        Reference<Object> cycle = new WeakReference<>(strong), inner = new WeakReference<>(((Object[]) strong)[1]);
        strong = null;
        show("cycle", collectUntil(() -> cycle.refersTo(null)), inner.get());
    }

    /** Asks for collections until the condition holds, a bounded number of times. */
    static boolean collectUntil(BooleanSupplier done) throws InterruptedException {
        for (int i = 0; i < 200 && !done.getAsBoolean(); i++) { System.gc(); Thread.sleep(5 + i); }
        return done.getAsBoolean();
    }

    static volatile Object garbage;

    static void churn(int megabytes) { for (int i = 0; i < megabytes * 256; i++) garbage = new byte[4096]; }

    /** Prints whether the action completed, or the class of what it threw. */
    static void check(String label, Action body) {
        try { body.run(); show(label, "completed"); } catch (Throwable t) { show(label, "threw", t.getClass().getName()); }
    }

    interface Action { void run() throws Throwable; }

    static void show(Object... facts) {
        StringJoiner line = new StringJoiner(" ");
        for (Object fact : facts) line.add(String.valueOf(fact));
        System.out.println(line);
    }
}
