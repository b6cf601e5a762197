import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

/** Prints what the memory beans say of one explicit collection. */
public class Beans {
    static Object kept;

    public static void main(String[] args) throws Exception {
        var news = new LinkedBlockingQueue<String>();
        var collectors = new ArrayList<>(ManagementFactory.getGarbageCollectorMXBeans());
        collectors.sort(Comparator.comparing(c -> c.getMemoryPoolNames().length)); // the library lists them in the order of a hash table
        var old = (com.sun.management.GarbageCollectorMXBean) collectors.get(1);
        System.out.println(collectors.get(0).getName() + ", " + old.getName() + List.of(old.getMemoryPoolNames()) + " " + old.getLastGcInfo());
        ((NotificationEmitter) old).addNotificationListener((n, unused) -> {
            var info = GarbageCollectionNotificationInfo.from((CompositeData) n.getUserData());
            news.add(info.getGcAction() + " " + info.getGcCause() + " " + info.getGcInfo().getId());
        }, null, null);
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((n, unused) -> news.add(n.getType()), null, null);
        var pool = ManagementFactory.getMemoryPoolMXBeans().stream().filter(p -> p.isUsageThresholdSupported()).findFirst().get();
        pool.setUsageThreshold(4 << 20);
        pool.setCollectionUsageThreshold(4 << 20);

        kept = new Object[2 << 20];
        System.gc();
        for (int i = 0; i < 3; i++) System.out.println(news.take());
        long after = old.getLastGcInfo().getMemoryUsageAfterGc().get(pool.getName()).getUsed();
        System.out.println(old.getCollectionCount() + " " + (after >> 22) + " " + (after == pool.getCollectionUsage().getUsed()));
        ManagementFactory.getMemoryMXBean().setVerbose(true);
        System.gc();
    }
}
