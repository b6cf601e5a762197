import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** A sieve of primes as a pipeline: each prime found gets a thread that drops its multiples. */
public class Pipeline {
    static final int LIMIT = 5_000, END = -1;

    /** Starts a stage that passes on the numbers which prime does not divide. */
    static BlockingQueue<Integer> filter(BlockingQueue<Integer> in, int prime) {
        BlockingQueue<Integer> out = new ArrayBlockingQueue<>(64);
        start("filter-" + prime, () -> {
            for (int n = in.take(); n != END; n = in.take()) {
                if (n % prime != 0) out.put(n);
            }
            out.put(END);
        });
        return out;
    }

    public static void main(String[] args) throws InterruptedException {
        BlockingQueue<Integer> source = new ArrayBlockingQueue<>(64);
        start("source", () -> {
            for (int n = 2; n < LIMIT; n++) source.put(n);
            source.put(END);
        });

        int count = 0, largest = 0;
        BlockingQueue<Integer> last = source;
        for (int prime = last.take(); prime != END; prime = last.take()) {
            count++;
            largest = prime;
            last = filter(last, prime);
        }
        System.out.println(count + " primes below " + LIMIT + ", each with its own thread; the largest is " + largest);
    }

    interface Stage {
        void run() throws InterruptedException;
    }

    static void start(String name, Stage stage) {
        new Thread(() -> {
            try {
                stage.run();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }, name).start();
    }
}
