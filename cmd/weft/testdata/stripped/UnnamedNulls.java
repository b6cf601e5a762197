// NullPointerException's messages and stack traces, in classes with no names of locals, lines or files.
import java.util.function.Supplier;

public class UnnamedNulls {
    static UnnamedNulls shared = new UnnamedNulls();
    UnnamedNulls next;
    long wide;
    int[] indices = {0};
    String[][] table = new String[1][];

    static void afterWide(long skipped, String s) { s.length(); }
    static void overwritten(String s, boolean clear) { if (clear) s = null; s.length(); }
    static void local() { int[] a = null; a[0]++; }
    void indexed(int i, String[] a) { a[i].length(); }
    void nested() { table[indices[0]][0].length(); }
    void computed(int i) { table[i + 0][0] = ""; }
    void compound() { next.wide += 2; }
    void cast(Object o) { ((StringBuilder) o).append(new StringBuffer()); }
    void deep() { UnnamedNulls a = new UnnamedNulls(), b = a; for (int i = 0; i < 6; i++) b = b.next = new UnnamedNulls(); a.next.next.next.next.next.next.next.wide = 1; }
    void caught() { try { throw new Error(); } catch (Error e) { e.getCause().toString(); } }
    void switched(int i, Object o) { switch (i) { case 1: case 2: case 3: break; default: o.hashCode(); } }

    public static void main(String[] args) {
        Runnable[] cases = {
            () -> afterWide(1, null), () -> overwritten(null, false), () -> local(), () -> shared.indexed(0, new String[1]),
            () -> shared.nested(), () -> shared.computed(0), () -> shared.compound(), () -> shared.cast(null), () -> shared.deep(),
            () -> shared.caught(), () -> shared.switched(9, null), () -> shared.next.next.toString(),
            () -> ((Supplier<int[]>) () -> null).get().clone(),
            () -> ((java.util.function.Consumer<String>) String::length).accept(null),
        };
        for (Runnable body : cases) {
            try {
                body.run();
            } catch (NullPointerException e) {
                System.out.println(e.getMessage() + " at " + e.getStackTrace()[0]);
            }
        }
    }
}
