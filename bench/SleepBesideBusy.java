import java.util.Arrays;

/** Prints how long Thread.sleep(1) takes while sixteen threads compute. */
public class SleepBesideBusy {
    static volatile boolean done;
    static volatile long sink;

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 16; i++) {
            new Thread(() -> {
                long x = 1;
                while (!done) x = x * 6364136223846793005L + 1;
                sink = x;
            }).start();
        }
        long[] nanos = new long[500];
        for (int i = 0; i < nanos.length; i++) {
            long start = System.nanoTime();
            Thread.sleep(1);
            nanos[i] = System.nanoTime() - start;
        }
        done = true;
        Arrays.sort(nanos);
        System.out.printf("median %.3f ms, 99th percentile %.3f ms%n", nanos[250] / 1e6, nanos[495] / 1e6);
    }
}
