import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Defines more classes than fit in 12 MB, each with a name and a long constant of its own: first kept, then dropped. */
public class Renamed extends ClassLoader {
    static class Plugin00000 {
        static final String LINE = "Plugin00000 " + "0123456789012345678901234567890123456789012345678901234567890123456789";
        static final String PARAGRAPH = LINE + LINE + LINE + LINE + LINE + LINE + LINE + LINE + LINE + LINE + LINE + LINE;
        static final String PAGE = PARAGRAPH + PARAGRAPH + PARAGRAPH + PARAGRAPH + PARAGRAPH + PARAGRAPH + PARAGRAPH + PARAGRAPH;
    }

    public static void main(String[] args) throws Exception {
        byte[] original = Renamed.class.getResourceAsStream("Renamed$Plugin00000.class").readAllBytes();
        String template = new String(original, StandardCharsets.ISO_8859_1);
        define(template, new ArrayList<>());
        define(template, null);
    }

    static void define(String template, List<Class<?>> kept) {
        try {
            for (int i = 10_000; i < 12_000; i++) {
                byte[] bytes = template.replace("00000", Integer.toString(i)).getBytes(StandardCharsets.ISO_8859_1);
                Class<?> defined = new Renamed().defineClass(null, bytes, 0, bytes.length);
                if (kept != null) kept.add(defined);
            }
            System.out.println("done");
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
    }
}
