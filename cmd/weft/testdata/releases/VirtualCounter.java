import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;

/** Two virtual threads count, under a lock if the argument is true. */
public class VirtualCounter {
    static int count;

    public static void main(String[] args) throws Exception {
        boolean guarded = Boolean.parseBoolean(args[0]);
        ReentrantLock shared = new ReentrantLock();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 2; i++) {
                ReentrantLock lock = guarded ? shared : new ReentrantLock();
                executor.submit(() -> {
                    Thread.sleep(100);
                    lock.lock();
                    count++;
                    lock.unlock();
                    Thread.sleep(100);
                    return null;
                });
            }
        }
        assert count == 2 : "lost";
    }
}
