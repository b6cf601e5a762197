/** The static state of generated programs, and the log into which they fold what they see. */
public class World {
    private static final int LENGTH = 24;

    public static boolean z;
    public static byte b;
    public static char c;
    public static short s;
    public static int i, i2;
    public static long j;
    public static float f;
    public static double d;
    public static volatile byte vb;
    public static volatile int vi;
    public static volatile long vj;
    public static volatile double vd;
    public static Cell cell;
    public static Object any;
    public static volatile Object vany;

    // Each kind of array is here twice: as a constant, and in a variable.
    public static final boolean[] BOOLEANS = new boolean[LENGTH];
    public static final byte[] BYTES = new byte[LENGTH];
    public static final char[] CHARS = new char[LENGTH];
    public static final short[] SHORTS = new short[LENGTH];
    public static final int[] INTS = new int[LENGTH];
    public static final long[] LONGS = new long[LENGTH];
    public static final float[] FLOATS = new float[LENGTH];
    public static final double[] DOUBLES = new double[LENGTH];
    public static final Cell[] CELLS = new Cell[LENGTH];
    public static final Object[] OBJECTS = new Object[LENGTH];
    public static final int[][] ROWS = new int[LENGTH][];
    public static boolean[] booleans;
    public static byte[] bytes;
    public static char[] chars;
    public static short[] shorts;
    public static int[] ints;
    public static long[] longs;
    public static float[] floats;
    public static double[] doubles;
    public static Cell[] cells;
    public static Object[] objects;
    public static int[][] rows;

    /** Two for each of newarray's types, made when they are first needed. */
    private static Object[] longArrays;

    private static Program program;
    static long log;
    /** How many more exceptions are logged with their message and stack trace, which takes long. */
    static int detailsLeft;
    static Object garbage;
    /** Runs on through all the runs of a program. */
    static int clock;

    static void reset(Program program) {
        World.program = program;
        longArrays = new Object[24];
        z = false;
        b = vb = -3;
        c = 'c';
        s = -300;
        i = vi = 5;
        i2 = -1;
        j = vj = 1L << 40;
        f = 0.5f;
        d = vd = -2.25;
        cell = program.make(0);
        any = vany = program.make(1);
        cell.cell = program.make(2);
        cell.ints = INTS;
        for (int n = 0; n < LENGTH; n++) {
            int mixed = n % 3 == 0 ? n : n * 0x9e3779b9;
            BOOLEANS[n] = mixed < 0;
            BYTES[n] = (byte) mixed;
            CHARS[n] = (char) mixed;
            SHORTS[n] = (short) mixed;
            INTS[n] = mixed;
            LONGS[n] = (long) mixed * mixed * mixed;
            FLOATS[n] = mixed / 8f;
            DOUBLES[n] = mixed / 3d;
            CELLS[n] = n < 5 ? program.make(n) : CELLS[n - 5];
        }
        booleans = BOOLEANS.clone();
        bytes = BYTES.clone();
        chars = CHARS.clone();
        shorts = SHORTS.clone();
        ints = INTS.clone();
        longs = LONGS.clone();
        floats = FLOATS.clone();
        doubles = DOUBLES.clone();
        cells = CELLS.clone();
        for (int n = 0; n < LENGTH; n++) {
            OBJECTS[n] = n % 4 == 0 ? null : n % 4 == 1 ? (Object) "text" : CELLS[n];
            ROWS[n] = n % 2 == 0 ? INTS : ints;
        }
        objects = OBJECTS.clone();
        rows = ROWS.clone();
    }

    public static Object longArray(int type, int which) {
        if (longArrays[2 * type + which] == null) {
            Object pattern = new Object[] {BOOLEANS, CHARS, FLOATS, DOUBLES, BYTES, SHORTS, INTS, LONGS}[type - 4];
            Object array = java.lang.reflect.Array.newInstance(pattern.getClass().getComponentType(), 230);
            for (int n = 0; n < 10; n++) {
                System.arraycopy(pattern, which, array, 23 * n, 23);
            }
            longArrays[2 * type + which] = array;
        }
        return longArrays[2 * type + which];
    }

    public static void note(int n) {
        log = log * 31 + n;
    }

    public static void note(long n) {
        log = log * 31 + (n ^ n >>> 32);
    }

    // Which NaN an operation gives is not specified, so these two make all of them one.
    public static void note(float x) {
        note(Float.floatToIntBits(x));
    }

    public static void note(double x) {
        note(Double.doubleToLongBits(x));
    }

    public static void note(Object o) {
        note(o == null ? 0 : o.getClass().getName().hashCode());
        if (o instanceof Cell x) {
            note(x.i);
        } else if (o instanceof Integer n) {
            note(n.intValue());
        }
    }

    /** Logs all that an object holds, to a depth of references. */
    public static void inspect(Object o, int depth) {
        note(o);
        if (o instanceof Cell x) {
            note((x.z ? 1 : 0) + 3 * x.b + 5 * x.c + 7 * x.s + 11 * x.i2 + 13 * x.vb + 17 * x.vi + 19 * x.j + 23 * x.vj);
            note(x.f);
            note(x.d);
            note(x.vd);
            if (depth > 0) {
                inspect(new Object[] {x.cell, x.any, x.vany, x.ints}, depth);
            }
        } else if (o instanceof Object[] a) {
            for (int n = 0; n < a.length; n++) {
                if (depth > 0 && n < 5) {
                    inspect(a[n], depth - 1);
                } else {
                    note(a[n]);
                }
            }
        } else if (o instanceof int[] a) {
            note(java.util.Arrays.hashCode(a));
        } else if (o instanceof boolean[] a) {
            note(java.util.Arrays.hashCode(a));
        } else if (o instanceof byte[] a) {
            note(java.util.Arrays.hashCode(a));
        } else if (o instanceof char[] a) {
            note(java.util.Arrays.hashCode(a));
        } else if (o instanceof short[] a) {
            note(java.util.Arrays.hashCode(a));
        } else if (o instanceof long[] a) {
            note(java.util.Arrays.hashCode(a));
        } else if (o instanceof float[] a) {
            note(java.util.Arrays.hashCode(a));
        } else if (o instanceof double[] a) {
            note(java.util.Arrays.hashCode(a));
        }
    }

    static void inspectAll() {
        note((z ? 1 : 0) + 3 * b + 5 * c + 7 * s + 11 * i2 + 13 * vb + 17 * vi + 19 * j + 23 * vj + 29 * i);
        note(f);
        note(d);
        note(vd);
        for (Object o : new Object[] {
            cell, any, vany, BOOLEANS, BYTES, CHARS, SHORTS, INTS, LONGS, FLOATS, DOUBLES, CELLS, OBJECTS, ROWS,
            booleans, bytes, chars, shorts, ints, longs, floats, doubles, cells, objects, rows
        }) {
            inspect(o, 1);
        }
        for (Object array : longArrays) {
            inspect(array, 0);
        }
    }

    public static void caught(Throwable t) {
        if (detailsLeft > 0) {
            note(describe(t).hashCode());
        } else {
            note(t);
        }
    }

    /**
     * Gives an exception's class, message and frames. It leaves out what differs between JVMs: the identity
     * of a class loader, and where a null came from, which HotSpot does not always find.
     */
    static String describe(Throwable t) {
        detailsLeft--;
        String title = t.toString();
        int end = title.indexOf(t instanceof ClassCastException ? " (" : " because ");
        StringBuilder text = new StringBuilder(end < 0 ? title : title.substring(0, end));
        for (StackTraceElement e : t.getStackTrace()) {
            text.append(" at ").append(e.getClassName()).append('.').append(e.getMethodName()).append(':').append(e.getLineNumber());
        }
        return text.toString();
    }

    public static boolean isDue(int mask) {
        return (++clock & mask) == 0;
    }

    public static void introduceLate(int mask) {
        if (isDue(mask)) {
            cell = program.make(-1);
        }
    }

    /** Brings the next collection nearer. */
    public static void litter() {
        garbage = new long[1000];
    }
}
