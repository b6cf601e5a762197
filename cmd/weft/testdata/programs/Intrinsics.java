// also: -Xbatch -XX:CompileThreshold=20 -XX:+VerifyCompiler -Xmn256k
import java.lang.reflect.*;
import java.math.BigInteger;
import java.nio.*;
import java.nio.charset.*;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Sums up the results of the methods that the VM replaces, at lengths and offsets around each boundary. */
public class Intrinsics {
    static final Random random = new Random(7);
    static long sum;

    interface Step {
        Object run(int round) throws Exception;
    }

    static void repeat(String name, int rounds, Step step) {
        sum = 0;
        for (int round = 0; round < rounds; round++) {
            Object result;
            try {
                result = step.run(round);
            } catch (Exception e) {
                result = e.getClass().getName();
            }
            sum = sum * 1_000_003 + Arrays.deepHashCode(new Object[] {result});
        }
        System.out.println(name + " " + sum);
    }

    static byte[] bytes(int n) {
        byte[] bytes = new byte[n];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Few letters, so that patterns nearly match, and now and then one that needs more room. */
    static String text(int longest) {
        char[] chars = new char[random.nextInt(longest)];
        for (int i = 0; i < chars.length; i++) chars[i] = "aab".charAt(random.nextInt(3));
        if (chars.length > 0 && random.nextBoolean()) chars[random.nextInt(chars.length)] = "\u00e9\u0161\u6261\uff61".charAt(random.nextInt(4));
        return new String(chars);
    }

    static class Sheep implements Cloneable {
        byte small = (byte) random.nextInt();
        volatile long large = random.nextLong();
        final String name = text(5);

        Sheep copy() throws CloneNotSupportedException {
            return (Sheep) clone();
        }

        @Override
        public String toString() {
            return small + " " + large + name;
        }
    }

    static final class Lamb extends Sheep {
        double extra = random.nextDouble();

        @Override
        public String toString() {
            return super.toString() + extra;
        }
    }

    private static int secret(int n) {
        return n + 1;
    }

    static long close(double result, double reference) {
        return result == reference || Math.abs(result - reference) <= Math.ulp(reference) ? 0 : Double.doubleToLongBits(result);
    }

    static void strings() {
        repeat("indexOf", 6000, round -> {
            String text = text(70), pattern = text(6);
            int from = random.nextInt(80) - 5;
            return new int[] {text.indexOf(pattern), text.indexOf(pattern, from), text.indexOf('b', from), text.indexOf('\u6261'), text.indexOf(0x61 << 8)};
        });
        repeat("compareTo", 4000, round -> {
            String common = text(40);
            return (common + text(3)).compareTo(common + text(3));
        });
        repeat("equals", 4000, round -> {
            String common = text(11);
            return (text(2) + common + text(2)).equals(text(2) + common + text(2));
        });
        repeat("arraycopy", 4000, round -> {
            long[] longs = random.longs(20).toArray();
            short[] shorts = new short[20];
            int slack = round / 3000, from = random.nextInt(10) - slack, to = random.nextInt(10), count = random.nextInt(12 + 3 * slack) - slack;
            shorts[4] = (short) round;
            System.arraycopy(longs, from, longs, to, count);
            System.arraycopy(shorts, from, shorts, to, round == 3990 ? Integer.MAX_VALUE : count);
            return new Object[] {longs, shorts};
        });
        repeat("toArray", 4000, round -> {
            Object[] source = {"a", null, new StringBuilder("b"), round % 500 == 499 ? (Object) 1 : "c", "d"};
            Object[] target = round % 2 == 0 ? new String[5] : new CharSequence[5];
            try {
                System.arraycopy(source, 0, target, 0, round % 2 == 0 && round < 3500 ? round % 3 : 5);
            } catch (ArrayStoreException e) {
                target[4] = "stopped";
            }
            return Arrays.toString(target);
        });
        repeat("chars", 4000, round -> {
            String text = text(70);
            char[] chars = new char[80];
            text.getChars(random.nextInt(3), text.length() - random.nextInt(3), chars, random.nextInt(round < 3000 ? 9 : 30));
            return new Object[] {chars, new String(chars, 3, 60), new StringBuilder("\u0161").append(text).substring(1)};
        });
        for (Charset charset : List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII)) {
            repeat(charset.name(), 3000, round -> {
                String text = text(70);
                ByteBuffer encoded = charset.encode(CharBuffer.wrap(text.toCharArray()));
                return new Object[] {text.getBytes(charset), new String(text.getBytes(charset), charset), charset.decode(encoded).toString()};
            });
        }
    }

    static void numbers() {
        double[] special = {0, -0.0, 1, -1, 2, 0.5, -3, 1e300, -1e300, 4.9e-324, 709.9, -745, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
        Map<List<Double>, List<Double>> interpreted = new HashMap<>();
        double[] ordinary = random.doubles(40, -20, 20).toArray();
        repeat("math", 12000, round -> {
            double x = round % 5 == 0 ? special[random.nextInt(special.length)] : ordinary[round % 40];
            double y = round % 3 == 0 ? special[random.nextInt(special.length)] : ordinary[round % 7];
            List<Double> results = List.of(Math.exp(x), Math.log(x), Math.sin(x), Math.cos(x), Math.pow(x, y), Math.pow(x, 2));
            // HotSpot too gives the same in every tier.
            boolean steady = interpreted.computeIfAbsent(List.of(x, y), key -> results).equals(results);
            return new Object[] {steady, close(results.get(0), StrictMath.exp(x)), close(results.get(1), StrictMath.log(x)),
                close(results.get(2), StrictMath.sin(x)), close(results.get(3), StrictMath.cos(x)), close(results.get(4), StrictMath.pow(x, y)),
                results.get(5), Math.max(x, y), Math.min(y, x), Math.max((float) y, (float) x), Math.min((float) x, 0f), Math.fma(x, y, x), Math.fma(y, 3, x), Math.fma((float) x, (float) x, (float) y), x % y, (float) x % (float) y, x * 1e9 % 0.1};
        });
        repeat("roots", 12000, round -> {
            double x = round % 5 == 0 ? special[random.nextInt(special.length)] : 1.0 / (round % 1000);
            return new Object[] {Math.pow(x, 0.5), Math.pow(x, round % 2 == 0 ? 0.5 : 2)};
        });
        repeat("BigInteger", 200, round -> {
            BigInteger x = new BigInteger(1 + random.nextInt(round * 30 + 1), random), y = new BigInteger(1 + random.nextInt(2000), random);
            return new Object[] {x.multiply(y), x.multiply(x), x.modPow(BigInteger.valueOf(round), y.setBit(0))};
        });
    }

    static void digests() {
        for (String name : List.of("MD2", "MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA3-256")) {
            repeat(name, 12, round -> {
                MessageDigest digest = MessageDigest.getInstance(name);
                digest.update(bytes(random.nextInt(200)));
                digest.update(bytes(140_000), 5, round == 0 && name.startsWith("SHA-") ? 139_000 : random.nextInt(700));
                return digest.digest();
            });
        }
        double[] edges = {0.0, -0.0, 0.1, -1, 3, 0x1p53, 0x1p53 + 2, 1e300, Double.MIN_VALUE, Double.MIN_NORMAL, 1 / 0.0, 0 / 0.0};
        Random operands = new Random(11);
        repeat("remainder", 30_000, round -> {
            double y = round % 5 == 0 ? edges[operands.nextInt(edges.length)] : Math.scalb(operands.nextGaussian(), operands.nextInt(40) - 20);
            double multiple = y * (operands.nextLong() >> operands.nextInt(64));
            double x = round % 7 == 0 ? edges[operands.nextInt(edges.length)] : multiple + (round % 3 - 1) * Math.ulp(multiple);
            return List.of(x % y, (float) x % (float) y);
        });
        ByteBuffer raw = ByteBuffer.allocateDirect(5000);
        repeat("copyMemory", 4000, round -> {
            int length = round % 50 == 0 ? 2040 + round / 50 % 16 : round % 100, at = operands.nextInt(100);
            byte[] data = new byte[length + 2];
            operands.nextBytes(data);
            byte before = data[1];
            raw.put(at, data, 1, length).put(operands.nextInt(100), raw, at, length).get(at / 2, data, 1, length);
            return new Object[] {before, data[1], data, raw.get(at)};
        });
        Object[] monitors = {new Object(), new Object(), new Object()};
        monitors[1].hashCode();
        repeat("notify and holdsLock", 3000, round -> {
            Object held = monitors[round % 3], named = monitors[round / 3 % 3];
            synchronized (held) {
                if (round == 2) held.wait(1);
                boolean holds = Thread.holdsLock(named);
                named.notifyAll();
                return holds;
            }
        });
        CRC32 running = new CRC32();
        repeat("CRC32 of one byte", 2000, round -> {
            running.update(round * 0x9e3779b1);
            return running.getValue();
        });
        repeat("CRC32C", 50, round -> {
            CRC32C crc = new CRC32C();
            crc.update(bytes(300), 7, random.nextInt(290));
            crc.update(ByteBuffer.allocateDirect(300).put(bytes(300)).position(random.nextInt(300)));
            return crc.getValue();
        });
        for (String name : List.of("AES/GCM/NoPadding", "AES/CTR/NoPadding", "AES/CBC/PKCS5Padding", "DESede/CTR/NoPadding")) {
            repeat(name, 12, round -> {
                boolean isAES = name.startsWith("AES");
                SecretKeySpec key = new SecretKeySpec(bytes(isAES ? 16 + round % 3 * 8 : 24), name.split("/")[0]);
                byte[] start = bytes(isAES ? 16 : 8), plain = bytes(round == 0 && isAES ? 140_000 : 40 + random.nextInt(1500));
                Arrays.fill(start, 1, start.length, (byte) -1);
                Cipher cipher = Cipher.getInstance(name);
                cipher.init(Cipher.ENCRYPT_MODE, key, name.contains("GCM") ? new GCMParameterSpec(128, start) : new IvParameterSpec(start));
                byte[] sealed = new byte[cipher.getOutputSize(plain.length)];
                int first = cipher.update(plain, 0, 21, sealed);
                cipher.doFinal(plain, 21, plain.length - 21, sealed, first);
                cipher.init(Cipher.DECRYPT_MODE, key, cipher.getParameters());
                return new Object[] {sealed, cipher.doFinal(sealed)};
            });
        }
    }

    static void objects() throws Exception {
        repeat("clone", 6000, round -> {
            Sheep sheep = round > 4000 && round % 2 == 0 ? new Lamb() : new Sheep(), copy = sheep.copy();
            return copy + " " + (copy != sheep);
        });
        Class<?>[] classes = {Object.class, Sheep.class, Lamb.class, Step.class, int.class, int[].class, Lamb[][].class, Map.Entry.class};
        repeat("classes", 4000, round -> {
            Class<?> type = classes[round % classes.length];
            Object array = round % 100 == 99 ? "no array" : new int[3][round > 3000 ? round % 5 - 1 : 2];
            return new Object[] {type.getModifiers(), String.valueOf(type.getSuperclass()), type.isHidden(), Array.getLength(array), array};
        });
        Method own = Intrinsics.class.getDeclaredMethod("secret", int.class), foreign = String.class.getDeclaredMethod("isLatin1");
        repeat("callers", 4000, round -> round % 50 == 49 ? foreign.invoke("") : own.invoke(null, round));
        repeat("checkIndex", 4000, round -> Objects.checkIndex(round % 9 - round / 3000, 10 - round / 1000 * 4) + Objects.checkIndex(round, 3900L));
    }

    public static void main(String[] args) throws Exception {
        strings();
        numbers();
        digests();
        objects();
    }
}
