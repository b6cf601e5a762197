import java.lang.reflect.Method;
import java.util.*;

/**
 * Prints "function argument... result" in hexadecimal bits. reference.txt is the output of
 * "java Reference.java 48" on HotSpot 17; "go test -reference FILE" checks a longer table.
 */
public class Reference {
    static final double[] LANDMARKS = {0, Double.NaN, Double.POSITIVE_INFINITY, 1, Double.MIN_VALUE, Double.MAX_VALUE, Math.PI, 1e15,
        0.3, 0.5, 0.78125, 0.6744, 0.975, 0.41422, 0.2928932, 2, 22, 38.816, 709.782712893384, 710.4758600739439, Math.sqrt(2),
        Math.log(2) / 2, Math.log(2) * 1.5, 0x1p-27, 0x1p-28, 0x1p-29, 0x1p-54, 0x1p53, 0x1p66, 0x1.6ac5b262ca1ffp849};
    static final Random RANDOM = new Random(1);

    static double argument(int i) {
        double sign = RANDOM.nextBoolean() ? 1 : -1;
        if (i < 8) return sign * LANDMARKS[i];
        double landmark = LANDMARKS[RANDOM.nextInt(LANDMARKS.length)];
        return sign * switch (i % 8) {
            case 0 -> Double.longBitsToDouble(RANDOM.nextLong());
            case 1 -> RANDOM.nextDouble();
            case 2 -> RANDOM.nextDouble() * 4;
            case 3 -> Math.scalb(RANDOM.nextDouble(), RANDOM.nextInt(140) - 70);
            case 4 -> RANDOM.nextDouble() * 720;
            case 5 -> near(Math.PI / 2 * (RANDOM.nextLong() >>> 10 + RANDOM.nextInt(54)));
            case 6 -> near(landmark);
            default -> landmark;
        };
    }

    static double near(double x) { return x + Math.ulp(x) * (RANDOM.nextLong() >> 26 + RANDOM.nextInt(38)); }

    static String hex(double x) { return " " + Long.toHexString(Double.doubleToLongBits(x)); }

    public static void main(String[] args) throws Exception {
        StringBuilder out = new StringBuilder();
        for (String name : "sin cos tan asin acos atan log log10 log1p expm1 sinh cosh tanh atan2 IEEEremainder".split(" ")) {
            Method function = Arrays.stream(StrictMath.class.getMethods()).filter(m -> m.getName().equals(name)).findAny().get();
            for (int i = 0; i < Integer.parseInt(args[0]); i++) {
                Object[] arguments = Arrays.copyOf(new Object[] {argument(i), argument(RANDOM.nextInt(64))}, function.getParameterCount());
                out.append(name);
                for (Object x : arguments) out.append(hex((double) x));
                out.append(hex((double) function.invoke(null, arguments))).append('\n');
            }
        }
        System.out.print(out);
    }
}
