import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;

/** Loads plugin.c into one class loader after another. */
public class Libraries {
    public static class Plugin implements Callable<Integer> {
        static native int next();

        static int version() { return Integer.decode(System.getProperty("version")); }

        @Override
        public Integer call() {
            System.loadLibrary("plugin");
            return next() + next();
        }
    }

    static Callable<?> isolated() throws Exception {
        URL[] path = {Libraries.class.getProtectionDomain().getCodeSource().getLocation()};
        return (Callable<?>) new URLClassLoader(path, null).loadClass("Libraries$Plugin").getConstructor().newInstance();
    }

    static void show(Callable<?> task) {
        Object outcome;
        try { outcome = task.call(); } catch (Throwable e) { outcome = e; }
        System.out.println(outcome.toString().replaceAll("/[^:]*/|\\d+\\.so", ""));
    }

    static void useTwoLoaders() throws Exception {
        Callable<?> first = isolated();
        show(first);
        show(isolated());
        show(first);
    }

    public static void main(String[] args) throws Exception {
        for (String version : new String[] {"0x7f0000", "none", "0x10008"}) {
            System.setProperty("version", version);
            if (!version.equals("0x10008")) show(isolated());
        }
        useTwoLoaders();
        while (!Boolean.getBoolean("unloaded")) {
            System.gc();
            Thread.sleep(5);
        }
        show(isolated());

        Path broken = Files.writeString(Files.createTempFile(Path.of("").toAbsolutePath(), "broken", ".so"), "?".repeat(1000));
        show(() -> { System.load(broken.toString()); return "loaded"; });
        Files.delete(broken);
    }
}
