// flags: -Xmn4m
// also: -XX:+UseG1GC
// also: -XX:-UseTLAB
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;

/** Each thread's allocation is counted across buffers and collections, and still counts towards the total once it has ended. */
public class AllocatedBytes {
    static final ThreadMXBean BEAN = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static volatile Object sink;

    /** Makes 40 MB, half of it in arrays that fit no buffer. */
    static void allocate() {
        for (int i = 0; i < 20_000; i++) sink = new byte[1000 - 16];
        for (int i = 0; i < 20; i++) sink = new byte[1_000_000 - 16];
    }

    public static void main(String[] args) throws Exception {
        long before = BEAN.getCurrentThreadAllocatedBytes();
        allocate();
        System.out.println((BEAN.getCurrentThreadAllocatedBytes() - before) / 100_000);

        CountDownLatch done = new CountDownLatch(1);
        Thread other = new Thread(() -> {
            allocate();
            done.countDown();
            synchronized (done) {}
        });
        before = BEAN.getTotalThreadAllocatedBytes();
        synchronized (done) {
            other.start();
            done.await();
            System.gc();
            System.out.println(BEAN.getThreadAllocatedBytes(new long[] {other.getId()})[0] / 1_000_000);
        }
        other.join();
        System.out.println(BEAN.getThreadAllocatedBytes(other.getId()) + " " + (BEAN.getTotalThreadAllocatedBytes() - before >= 40_000_000));
        BEAN.setThreadAllocatedMemoryEnabled(false);
        System.out.println(BEAN.getCurrentThreadAllocatedBytes());
    }
}
