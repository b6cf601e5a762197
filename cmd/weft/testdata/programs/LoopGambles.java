// also: -Xbatch -XX:CompileThreshold=20 -XX:+VerifyCompiler
import java.util.function.IntToLongFunction;

/** Loops whose checks are moved in front of them on the strength of a profile, and then given what that has not seen. */
public class LoopGambles {
    static long sometimes(int[] values, int[][] rows, int row, int mask) {
        long sum = 0;
        for (int i = 0; i < values.length; i++) {
            if ((values[i] & mask) != 0) sum += rows[row][i] + 100 / row;
        }
        return sum;
    }

    static long neighbours(int[] values, int from) {
        long sum = 0;
        for (int i = from; i < values.length; i++) {
            if (i > 0) sum += values[i - 1];
            if (i + 1 < values.length) sum += 3L * values[i + 1];
        }
        return sum;
    }

    static long shifted(String text, int shift, int count, int step) {
        long sum = 0;
        for (int i = 0; i < count; i += 4) sum += text.charAt(i + shift);
        for (int i = count - 1; i >= 0; i--) {
            if (i + step >= 0) sum++;
            if (i + step < 1000) sum += 2;
        }
        return sum;
    }

    static long sums(int[] values, int row, int width, int from, int to) {
        long sum = 0;
        for (int i = from; i <= to; i++) {
            sum += values[(row + i - width + 1) & 31] + (i % 4 == 0 ? 1 : i % 8);
            if (i == Integer.MIN_VALUE + 9) break;
        }
        for (int i = 0; i < 20; i++) sum += values[row + i - width + 1];
        return sum;
    }

    static void run(String name, IntToLongFunction phase) {
        StringBuilder results = new StringBuilder(name);
        for (int number = 0; number < 7; number++) {
            String last = null;
            for (int i = 0; i < 400; i++) {
                String result;
                try {
                    result = String.valueOf(phase.applyAsLong(number));
                } catch (RuntimeException e) {
                    result = e.getClass().getSimpleName();
                }
                if (!result.equals(last)) results.append(' ').append(last = result);
            }
        }
        System.out.println(results);
    }

    public static void main(String[] args) {
        int[] values = new int[50];
        for (int i = 0; i < 40; i++) values[i] = i * 7;
        int[][] rows = {values, values, null, new int[40], new int[10]};
        int[][] cases = {{1, 1}, {2, 0}, {9, 0}, {0, 0}, {3, 1}, {4, 1}, {0, 1}};
        run("sometimes", n -> sometimes(values, rows, cases[n][0], cases[n][1]));
        run("neighbours", n -> neighbours(values, n == 0 ? 1 : 2 - n));
        int most = Integer.MAX_VALUE;
        int[][] ranges = {{5, 3, 0, 30}, {most, most, -30, 0}, {5, 3, 0, 17_000}, {5, 3, most - 20, most}, {5, 7, 0, 9}, {33, 3, 0, 9}, {32, 3, 9, 0}};
        run("sums", n -> sums(values, ranges[n][0], ranges[n][1], ranges[n][2], ranges[n][3]));
        String text = "warp and weft ".repeat(5);
        int[][] shifts = {{0, 60, 0}, {9, 64, 5}, {10, 61, 0}, {0, 0, 0}, {0, 60, Integer.MAX_VALUE - 9}, {0, 60, -7}, {-1, 60, 990}};
        run("shifted", n -> shifted(text, shifts[n][0], shifts[n][1], shifts[n][2]));
    }
}
