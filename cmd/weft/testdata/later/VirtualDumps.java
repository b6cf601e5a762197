import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.LockSupport;
import javax.management.ObjectName;

// HotSpot leaves virtual threads out of Thread.print, so the lines about that command are weft's own.
public class VirtualDumps {
    static class Left {}
    static class Right {}

    public static void main(String[] args) throws Exception {
        ThreadMXBean bean = ManagementFactory.getThreadMXBean();
        Object left = new Left(), right = new Right();
        CyclicBarrier both = new CyclicBarrier(2);
        Thread named = Thread.ofVirtual().name("named").start(() -> cross(left, right, both));
        Thread unnamed = Thread.startVirtualThread(() -> cross(right, left, both));
        Thread parked = Thread.ofVirtual().name("parked").start(() -> { for (;;) LockSupport.park(both); });
        while (named.getState() != Thread.State.BLOCKED || unnamed.getState() != Thread.State.BLOCKED
                || parked.getState() != Thread.State.WAITING) Thread.sleep(1);

        long[] ids = bean.getAllThreadIds();
        System.out.println("the bean lists them: " + Arrays.stream(ids).anyMatch(id -> id == named.threadId()));
        System.out.println("the bean counts them: " + (bean.getThreadCount() > ids.length));
        System.out.println("the bean describes them: " + (bean.getThreadInfo(named.threadId()) != null));
        System.out.println("the bean times them: " + (bean.getThreadCpuTime(named.threadId()) != -1));

        String printed = command("threadPrint");
        System.out.println("deadlock: " + printed.contains("Found 1 deadlock.") + " " + printed.contains("which is held by \"named\"")
                + " " + printed.contains("which is held by \"VirtualThread[#" + unnamed.threadId() + "]\""));
        System.out.println("marked as virtual: " + printed.lines().filter("   Virtual thread"::equals).count());

        Path file = Files.createTempFile("threads", ".json");
        command("threadDumpToFile", "-overwrite", "-format=json", file.toString());
        String json = Files.readString(file);
        Files.delete(file);
        System.out.println("json: " + json.contains("\"name\": \"named\"") + " " + json.contains("VirtualDumps.cross("));

        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), ThreadDumpFormat.TEXT_PLAIN);
        String text = Files.readString(file);
        Files.delete(file);
        System.out.println("text: " + text.contains("\"parked\" virtual"));
        System.out.println("locks: " + (Runtime.version().feature() < 25 || text.contains("- waiting to lock <VirtualDumps$Left@")
                && text.contains("- locked <VirtualDumps$Right@") && text.contains("- parking to wait for <java.util.concurrent.CyclicBarrier@")));
    }

    static String command(String name, String... args) throws Exception {
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
                name, new Object[] {args}, new String[] {String[].class.getName()});
    }

    static void cross(Object first, Object second, CyclicBarrier both) {
        synchronized (first) {
            try {
                both.await();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
            synchronized (second) {}
        }
    }
}
