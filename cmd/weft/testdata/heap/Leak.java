import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/** Plants leaks of falling sizes, and dumps its heap. The arguments are the file and the number of sessions. */
public class Leak {
    record Session(long id, String user, int[] cart) {}

    static class Link {
        Link next;
        long[] load = new long[14];
    }

    static class Plugin {
        static byte[] state = new byte[1 << 20];
    }

    static final Map<Long, Session> sessions = new HashMap<>();
    static final List<WeakReference<Session>> watched = new ArrayList<>();
    static final List<Object> plugins = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (long id = 0; id < Integer.parseInt(args[1]); id++) {
            sessions.put(id + 1000, new Session(id, "user".concat(Long.toString(id)), new int[40]));
            if (id % 100 == 0) watched.add(new WeakReference<>(sessions.get(id + 1000)));
        }
        byte[] plugin = Leak.class.getResourceAsStream("Leak$Plugin.class").readAllBytes();
        for (int i = 0; i < 3; i++) {
            var loader = new ClassLoader(null) {
                Class<?> loaded = defineClass(null, plugin, 0, plugin.length);
            };
            plugins.add(Class.forName(loader.loaded.getName(), true, loader));
        }
        CountDownLatch built = new CountDownLatch(1), dumped = new CountDownLatch(1);
        new Thread(() -> chain(built, dumped), "<img src=x> 世界").start();
        built.await();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
        dumped.countDown();
    }

    static void chain(CountDownLatch built, CountDownLatch dumped) {
        Link head = new Link();
        extend(head);
        built.countDown();
        try {
            dumped.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        java.lang.ref.Reference.reachabilityFence(head);
    }

    static void extend(Link link) {
        for (int i = 1; i < 30_000; i++) link = link.next = new Link();
    }
}
