// Objects and locks that the compiler removed are all there when a path that never ran needs them.
// also: -Xbatch -XX:+VerifyCompiler -XX:+VerifyHeap -Xmn1m
// also: -Xbatch -XX:-UseBiasedLocking
// also: -Xbatch -XX:-DoEscapeAnalysis -XX:-EliminateLocks
public class RemovedObjects {
    static final class Cell {
        long value;
        byte small;
        Cell next;

        synchronized void add(long n) { value = value * 31 + n; }
    }

    static final Cell SHARED = new Cell();

    static long local(int n, boolean show) {
        Cell outer = new Cell(), inner = new Cell();
        int[] pair = {n, -n};
        outer.next = inner;
        inner.small = (byte) n;
        synchronized (outer) {
            synchronized (SHARED) {
                synchronized (inner) {
                    inner.add(n);
                    if (show) {
                        System.out.println(Thread.holdsLock(outer) + " " + Thread.holdsLock(inner) + " "
                            + (outer.next == inner) + " " + inner.value + " " + inner.small + " " + pair[1]);
                    }
                }
            }
        }
        return outer.next.value + pair[0];
    }

    static void nested(Cell cell, int n, boolean show) throws InterruptedException {
        synchronized (cell) {
            synchronized (cell) {
                if (show) cell.wait(1);
                cell.value += n;
            }
            if (show) System.out.println(Thread.holdsLock(cell));
        }
    }

    static void adjacent(Cell cell, int n) {
        cell.add(n);
        cell.add(n + 1);
    }

    static void overwrite(Cell cell, int n) {
        cell.small = 1;
        cell.small = (byte) n;
    }

    public static void main(String[] args) throws InterruptedException {
        long sum = 0;
        for (int i = 0; i < 30_000; i++) {
            boolean show = i % 10_000 == 9_999;
            sum += local(i, show);
            nested(SHARED, i, show);
            adjacent(SHARED, i);
            overwrite(SHARED, i);
        }
        System.out.println(sum + " " + SHARED.value + " " + Thread.holdsLock(SHARED));
    }
}
