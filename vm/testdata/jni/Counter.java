/** Counts on two threads, through counter.c. */
public class Counter {
    static int total;

    static native void count();

    static synchronized void add() { if (++total % 50 == 0) System.gc(); }

    public static void main(String[] args) {
        System.load(args[0]);
        count();
        System.out.println(total);
    }
}
