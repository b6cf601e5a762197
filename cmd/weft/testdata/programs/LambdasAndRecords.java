// invokedynamic in its three uses (lambdas, concatenation, records), sealed types, enums and nested classes.
// also: -XX:+VerifyHeap -XX:CollectEvery=1000
import java.io.Serializable;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.function.*;

public class LambdasAndRecords {
    sealed interface Shape permits Dot, Box {}
    record Dot() implements Shape {}
    record Box(int w, double h, String label, long id, char mark, boolean open) implements Shape {
        Box { if (w < 0) throw new IllegalArgumentException("width " + w); }
    }
    enum Op implements IntBinaryOperator {
        ADD { public int applyAsInt(int a, int b) { return a + b; } },
        MUL { public int applyAsInt(int a, int b) { return a * b; } }
    }
    interface Marker {}
    int base = 10;
    class Inner { int get() { return base++; } }
    IntSupplier bound() { return () -> new Inner().get(); }
    static long widen(long x) { return x << 32; }
    static String many(String... parts) { return String.join("/", parts); }

    public static void main(String[] args) throws Throwable {
        byte b = -1; short s = 2; char c = 'c'; long l = 1L << 40; float f = 0.1f; double d = -0.0; Object nothing = null;
        Supplier<String> capturing = () -> "" + b + s + c + l + f + d + nothing + true + "\u0001\u0002".length();
        show(capturing.get(), b + s + "|" + b + s, c + 1 + "" + (char) (c + 1), ("\u0001" + s + "\u0002").length(), "é" + c + "中" + l);
        Function<Integer, Long> adapted = LambdasAndRecords::widen;
        BinaryOperator<String> spread = LambdasAndRecords::many;
        IntFunction<int[][]> array = int[][]::new;
        Function<String, StringBuilder> make = StringBuilder::new;
        ToIntFunction<CharSequence> length = CharSequence::length;
        Function<Integer, IntUnaryOperator> curried = x -> y -> x * y;
        show(adapted.apply(3), spread.apply("a", "b"), array.apply(2).length, length.applyAsInt(make.apply("four")), curried.apply(6).applyAsInt(7));
        attempt("raw call", () -> ((Function) adapted).apply("text"));
        attempt("null unboxed", () -> adapted.apply(null));
        IntSupplier counter = new LambdasAndRecords().bound();
        Runnable marked = (Runnable & Marker & Serializable) () -> {};
        show(counter.getAsInt(), counter.getAsInt(), marked instanceof Marker, marked instanceof Serializable, marked.getClass().isSynthetic());
        Box box = new Box(1, Double.NaN, null, l, 'x', true);
        show(box, new Dot(), box.equals(new Box(1, 0.0 / 0, null, l, 'x', true)), box.equals(new Dot()), box.hashCode());
        explain("compact constructor", () -> new Box(-1, 0, "", 0, ' ', false));
        show(Shape.class.isSealed(), Arrays.toString(Shape.class.getPermittedSubclasses()), Arrays.toString(Box.class.getRecordComponents()));
        for (Op op : EnumSet.allOf(Op.class)) {
            show(op, op.applyAsInt(3, 4), op.getClass().getName(), op.getDeclaringClass(), switch (op) { case ADD -> "+"; case MUL -> "*"; });
        }
        explain("valueOf", () -> Op.valueOf("SUB"));
    }

    /** Prints the result, or the class of what was thrown. */
    static void attempt(String label, Callable<?> body) {
        try { show(label, "->", body.call()); } catch (Throwable t) { show(label, "threw", t.getClass().getName()); }
    }

    /** Prints "ok", or what was thrown with its message. */
    static void explain(String label, Action body) {
        try { body.run(); show(label, "ok"); } catch (Throwable t) { show(label, "threw", t); }
    }

    interface Action { void run() throws Throwable; }

    static void show(Object... facts) {
        StringJoiner line = new StringJoiner(" ");
        for (Object fact : facts) line.add(String.valueOf(fact));
        System.out.println(line);
    }
}
