import java.util.concurrent.atomic.AtomicInteger;

public class Subjects {
    /** Correct, with a parameter of each kind. */
    public static class Kinds {
        private final StringBuilder log = new StringBuilder();

        public synchronized String wide(long a, double b, Long c) { return log.append(a).append(b).append(c).toString(); }

        public synchronized char narrow(byte a, short b, char c, boolean d) { return log.append(a + b).append(c).append(d).charAt(0); }

        public synchronized float text(String s, float f) { return log.append(s).length() / f; }

        public synchronized Object fresh() { return new Object(); }

        public synchronized Kinds self() { return this; }

        public synchronized void fails(int n) { log.deleteCharAt(n); }
    }

    /** Loses an update, in a method whose arguments need casts. */
    public static class Casts {
        private volatile int sum;

        public double add(byte a, Long b, char c, CharSequence d) { return ++sum; }
    }

    /** Sequentially consistent, but a reader lags behind a write that has ended. */
    public static class Lagging {
        private final AtomicInteger writer = new AtomicInteger();

        public void set() { writer.compareAndSet(0, (int) Thread.currentThread().getId()); }

        public boolean get() {
            int id = writer.get();
            return id == Thread.currentThread().getId() || id != 0 && Thread.currentThread().getName().equals("main");
        }
    }

    public static class Deadlocks {
        private final Object a = new Object(), b = new Object();

        public void ab() { synchronized (a) { synchronized (b) {} } }

        public void ba() { synchronized (b) { synchronized (a) {} } }
    }

    public static class Shared {
        private static int count;

        public synchronized int next() { return count++; }
    }
}
