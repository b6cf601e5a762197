// also: -Xbatch -XX:+VerifyCompiler
// also: -Xbatch -XX:CompileThreshold=10 -XX:+VerifyCompiler
// also: -Xbatch -client
import java.util.function.IntUnaryOperator;

/** Instructions that keep throwing at handlers which ignore the exception. Each must reach the right one. */
public class IgnoredFaults {
    static class Box {
        int value = 7;

        int get() { return value; }

        synchronized int share(int parts) { return value / parts; }
    }

    static final Box[] BOXES = {new Box(), null, new Box(), new Box()};
    static final int[][] ROWS = {{1, 2, 3}, null, {}, {4}};
    static final Object[] THINGS = {"a", 1, "bc", null};
    static int cleanUps;

    static int divide(int i) {
        try {
            return 1000 / (i % 5) + (int) (1000L % (i % 3));
        } catch (NullPointerException | IndexOutOfBoundsException e) {
            return -2;
        } catch (ArithmeticException e) {
            return -1;
        }
    }

    static int index(int i) {
        try {
            return ROWS[i & 3][i % 3];
        } catch (IndexOutOfBoundsException e) {
            return -10;
        } catch (NullPointerException e) {
            return -1000;
        }
    }

    static int nulls(int i) {
        int step = 0;
        try {
            step += BOXES[i & 3].value;
            step += BOXES[i >> 2 & 3].get();
            step += ROWS[i >> 4 & 3].length;
        } catch (RuntimeException e) {
            return -step;
        }
        return step;
    }

    static int types(int i) {
        Object[] strings = new String[1];
        try {
            strings[0] = THINGS[i >> 2 & 3];
            return ((String) THINGS[i & 3]).length();
        } catch (ArrayStoreException e) {
            return -1;
        } catch (ClassCastException e) {
            return -100;
        } catch (Throwable e) {
            return -10_000;
        }
    }

    static int element(int[] row, int i) { return row[i]; }

    static int inCallee(int i) {
        int sum = 0;
        for (int j = 0; j < 4; j++) {
            try {
                sum += element(ROWS[i & 3], j);
            } catch (Exception e) {
                sum -= j;
            }
        }
        return sum;
    }

    static int underLock(int i) {
        try {
            return BOXES[0].share(i & 3);
        } catch (ArithmeticException e) {
            return Thread.holdsLock(BOXES[0]) ? 1_000_000 : -1;
        }
    }

    static int pastFinally(int i) {
        try {
            try {
                return 9 / (i & 1);
            } finally {
                cleanUps++;
            }
        } catch (ArithmeticException e) {
            return -cleanUps % 7;
        }
    }

    static int innerLooks(int i) {
        try {
            try {
                return 9 / (i & 3) + ROWS[0][i & 7];
            } catch (ArithmeticException e) {
                return e.getClass().getName().length();
            }
        } catch (RuntimeException e) {
            return -1;
        }
    }

    static void run(String name, IntUnaryOperator operation) {
        long sum = 0;
        for (int i = 0; i < 8_000; i++) sum = sum * 31 + operation.applyAsInt(i);
        System.out.println(name + " " + sum);
    }

    public static void main(String[] args) {
        run("divide", IgnoredFaults::divide);
        run("index", IgnoredFaults::index);
        run("nulls", IgnoredFaults::nulls);
        run("types", IgnoredFaults::types);
        run("inCallee", IgnoredFaults::inCallee);
        run("underLock", IgnoredFaults::underLock);
        run("pastFinally", IgnoredFaults::pastFinally);
        run("innerLooks", IgnoredFaults::innerLooks);
    }
}
