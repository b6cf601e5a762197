import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** What ThreadMXBean and RuntimeMXBean say of threads, locks and the VM. */
public class ThreadBeans {
    static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();

    static class Door {}
    static class Bell {}

    static Thread start(String name, Thread.State state, Callable<?> body) throws Exception {
        Thread thread = new Thread(new FutureTask<>(body), name);
        thread.setDaemon(true);
        thread.start();
        await(thread, state);
        return thread;
    }

    static void await(Thread thread, Thread.State state) throws Exception {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void show(Thread thread) {
        ThreadInfo info = BEAN.getThreadInfo(new long[] {thread.getId()}, true, true)[0];
        StringBuilder line = new StringBuilder(info.getThreadName() + " " + info.getThreadState());
        line.append(" on " + info.getLockInfo().getClassName() + " of " + info.getLockOwnerName());
        for (MonitorInfo m : info.getLockedMonitors()) line.append(", " + m.getClassName() + " at line " + m.getLockedStackFrame().getLineNumber());
        for (LockInfo l : info.getLockedSynchronizers()) line.append(", " + l.getClassName());
        System.out.println(line);
    }

    public static void main(String[] args) throws Exception {
        BEAN.setThreadContentionMonitoringEnabled(true);
        Object door = new Door(), porch = new Door(), bell = new Bell();
        ReentrantLock lock = new ReentrantLock();
        Semaphore go = new Semaphore(0);
        Thread waiter = start("waiter", Thread.State.WAITING, () -> { synchronized (porch) { synchronized (bell) { bell.wait(); } } return 0; });
        Thread first = start("first", Thread.State.WAITING, () -> { synchronized (door) { go.acquire(); lock.lock(); } return 0; });
        Thread second = start("second", Thread.State.BLOCKED, () -> { lock.lock(); synchronized (door) { return 0; } });
        System.out.println(BEAN.findDeadlockedThreads());
        go.release();
        while (!lock.hasQueuedThread(first) || BEAN.findDeadlockedThreads() == null) Thread.sleep(1);
        await(first, Thread.State.WAITING);
        for (Thread thread : List.of(waiter, first, second)) show(thread);
        System.out.println(BEAN.findDeadlockedThreads().length + " " + BEAN.findMonitorDeadlockedThreads());

        Thread.sleep(20);
        ThreadInfo brief = BEAN.getThreadInfo(second.getId());
        System.out.println(brief.getStackTrace().length + " " + (brief.getBlockedCount() > 0) + " " + (brief.getBlockedTime() > 0) + " " + brief.getWaitedCount());
        System.out.println(BEAN.getThreadInfo(waiter.getId(), 2).getStackTrace().length);
        System.out.println(Arrays.stream(BEAN.dumpAllThreads(false, false)).filter(t -> t.getThreadName().equals("first")).count());

        Thread ended = start("ended", Thread.State.TERMINATED, () -> 0);
        ended.join();
        System.out.println(BEAN.getThreadInfo(ended.getId()) + " " + BEAN.getThreadCpuTime(ended.getId()));
        long before = BEAN.getCurrentThreadCpuTime();
        while (BEAN.getCurrentThreadCpuTime() - before < 5_000_000) Thread.onSpinWait();
        System.out.println(BEAN.getThreadCpuTime(waiter.getId()) < BEAN.getCurrentThreadCpuTime());
        System.out.println((BEAN.getThreadCount() - BEAN.getDaemonThreadCount()) + " " + (BEAN.getPeakThreadCount() >= BEAN.getAllThreadIds().length));

        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println((runtime.getPid() == ProcessHandle.current().pid()) + " " + (runtime.getUptime() > 0) + " "
                + (runtime.getStartTime() <= System.currentTimeMillis()) + " " + runtime.getName().startsWith(runtime.getPid() + "@"));
    }
}
