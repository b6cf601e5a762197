// also: -Xbatch -XX:CompileThreshold=20 -Xmn256k
// also: -Xbatch -XX:CompileThreshold=20 -XX:+UseG1GC
import java.lang.management.*;
import java.util.*;

/** Hundreds of threads wait at compiled locks while the collector moves their objects and a new class invalidates their code. */
public class BlockedCrowd {
    static class Step {
        int of(int n) { return n; }
    }

    static class Twice extends Step {
        int of(int n) { return 2 * n; }
    }

    static Step step = new Step();
    double total;

    synchronized void add(int a, int b, int c, int d, int e, int f, int g, int h, double i, String text) {
        total += step.of(a + b + c + d + e + f + g + h) + i + text.length();
    }

    void work(int n) {
        Object outer = new int[] {n};
        String text = "#" + n;
        double half = n / 2.0;
        synchronized (outer) {
            add(n, 1, 2, 3, 4, 5, 6, n, half, text);
            synchronized (this) { total += half + ((int[]) outer)[0] + text.length(); }
            outer.notify();
        }
    }

    public static void main(String[] args) throws Exception {
        BlockedCrowd shared = new BlockedCrowd();
        for (int i = 0; i < 20_000; i++) shared.work(i);
        for (int round = 0; round < 2; round++) {
            List<Thread> crowd = new ArrayList<>();
            synchronized (shared) {
                for (int i = 0; i < 400; i++) {
                    int id = i;
                    crowd.add(new Thread(() -> shared.work(id)));
                    crowd.get(i).start();
                }
                for (Thread thread : crowd) while (thread.getState() != Thread.State.BLOCKED || !isAdding(thread)) Thread.yield();
                System.gc();
                ThreadInfo last = ManagementFactory.getThreadMXBean().getThreadInfo(new long[] {crowd.get(399).getId()}, true, false)[0];
                System.out.println(last.getLockInfo().getClassName() + " " + last.getLockOwnerName() + " " + last.getLockedMonitors()[0].getClassName());
                crowd.forEach(Thread::interrupt);
                if (round == 1) step = (Step) Class.forName("BlockedCrowd$Twice").getDeclaredConstructor().newInstance();
            }
            for (Thread thread : crowd) thread.join();
            System.out.println(shared.total);
        }
    }

    static boolean isAdding(Thread thread) {
        return Arrays.stream(thread.getStackTrace()).anyMatch(frame -> frame.getMethodName().equals("work"));
    }
}
