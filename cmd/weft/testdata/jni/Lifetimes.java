// flags: -Xmx32m
// also: -XX:+UseSerialGC -XX:+VerifyHeap
// also: -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent
// also: -XX:+UseConcMarkSweepGC
import java.util.Arrays;
import java.util.List;

/** Holds objects and arrays in lifetimes.c while they are collected and moved. */
public class Lifetimes {
    static native Object churn(Object kept, Runnable collect);
    static native long global(Object o);
    static native long weak(Object o);
    static native Object get(long reference);
    static native boolean cleared(long reference);
    static native int kind(long reference);
    static native void delete(long reference);
    static native void hold(boolean on);
    static native int inside();
    static native void increment(int[] array, int from, int to);

    static volatile Object sink;

    static Thread started(Runnable task) {
        Thread thread = new Thread(task);
        thread.start();
        return thread;
    }

    static void references() {
        System.out.println(churn(new StringBuilder("local"), System::gc) + " " + Lifetimes.class.getName());
        long strong = global(new StringBuilder("global")), weak = weak(get(strong));
        long[] many = new long[1000];
        for (int i = 0; i < many.length; i++) many[i] = weak(new Object());
        System.gc();
        System.out.println(List.of(get(weak), cleared(weak), kind(0), kind(strong), kind(weak), global(null), weak(null)));
        System.out.println(Arrays.stream(many).filter(Lifetimes::cleared).count());
        delete(strong);
        System.gc();
        System.out.println(get(weak) + " " + cleared(weak));
        delete(weak);
    }

    /** Two threads are in critical regions of one array at once. */
    static void shared(int length) throws Exception {
        int[] array = new int[length];
        hold(true);
        Thread low = started(() -> increment(array, 0, length / 2)), high = started(() -> increment(array, length / 2, length));
        while (inside() < 2) Thread.sleep(1);
        Thread.getAllStackTraces();
        Thread collector = started(System::gc);
        if (length < 1000) collector.join();
        hold(false);
        for (Thread thread : List.of(low, high, collector)) thread.join();
        System.out.println(Arrays.stream(array).summaryStatistics().getSum());
    }

    static void whileMoving(int length) throws Exception {
        Thread garbage = started(() -> { for (int i = 0; i < 3000; i++) sink = new byte[30_000]; });
        int wrong = 0;
        do {
            int[] array = new int[length];
            for (int i = 0; i < 10; i++) increment(array, 0, length);
            if (array[0] != 10 || array[length - 1] != 10) wrong++;
        } while (garbage.isAlive());
        System.out.println(wrong);
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("probe");
        references();
        for (int length : new int[] {101, 50_001}) {
            shared(length);
            whileMoving(length);
        }
    }
}
