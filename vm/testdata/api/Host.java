import java.util.*;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.*;

/** What the tests of the Go API call. */
public class Host {
    public static final ReentrantLock lock = new ReentrantLock();
    public static volatile boolean spinning, cleanedUp;
    public long total;
    public String label;
    public final int fixed = 1;

    interface Secret { double mix(long a, boolean b, char c, String[] d); }

    static native int twice(int n);

    native String describe(byte[] data);

    public static int add(int a, int b) { return a + b; }

    public static Object same(Object value) { return value; }

    public static String which(int n) { return "int"; }

    public static String which(long n) { return "long"; }

    public static String which(double n) { return "double"; }

    public static String which(CharSequence s) { return "CharSequence"; }

    public static String which(Object o) { return "Object"; }

    public static String which(byte[] b) { return "byte[]"; }

    public static String which(String first, int... rest) { return "varargs " + rest.length; }

    public static byte narrow(byte b) { return b; }

    public static String natives() { return twice(21) + new Host().describe(new byte[] {1, -1}); }

    public static double reveal(Secret secret) { return secret.mix(1L << 40, true, '世', new String[] {"a", null}); }

    public static Object locked(Supplier<Object> supplier) {
        synchronized (Host.class) { return supplier.get(); }
    }

    public static String caught(Runnable task) {
        try {
            task.run();
            return "nothing";
        } catch (Throwable t) {
            return t.toString();
        }
    }

    public static void onAnotherThread(Runnable task) throws InterruptedException {
        Thread other = new Thread(task);
        other.start();
        other.join();
    }

    public static void fail() { throw new IllegalStateException("outer", new java.io.IOException("inner")); }

    public static void spin() {
        try {
            for (spinning = true; ; ) {}
        } finally {
            cleanedUp = true;
        }
    }

    /** Leaves a thread, a timer, a file and a selector for Close to deal with. */
    public static void litter() throws Exception {
        var selector = java.nio.channels.Selector.open();
        new java.io.FileInputStream("/dev/null");
        new Timer().schedule(new TimerTask() { public void run() {} }, 1_000_000);
        new Thread() {
            public void run() { try { selector.select(); } catch (Exception e) { throw new AssertionError(e); } }
        }.start();
    }
}
