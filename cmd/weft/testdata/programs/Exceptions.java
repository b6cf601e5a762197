// finally, handler selection, try-with-resources, and stack traces with line numbers.
// also: -XX:+VerifyHeap -XX:CollectEvery=200
// stderr: ^Exception in thread "main" java.lang.IllegalStateException: last\n\tat Exceptions.main\(Exceptions.java:\d+\)\nCaused by: java.io.IOException: why
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;

public class Exceptions {
    record Resource(String name) implements AutoCloseable {
        public void close() { show("close", name); throw new IllegalStateException(name); }
    }
    static class Fragile {
        Fragile(int depth) { if (depth == 0) throw new UnsupportedOperationException("constructor"); new Fragile(depth - 1); }
    }

    static int saved() { int x = 1; try { return x; } finally { x = 2; } }
    static int swallowed() { try { throw new Error(); } finally { return 3; } }
    static String loops() {
        String log = "";
        outer:
        for (int i = 0; i < 4; i++) {
            try {
                try { if (i == 1) continue; if (i == 3) break outer; log += 6 / (i - 2); } finally { log += "f"; }
            } catch (ArithmeticException | ArrayStoreException e) { log += "c"; } finally { log += "F"; }
        }
        return log;
    }

    public static void main(String[] args) throws Throwable {
        show(saved(), swallowed(), loops());
        for (Throwable t : List.of(new EOFException(), new IOException(), new IllegalStateException(), new AssertionError(), new Throwable())) {
            try { throw t; }
            catch (EOFException e) { show("eof"); } catch (Exception e) { show("exception"); }
            catch (Error e) { show("error"); } catch (Throwable e) { show("throwable"); }
        }
        try (Resource a = new Resource("a"); Resource none = null; Resource b = new Resource("b")) {
            Runnable viaLambda = () -> new Fragile(2);
            viaLambda.run();
        } catch (RuntimeException e) {
            new Exception("wrapped", e).printStackTrace(System.out);
        }
        try { Integer.parseInt("x"); } catch (NumberFormatException e) { e.printStackTrace(System.out); }
        try {
            int[] one = new int[1];
            show(one[0],
                    Objects.hash(one[0]),
                    Objects.checkIndex(1, 1));
        } catch (RuntimeException e) {
            StackTraceElement[] trace = e.getStackTrace();
            show(trace[0].getModuleName(), trace[trace.length - 1], e.fillInStackTrace().getStackTrace()[0]);
        }
        show(new Throwable("light", null, false, false) {}.getStackTrace().length);
        throw new IllegalStateException("last", new IOException("why"));
    }

    static void show(Object... facts) {
        StringJoiner line = new StringJoiner(" ");
        for (Object fact : facts) line.add(String.valueOf(fact));
        System.out.println(line);
    }
}
