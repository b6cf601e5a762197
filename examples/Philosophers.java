/** Five dining philosophers. A waiter hands out both forks at once, with wait and notifyAll. */
public class Philosophers {
    static final int SEATS = 5, MEALS = 10_000;

    static final class Waiter {
        private final boolean[] taken = new boolean[SEATS];

        synchronized void take(int left, int right) throws InterruptedException {
            while (taken[left] || taken[right]) wait();
            taken[left] = taken[right] = true;
        }

        synchronized void putBack(int left, int right) {
            taken[left] = taken[right] = false;
            notifyAll();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Waiter waiter = new Waiter();
        int[] forkUses = new int[SEATS]; // each is guarded by its fork
        Thread[] philosophers = new Thread[SEATS];
        for (int seat = 0; seat < SEATS; seat++) {
            int left = seat, right = (seat + 1) % SEATS;
            philosophers[seat] = new Thread(() -> {
                try {
                    for (int meal = 0; meal < MEALS; meal++) {
                        waiter.take(left, right);
                        forkUses[left]++;
                        forkUses[right]++;
                        waiter.putBack(left, right);
                    }
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
            }, "philosopher-" + seat);
            philosophers[seat].start();
        }
        for (Thread philosopher : philosophers) philosopher.join();
        System.out.println("Uses of each fork: " + java.util.Arrays.toString(forkUses));
    }
}
