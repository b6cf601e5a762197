import java.util.function.IntUnaryOperator;

/** Prints what each kind of JNI call takes at best, in nanoseconds. */
public class Calls {
    static final int CALLS = 100_000, ROUNDS = 12;
    static int sink;
    int field = 1;

    static native void prepare();
    static native int add(int a, int b);
    native Object pick(Object other, double d, long j);
    native int readField();
    native int callBack(int value);
    static native int firstOf(byte[] array);
    static native String echo(String text);

    int method(int value) { return value + field; }

    static void measure(String name, IntUnaryOperator call) {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) {
            long start = System.nanoTime();
            for (int i = 0; i < CALLS; i++) sink += call.applyAsInt(i);
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(name + "\t" + best / CALLS);
    }

    public static void main(String[] args) {
        System.loadLibrary("calls");
        prepare();
        Calls calls = new Calls();
        byte[] small = new byte[256], large = new byte[1 << 20];
        measure("two ints", i -> add(i, 1));
        measure("objects, a double and a long", i -> calls.pick(small, 0.5, i) == calls ? 1 : 0);
        measure("with `GetIntField`", i -> calls.readField());
        measure("with `CallIntMethod`", calls::callBack);
        measure("with a critical array of 256 bytes", i -> firstOf(small));
        measure("with a critical array of 1 MB", i -> firstOf(large));
        measure("with a string in and out", i -> echo("a short line of text").length());
    }
}
