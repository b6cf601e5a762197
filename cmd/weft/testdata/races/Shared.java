import java.io.*;
import java.math.*;
import java.net.*;
import java.nio.charset.*;
import java.nio.file.*;
import java.security.*;
import java.text.*;
import java.time.*;
import java.time.format.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.logging.*;
import java.util.regex.*;
import java.util.stream.*;

/** Threads share what the library documents as immutable or safe, and use its caches. Nothing here races. */
public class Shared {
    enum Colour { RED, GREEN }
    record Point(int x, String name) implements Serializable {}

    static void add(List<Callable<?>> uses, Callable<?> use) { uses.add(use); }

    static List<Callable<?>> uses() throws Exception {
        List<Callable<?>> u = new ArrayList<>();
        BigInteger big = BigInteger.TEN.pow(900).add(BigInteger.ONE);
        BigDecimal decimal = new BigDecimal("1234567890123456789012.50"), small = BigDecimal.valueOf(125, 2);
        add(u, () -> List.of(big.toString(7), big.negate().bitLength(), big.bitCount(), big.getLowestSetBit(), big.negate().toByteArray()));
        add(u, () -> List.of(decimal.toString(), decimal.precision(), small.unscaledValue(), decimal.setScale(400), small.doubleValue()));
        Locale locale = new Locale("de", "CH");
        add(u, () -> List.of(locale.toLanguageTag(), locale.hashCode(), locale.getDisplayName(), Currency.getInstance(locale).getSymbol()));
        add(u, () -> String.format(locale, "%,d %e %tF", 1234567, 1.5, new Date(0)) + NumberFormat.getInstance(locale).format(1e9));
        add(u, () -> new SimpleDateFormat("EEEE MMMM z").format(new Date(0)) + Calendar.getInstance().getTime() + new Date(0));
        add(u, () -> MessageFormat.format("{0,number} {1}", 1, "a") + Collator.getInstance().compare("a", "b") + Normalizer.normalize("\u00e9", Normalizer.Form.NFD));
        DateTimeFormatter formatter = DateTimeFormatter.ofPattern("EEE d MMM uuuu HH:mm z"), styled = DateTimeFormatter.ofLocalizedDate(FormatStyle.LONG);
        ZoneId zone = ZoneId.of("Europe/Paris");
        add(u, () -> ZonedDateTime.parse(formatter.format(Instant.ofEpochSecond(4_000_000_000L).atZone(zone)), formatter).format(styled));
        add(u, () -> TimeZone.getTimeZone("Asia/Tokyo").getDisplayName() + TimeZone.getDefault().toZoneId() + Duration.parse("PT1S"));
        URI uri = URI.create("http://example.com/a%20b?c#d"), built = new URI("a", "b", "/c", null).normalize().resolve("d");
        URL url = new URL("file:/a/b");
        add(u, () -> List.of(uri.getPath(), uri.hashCode(), uri.getSchemeSpecificPart(), built.toString(), url.toString(), url.toURI(), url.hashCode()));
        File file = new File("a/b");
        Path path = Path.of("a", "b", "c");
        add(u, () -> List.of(file.toPath(), file.exists(), path.getFileName(), path.hashCode(), path.toString(), Files.exists(path)));
        InetAddress loopback = InetAddress.getByAddress("here", new byte[] {127, 0, 0, 1});
        add(u, () -> loopback.toString() + new InetSocketAddress(loopback, 1) + URLEncoder.encode("a b", StandardCharsets.UTF_8));
        add(u, () -> new String("\u00e9".getBytes("windows-1252"), "UTF-16") + Charset.forName("KOI8-R").aliases() + StandardCharsets.UTF_8.encode("a"));
        Pattern pattern = Pattern.compile("(?<word>\\p{L}+)\\s*"), empty = Pattern.compile("");
        add(u, () -> pattern.matcher("a b").replaceAll("${word}") + empty.matcher("a").find() + empty.splitAsStream("ab").count());
        Random random = new Random();
        SecureRandom secure = new SecureRandom();
        add(u, () -> List.of(random.nextGaussian(), Math.random(), secure.nextInt(), UUID.randomUUID(), MessageDigest.getInstance("SHA-256").digest()));
        add(u, () -> { Collections.shuffle(new ArrayList<>(List.of(1, 2))); return Base64.getEncoder().encodeToString(new byte[5]) + 0.1 + 1e-30f; });
        Map<Colour, Integer> colours = new EnumMap<>(Map.of(Colour.RED, 1));
        Map<String, Integer> one = Map.of("a", 1);
        for (Map<?, Integer> map : List.of(colours, one, new LinkedHashMap<>(one), new TreeMap<>(one), new IdentityHashMap<>(one),
                new WeakHashMap<>(one), new Hashtable<>(one), Collections.singletonMap("a", 1), Collections.unmodifiableMap(new HashMap<>(one)),
                Collections.synchronizedMap(new HashMap<>(one)), Collections.checkedMap(one, String.class, Integer.class))) {
            add(u, () -> List.of(map.keySet().toString(), map.values().toString(), map.entrySet().toString(), map.hashCode()));
        }
        TreeMap<Integer, Integer> sorted = new TreeMap<>(Map.of(1, 1, 2, 2));
        SortedMap<Integer, Integer> head = sorted.headMap(2);
        add(u, () -> sorted.descendingMap().toString() + sorted.navigableKeySet() + head.entrySet().iterator().next() + head.keySet().contains(1));
        BitSet bits = BitSet.valueOf(new long[] {5});
        List<Integer> list = new ArrayList<>(List.of(3, 1, 2));
        add(u, () -> bits.toString() + list.stream().sorted().collect(Collectors.toList()) + list.subList(0, 1) + List.copyOf(list));
        Properties properties = new Properties();
        StringBuffer buffer = new StringBuffer();
        Vector<Integer> vector = new Vector<>();
        PrintWriter writer = new PrintWriter(new StringWriter());
        add(u, () -> { writer.printf("%d%n", 1); vector.add(1); return properties.setProperty("a", buffer.append(1).toString()) + System.getenv("PATH") + System.getenv().keySet(); });
        Logger logger = Logger.getLogger("shared");
        logger.setUseParentHandlers(false);
        logger.addHandler(new StreamHandler(OutputStream.nullOutputStream(), new SimpleFormatter()));
        add(u, () -> { logger.log(Level.WARNING, "a {0}", 1); return Logger.getLogger("shared.child").isLoggable(Level.parse("FINE")); });
        Exception thrown = new Exception();
        add(u, () -> { thrown.printStackTrace(writer); return thrown.getStackTrace()[0].toString() + StackWalker.getInstance().walk(Stream::count); });
        Point point = new Point(1, "a");
        add(u, () -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                out.writeObject(new ArrayList<>(List.of(point, Colour.RED, new Date(0), new HashMap<>(one), big)));
            }
            return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject().toString() + point.hashCode();
        });
        add(u, () -> List.of(Point.class.getMethod("x").invoke(point), Runnable.class.getAnnotations()[0].toString(), List.class.toGenericString(),
            java.lang.reflect.Proxy.newProxyInstance(Shared.class.getClassLoader(), new Class<?>[] {Runnable.class}, (p, m, a) -> 1).hashCode()));
        add(u, () -> List.of(new Scanner("1 2.5").nextInt(), Runtime.version().toString(), Character.getName('a'), Colour.valueOf("RED")));
        add(u, () -> { try (InputStream in = Shared.class.getResourceAsStream("Shared.class")) { return in.readAllBytes(); } });
        add(u, () -> {
            Timer timer = new Timer();
            CompletableFuture<int[]> done = new CompletableFuture<>();
            int[] data = {1};
            timer.schedule(new TimerTask() { public void run() { data[0]++; done.complete(data); timer.cancel(); } }, 0);
            return done.get()[0];
        });
        return u;
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(3);
        CyclicBarrier together = new CyclicBarrier(3);
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            for (Callable<?> use : uses()) {
                Callable<Object> task = () -> { together.await(); return use.call(); };
                for (Future<?> result : pool.invokeAll(List.of(task, task, task))) result.get();
            }
        }
        pool.shutdown();
        System.out.println("done");
    }
}
