import java.util.concurrent.CountDownLatch;

/** Loads a class that proves compiled code wrong, while other threads are in that code but in no call. */
public class Invalidated {
    static class Base {
        int value() {
            return 0;
        }
    }

    static class Late extends Base {
        @Override
        int value() {
            return 1;
        }
    }

    static volatile Base current = new Base();
    static final Object LOCK = new Object();
    static Object sink;

    // Each of these counts its passes in two ways, and returns the difference.

    static long polling(long most) {
        long up = 0, down = 0;
        for (; up < most && current.value() == 0; up++) {
            down -= 3;
        }
        return up * 3 + down;
    }

    static long allocating(long most) {
        long up = 0, down = 0;
        for (; up < most && current.value() == 0; up++) {
            int[] array = new int[500];
            sink = array;
            down -= array.length;
        }
        return up * 500 + down;
    }

    static long dividing(long most) {
        long up = 0;
        double down = 0;
        for (; up < most && current.value() == 0; up++) {
            down -= (4.0 * up + 3) % 4;
        }
        return up * 3 + (long) down;
    }

    static long locking(long most) {
        long up = 0, down = 0;
        for (; up < most; up++) {
            synchronized (LOCK) {
                if (current.value() != 0) {
                    break;
                }
                down--;
            }
        }
        return up + down + (Thread.holdsLock(LOCK) ? 1 : 0);
    }

    static long run(int which, long most) {
        return which == 0 ? polling(most) : which == 1 ? allocating(most) : which == 2 ? dividing(most) : locking(most);
    }

    public static void main(String[] args) throws Exception {
        // Each gets code of its own now. Left to the threads' race, a caller that inlines it may be compiled first.
        for (int n = 0; n < 300; n++) {
            polling(100);
            allocating(100);
            dividing(100);
            locking(100);
        }
        Thread[] threads = new Thread[4];
        long[] results = {-1, -1, -1, -1};
        CountDownLatch warm = new CountDownLatch(threads.length);
        for (int i = 0; i < threads.length; i++) {
            int which = i;
            threads[i] = new Thread(() -> {
                for (int n = 0; n < 3000; n++) {
                    run(which, 5);
                }
                warm.countDown();
                results[which] = run(which, Long.MAX_VALUE);
            });
            threads[i].start();
        }
        warm.await();
        synchronized (LOCK) {
            while (threads[3].getState() != Thread.State.BLOCKED) {
                Thread.sleep(1);
            }
            current = (Base) Class.forName("Invalidated$Late").getDeclaredConstructor().newInstance();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(java.util.Arrays.toString(results));
    }
}
