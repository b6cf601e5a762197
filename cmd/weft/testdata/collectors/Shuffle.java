import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Moves old objects about by every kind of store, while another thread asks for one collection after another. */
public class Shuffle {
    static final int N = 2000;

    static final class Box {
        final int id;
        final int[] body;
        Box next;

        Box(int id) {
            this.id = id;
            body = new int[] {id};
        }
    }

    static final Box[] plain = new Box[N], copied = new Box[N], chained = new Box[N];
    static final AtomicReferenceArray<Box> atomic = new AtomicReferenceArray<>(N);
    @SuppressWarnings("unchecked")
    static final WeakReference<Box>[] weak = new WeakReference[N];
    static final Box[] revived = new Box[N];
    static volatile int cycles;

    static void exchange(int i, int j) {
        Box held = plain[i];
        plain[i] = plain[j];
        plain[j] = held;

        held = chained[i].next;
        chained[i].next = chained[j].next;
        chained[j].next = held;

        held = atomic.get(j);
        atomic.compareAndSet(j, held, atomic.getAndSet(i, held));

        Box[] spare = Arrays.copyOfRange(copied, i, i + 1);
        System.arraycopy(copied, j, copied, i, 1);
        System.arraycopy(spare.clone(), 0, copied, j, 1);

        revived[j] = null;
        if ((revived[i] = weak[i].get()) == null) weak[i] = new WeakReference<>(revived[i] = new Box(i));
        if (revived[i].body[0] != i) throw new AssertionError();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < N; i++) {
            plain[i] = new Box(i);
            copied[i] = new Box(i);
            (chained[i] = new Box(0)).next = new Box(i);
            atomic.set(i, new Box(i));
            weak[i] = new WeakReference<>(null);
        }
        Thread collector = new Thread(() -> {
            for (; cycles < 30; cycles++) System.gc();
        });
        for (int step = 0, seed = 1; cycles < 30; step++) {
            if (step == 50_000) collector.start();
            seed = seed * 1103515245 + 12345;
            int i = (seed >>> 8) % N;
            exchange(i, (i + 1 + (seed >>> 20) % (N - 1)) % N);
        }
        long sum = 0;
        for (int i = 0; i < N; i++) sum += plain[i].body[0] + copied[i].body[0] + chained[i].next.body[0] + atomic.get(i).body[0];
        System.out.println(sum);
    }
}
