import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.UnixOperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import javax.management.ObjectName;

/** Answers one line for each that it reads, until its input ends. */
public class Shop {
    record Item(Item previous) {}

    static class Lingering {
        static final CountDownLatch started = new CountDownLatch(1);

        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() throws InterruptedException {
            started.countDown();
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    static Item newest;

    static Object answer(String request) throws Exception {
        switch (request) {
            case "stock" -> {
                newest = null;
                for (int i = 0; i < 1000; i++) newest = new Item(newest);
            }
            case "linger" -> {
                for (int i = 0; i < 4; i++) new Lingering();
                System.gc();
                Lingering.started.await();
            }
            case "exhaust" -> {
                try {
                    for (List<byte[]> all = new ArrayList<>(); ; ) all.add(new byte[1 << 14]);
                } catch (OutOfMemoryError e) {
                    return "recovered";
                }
            }
            case "flag" -> {
                var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
                bean.setVMOption("HeapDumpGzipLevel", "3");
                return List.of(bean.getVMOption("HeapDumpPath"), bean.getVMOption("HeapDumpGzipLevel"), bean.getVMOption("MaxHeapSize"));
            }
            case "memory" -> {
                List<Object> facts = new ArrayList<>();
                System.gc();
                for (var gc : ManagementFactory.getGarbageCollectorMXBeans()) facts.add(gc.getName() + List.of(gc.getMemoryPoolNames()));
                facts.add(ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(gc -> gc.getCollectionCount()).sum());
                facts.add(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getMax());
                for (var pool : ManagementFactory.getMemoryPoolMXBeans()) {
                    if (pool.getUsage().getUsed() > pool.getPeakUsage().getUsed()) facts.add(pool.getName() + " is above its peak");
                }
                return facts;
            }
            case "system" -> {
                var os = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
                long before = os.getOpenFileDescriptorCount();
                try (var file = new FileInputStream("/dev/null")) {
                    long opened = os.getOpenFileDescriptorCount() - before;
                    return List.of(os.getProcessCpuTime() > 0, os.getFreeMemorySize() <= os.getTotalMemorySize(), os.getCpuLoad() <= 1, opened);
                }
            }
            case "command" -> {
                return ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "vmFlags", new Object[] {null}, new String[] {String[].class.getName()}).toString().strip();
            }
            default -> throw new IllegalArgumentException(request);
        }
        return "done";
    }

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line; (line = in.readLine()) != null; ) System.out.println("answer " + answer(line));
    }
}
