import java.util.concurrent.locks.LockSupport;

/** Programs for a VM that shares its process. */
public class Embedded {
    static int total;

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "exit" -> exit(Integer.parseInt(args[1]));
            case "count" -> count();
            case "park" -> park(Integer.parseInt(args[1]));
            case "throw" -> fail(Integer.parseInt(args[1]));
            default -> throw new IllegalStateException(args[0]);
        }
    }

    /** Leaves behind threads that spin, sleep and wait for a lock. */
    static synchronized void exit(int status) {
        new Thread() { public void run() { for (;;) total++; } }.start();
        new Thread() { public void run() { for (;;) LockSupport.park(); } }.start();
        new Thread() { public void run() { synchronized (Embedded.class) { System.out.println("never"); } } }.start();
        System.out.println(System.getenv("NAME"));
        try {
            System.exit(status);
        } finally {
            System.out.println("never");
        }
    }

    static void count() throws InterruptedException {
        Thread[] workers = new Thread[4];
        for (int i = 0; i < workers.length; i++) {
            workers[i] = new Thread(() -> {
                for (int n = 0; n < 2000; n++) {
                    int[] garbage = new int[100];
                    synchronized (Embedded.class) { total += garbage.length; }
                }
            });
            workers[i].start();
        }
        for (Thread worker : workers) worker.join();
        System.out.println(total);
    }

    static void fail(int count) {
        for (int i = 0; i < count; i++) new Error();
    }

    /** Returns once that many daemons are parked. */
    static void park(int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread() { public void run() { for (;;) LockSupport.park(); } };
            thread.setDaemon(true);
            thread.start();
            while (thread.getState() != Thread.State.WAITING) Thread.yield();
        }
    }
}
