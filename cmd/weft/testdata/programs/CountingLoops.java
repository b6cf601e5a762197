// also: -Xbatch -XX:CompileThreshold=20 -XX:+VerifyCompiler
/** Loops that only count, which the compiler starts at their last pass, at the edges of the range of ints. */
public class CountingLoops {
    static long upTo(int from, int to, int by) {
        int i = from, small = 7;
        long large = -3;
        for (; i < to; i++) {
            small += by;
            large = 0x7654_3210_fedc_ba9L + large;
        }
        return i * 31L + small ^ large;
    }

    static long through(int from, int to, int by) {
        long sum = 0, wide = by;
        int i = from;
        for (; i <= to; i += 7) sum += wide;
        return sum * 31 + i;
    }

    static long notInvariant(int from, int to, int by) {
        int doubled = by, sum = 0;
        float rounded = 1 << 24;
        for (int i = from; i < to; i++) doubled += doubled;
        for (int i = from; i < to; i++) sum += i;
        for (int i = from; i < to; i++) rounded += 1;
        return doubled + 3L * sum + (long) rounded;
    }

    public static void main(String[] args) {
        int[] starts = {0, -20_000, 5, Integer.MIN_VALUE + 40, Integer.MAX_VALUE - 20_100};
        int[] lengths = {20_000, 0, 1, 2, 6, 7, 8, 14, -1, -30, 19_999};
        for (int round = 0; round < 4; round++) {
            long hash = 0;
            for (int from : starts) {
                for (int length : lengths) {
                    for (int by : new int[] {1, -5, Integer.MAX_VALUE}) {
                        hash = hash * 31 + upTo(from, from + length, by) + through(from, from + length, by) + notInvariant(from, from + length, by);
                    }
                }
            }
            System.out.println(hash + " " + upTo(Integer.MAX_VALUE, Integer.MIN_VALUE, 3) + " " + upTo(Integer.MAX_VALUE - 9, Integer.MAX_VALUE, 3));
        }
    }
}
