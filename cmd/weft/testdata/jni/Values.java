// stderr: ^Exception in thread "main" java.lang.IllegalStateException: described$
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/** Passes values of every kind to and from values.c, through every family of functions. */
public class Values {
    boolean z = true; byte b = -1; char c = 'c'; short s = -2; volatile int i = -3; long j = -4L << 40; float f = 1.5f; double d = 2.5;
    static boolean sz; static byte sb = 1; static char sc = 0xffff; static short ss = 2; static int si = 3; static long sj = 4;
    static float sf = -0.25f; static double sd = -0.5;
    String l = "own";
    static String sl = "shared";

    Values() {}

    Values(int a, double b, int c, double d, int e, double f, int g, double h, int i, double j, int k, double l, long m, float n,
           Object o, double p, float q, double r) {
        this.l = List.of(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r).toString();
    }

    boolean next(boolean x) { return !x; }
    byte next(byte x) { return ++x; }
    char next(char x) { return ++x; }
    short next(short x) { return ++x; }
    int next(int x) { return ++x; }
    long next(long x) { return ++x; }
    float next(float x) { return ++x; }
    double next(double x) { return ++x; }

    static boolean same(boolean x) { return x; }
    static byte same(byte x) { return x; }
    static char same(char x) { return x; }
    static short same(short x) { return x; }
    static int same(int x) { return x; }
    static long same(long x) { return x; }
    static float same(float x) { return x; }
    static double same(double x) { return x; }

    static class Inner extends Values {
        @Override boolean next(boolean x) { return x; }
        @Override byte next(byte x) { return x -= 3; }
        @Override char next(char x) { return x -= 3; }
        @Override short next(short x) { return x -= 3; }
        @Override int next(int x) { return x -= 3; }
        @Override long next(long x) { return x -= 3; }
        @Override float next(float x) { return x -= 3; }
        @Override double next(double x) { return x -= 3; }
        static native float café(float value);
    }

    static class Late { static native int late(); }

    static native String many(boolean z, byte b, char c, short s, int i, long j, Object none, float f, double d1, double d2,
                              double d3, double d4, double d5, double d6, double d7, float f2, String last, double d8);
    static native boolean asBoolean(long bits);
    static native byte asByte(long bits);
    static native char asChar(long bits);
    static native short asShort(long bits);
    static native int asInt(long bits);
    static native int over_loaded(int value);
    static native int over_loaded(String[] value);
    native String calls();
    static native Values spill();
    native void swapFields();
    static native Object[] arrays();
    static native String strings(String s);
    static native String buffer(Object b);
    static native ByteBuffer wrap();
    static native Object method(Object m, Class<?> c);
    static native Object field(Object f, Class<?> c);
    static native Class<?> superclass(Class<?> c);
    static native boolean assignable(Class<?> from, Class<?> to);
    static native boolean instance(Object o, Class<?> c);
    static native Module module(Class<?> c);
    static native Object allocate(Class<?> c);
    static native Class<?> find(String name);
    static native Class<?> define(ClassLoader loader, byte[] file);
    static native int rebind(Class<?> c, int which);
    static native Object fail(int how);
    static native void misuse(int how);
    static native void print();

    static void show(Object... values) { System.out.println(Arrays.deepToString(values)); }

    static Object attempt(Callable<?> task) {
        try { return task.call(); } catch (Throwable e) { return e; }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.loadLibrary("probe");
            for (int how = 0; ; how++) try { misuse(how); } catch (RuntimeException e) { System.out.println(e); }
        }
        show(attempt(() -> asInt(1)));
        System.loadLibrary("probe");
        show(many(true, (byte) -2, '\uffff', (short) -4, -5, 1L << 40, null, 1.5f, 1, 2, 3, 4, 5, 6, 7, 8.5f, "four", 9));
        long bits = 0x1234_5678_9abc_de80L;
        show(asBoolean(bits), asBoolean(0x100), asByte(bits), (int) asChar(bits), asShort(bits), asInt(bits));
        show(over_loaded(0), over_loaded(args), Inner.café(5));
        System.out.print(new Inner().calls());
        show(spill().l);
        Values v = new Values();
        v.swapFields();
        show(v.z, v.b, (int) v.c, v.s, v.i, v.j, v.f, v.d, v.l, sz, sb, sc, ss, si, sj, sf, sd, sl);
        System.out.println(Arrays.deepToString(arrays()).replace('\0', '0').replace('\1', '1'));
        show(strings("plain"), strings("\u00e9\0\u00ff"), strings("\u4e16\ud83d\ude00"));
        show(buffer(wrap()), buffer(ByteBuffer.allocate(1)), buffer(ByteBuffer.allocateDirect(8).asIntBuffer()),
                StandardCharsets.UTF_8.decode(wrap()));
        show(method(Values.class.getDeclaredMethod("calls"), Values.class), method(Values.class.getDeclaredConstructor(), Values.class),
                field(Values.class.getDeclaredField("i"), Values.class));
        show(superclass(Inner.class), superclass(Object.class), superclass(List.class), superclass(int[].class), superclass(int.class));
        show(assignable(Inner.class, Values.class), assignable(Values.class, Inner.class), assignable(int.class, int.class),
                assignable(int.class, Object.class), assignable(List.class, Object.class), instance(null, List.class), instance(v, List.class));
        show(module(List.class), ((Values) allocate(Values.class)).l, attempt(() -> allocate(Number.class)), attempt(() -> allocate(List.class)));
        for (String name : List.of("[[I", "Values$Inner", "Ljava/lang/String;", "java.lang.String", "no/Such")) show(attempt(() -> find(name)));
        ClassLoader loader = new ClassLoader(null) {};
        Class<?> defined = define(loader, Values.class.getResourceAsStream("Values$Late.class").readAllBytes());
        show(defined, defined.getClassLoader() == loader, attempt(() -> define(loader, new byte[10])).getClass());
        for (int which : new int[] {1, 2, 0}) show(rebind(Late.class, which), attempt(Late::late));
        for (int how = 0; how <= 16; how++) {
            int n = how;
            Object outcome = attempt(() -> fail(n));
            show(n, List.of(2, 3, 4, 5, 12, 14).contains(n) ? outcome.getClass() : outcome);
        }
        print();
    }
}
