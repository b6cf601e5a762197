// Loops that the compiler vectorises or unrolls, at every length, alignment and overlap.
// also: -Xbatch -XX:+VerifyCompiler
// also: -client -XX:+VerifyCompiler
// also: -XX:+DeoptimizeALot -XX:ReservedCodeCacheSize=256k -XX:CompileThreshold=20 -XX:+VerifyCompiler
import java.util.Arrays;
import java.util.Random;

public class ArrayLoops {
    static void fill(byte[] a, byte value, int from, int to) { for (int i = from; i < to; i++) a[i] = value; }

    static void mix(char[] a, char[] b, int n) { for (int i = 0; i < n; i++) a[i] = (char) (a[i] * 3 + b[i]); }

    static long sum(int[] a) {
        long sum = 0;
        for (int i = 0; i < a.length; i++) sum += a[i];
        return sum;
    }

    static int parity(byte[] a) {
        int parity = 0;
        for (int i = 0; i < a.length; i++) parity ^= (a[i] & 0xff) << 3;
        return parity;
    }

    static void shift(int[] to, int[] from, int by, int n) {
        for (int i = 0; i < n; i++) to[i + by] = Math.max(from[i], 5) + (from[i] >> 2);
    }

    static final int[] CONSTANT = new int[200];

    /** Each pass reads what the one before has written, in an array whose identity the compiler knows. */
    static int chains(int seed) {
        int[] fresh = new int[200];
        fresh[0] = CONSTANT[0] = seed;
        for (int i = 0; i < 199; i++) fresh[i + 1] = fresh[i] + 3;
        for (int i = 0; i < 199; i++) CONSTANT[i + 1] = CONSTANT[i] + seed;
        return fresh[199] ^ CONSTANT[199];
    }

    static void scale(float[] y, float[] x, float a, float b) { for (int i = 1; i <= y.length - 1; i++) y[i] = a * x[i] + b / y[i]; }

    static void roots(double[] a) { for (int i = 0; i < a.length; i++) a[i] = Math.sqrt(a[i]) + 2; }

    static void reduce(long[] a, long by) { for (int i = 0; i < a.length; i++) a[i] = (a[i] >>> 3) - by; }

    static int find(int[] a, int wanted) {
        for (int i = 0; i < a.length; i++) if (a[i] == wanted) return i;
        return -1;
    }

    static int sample(char[] a) {
        int hash = 0;
        for (int i = 0; i < a.length; i += 3) hash = 31 * hash + a[i] + a[i / 2];
        return hash;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long hash = 0;
        for (int round = 0; round < 1500; round++) {
            int n = random.nextInt(600) + 1, some = random.nextInt(n);
            byte[] bytes = new byte[n];
            int[] ints = new int[n + 20];
            char[] chars = new char[n], others = new char[n];
            float[] x = new float[n], y = new float[n];
            double[] doubles = new double[n];
            long[] longs = new long[n];
            for (int i = 0; i < n; i++) {
                int r = ints[i] = random.nextInt();
                bytes[i] = (byte) r;
                doubles[i] = chars[i] = (char) r;
                others[i] = (char) (r >> 9);
                x[i] = r;
                y[i] = i + 1;
                longs[i] = r * 12345678901L;
            }
            fill(bytes, (byte) round, some / 3, some);
            mix(chars, round % 2 == 0 ? chars : others, some);
            shift(ints, round % 4 < 2 ? ints : ints.clone(), random.nextInt(20), n);
            scale(y, x, 1.5f, round);
            roots(doubles);
            reduce(longs, round * 77_000_000_539L);
            hash = hash * 31 + Arrays.deepHashCode(new Object[] {bytes, ints, chars, y, doubles, longs})
                + parity(bytes) + sum(ints) + sample(chars) + find(ints, ints[some]) + chains(round);
        }
        System.out.println(hash);

        // A loop that runs off its array has done all that came before.
        byte[] tooShort = new byte[100];
        try {
            fill(tooShort, (byte) 1, 3, 200);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage() + " " + parity(tooShort));
        }
    }
}
