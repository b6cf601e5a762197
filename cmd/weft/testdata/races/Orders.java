import java.io.*;
import java.lang.invoke.*;
import java.lang.ref.*;
import java.math.*;
import java.net.*;
import java.nio.*;
import java.nio.channels.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.stream.*;

/** Hands data from thread to thread by each means that orders it, and by no other. Nothing here races. */
public class Orders {
    interface Action { void run() throws Exception; }

    static final class Box {
        int data;
        volatile boolean ready;
        boolean neighbour;
        int flag;
    }

    static final VarHandle FLAG;

    static {
        try {
            FLAG = MethodHandles.lookup().findVarHandle(Box.class, "flag", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Thread start(Action action) {
        Thread thread = new Thread(() -> {
            try {
                action.run();
            } catch (Exception e) {
                e.printStackTrace();
            }
        });
        thread.start();
        return thread;
    }

    static void together(Action... actions) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (Action action : actions) threads.add(start(action));
        for (Thread thread : threads) thread.join();
    }

    static void handOver(Box box, Action send, Action receive) throws Exception {
        Thread sender = start(() -> { box.data = 1; send.run(); });
        receive.run();
        box.data++;
        sender.join();
    }

    static void variables() throws Exception {
        Box a = new Box(), b = new Box(), c = new Box(), d = new Box(), e = new Box(), f = new Box();
        handOver(a, () -> a.ready = true, () -> { while (!a.ready) Thread.yield(); });
        handOver(b, () -> FLAG.setRelease(b, 1), () -> { while ((int) FLAG.getAcquire(b) == 0) Thread.yield(); });
        handOver(c, () -> { VarHandle.releaseFence(); FLAG.setOpaque(c, 1); }, () -> {
            while ((int) FLAG.getOpaque(c) == 0) Thread.yield();
            VarHandle.acquireFence();
        });
        handOver(d, () -> FLAG.getAndAdd(d, 1), () -> { while (!FLAG.compareAndSet(d, 1, 2)) Thread.yield(); });
        AtomicIntegerArray flags = new AtomicIntegerArray(3);
        handOver(e, () -> flags.lazySet(2, 1), () -> { while (flags.get(2) == 0) Thread.yield(); });
        handOver(f, () -> { synchronized (f) { f.flag = 1; f.notify(); } }, () -> { synchronized (f) { while (f.flag == 0) f.wait(); } });
    }

    /** A volatile read follows every earlier write, not only the one that it sees. */
    static void overwritten() throws Exception {
        Box box = new Box(), step = new Box();
        Thread first = start(() -> { box.data = 1; box.ready = false; FLAG.setOpaque(step, 1); });
        Thread second = start(() -> { while ((int) FLAG.getOpaque(step) == 0) Thread.yield(); box.ready = true; });
        while (!box.ready) Thread.yield();
        box.data++;
        first.join();
        second.join();
    }

    static void lifeCycle() throws Exception {
        Box a = new Box(), b = new Box(), c = new Box(), d = new Box();
        Thread alive = start(() -> a.data = 1);
        while (alive.isAlive()) Thread.yield();
        a.data++;
        Thread state = start(() -> b.data = 1);
        while (state.getState() != Thread.State.TERMINATED) Thread.yield();
        b.data++;
        Thread self = Thread.currentThread();
        handOver(c, self::interrupt, () -> { while (!Thread.interrupted()) Thread.yield(); });
        handOver(d, self::interrupt, () -> {
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException expected) {
                // That is the edge.
            }
        });
    }

    static final Box byHolder = new Box(), byCall = new Box(), bySuper = new Box(), byName = new Box();

    static class Holder { static final Box BOX = byHolder; static { BOX.data = 1; } }
    static class Called { static { byCall.data = 1; } static void touch() {} }
    static class Base { static { bySuper.data = 1; } }
    static class Derived extends Base {}
    static class Named { static { byName.data = 1; } }

    static void initialization() throws Exception {
        Action user = () -> {
            int sum = Holder.BOX.data;
            Called.touch();
            sum += byCall.data;
            new Derived();
            sum += bySuper.data;
            Class.forName("Orders$Named");
            if (sum + byName.data != 4) throw new IllegalStateException();
        };
        together(user, user, user);
    }

    static void library() throws Exception {
        for (BlockingQueue<Box> queue : List.<BlockingQueue<Box>>of(new ArrayBlockingQueue<>(1), new LinkedBlockingQueue<>(),
                new SynchronousQueue<>(), new LinkedTransferQueue<>(), new LinkedBlockingDeque<>())) {
            Box box = new Box();
            handOver(box, () -> queue.put(box), queue::take);
        }
        for (Map<Integer, Box> map : List.<Map<Integer, Box>>of(new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>(), new Hashtable<>())) {
            Box box = new Box();
            handOver(box, () -> map.put(1, box), () -> { while (map.get(1) == null) Thread.yield(); });
        }
        for (Collection<Box> bag : List.<Collection<Box>>of(new ConcurrentLinkedQueue<>(), new ConcurrentLinkedDeque<>(), new CopyOnWriteArrayList<>())) {
            Box box = new Box();
            handOver(box, () -> bag.add(box), () -> { while (!bag.iterator().hasNext()) Thread.yield(); });
        }
        Semaphore permit = new Semaphore(0);
        handOver(new Box(), permit::release, permit::acquire);
        CyclicBarrier barrier = new CyclicBarrier(2);
        handOver(new Box(), barrier::await, barrier::await);
        CompletableFuture<Integer> future = new CompletableFuture<>();
        handOver(new Box(), () -> future.complete(1), future::join);
        int[] squares = new int[1000];
        IntStream.range(0, squares.length).parallel().forEach(i -> squares[i] = i * i);
        Arrays.stream(squares).parallel().boxed().collect(Collectors.groupingBy(i -> i % 7));
    }

    static void caches() throws Exception {
        BigDecimal number = new BigDecimal("12345678901234567890.5");
        Map<String, Integer> map = new TreeMap<>(Map.of("a", 1));
        java.util.regex.Pattern pattern = java.util.regex.Pattern.compile("\\d+");
        Action user = () -> {
            new StringBuilder().append(number).append(number.toString().substring(2)).append(map.keySet()).append(map.values());
            Integer.toString(987654).intern().getBytes();
            String.format("%5d %s %.2f", 1, TimeUnit.valueOf("DAYS"), 1.5).split(" ");
            pattern.matcher("a1").find();
            java.time.format.DateTimeFormatter.ISO_DATE.format(java.time.LocalDate.of(2020, 1, 1));
            Box.class.getDeclaredFields()[0].get(new Box());
            EnumSet.allOf(Thread.State.class).toString();
        };
        together(user, user, user);
    }

    static void neighbours() throws Exception {
        byte[] bytes = new byte[8];
        char[] chars = new char[2];
        Box box = new Box();
        together(() -> { bytes[0] = 1; chars[0] = 1; box.ready = true; System.arraycopy(new byte[3], 0, bytes, 2, 3); },
            () -> { bytes[1] = 1; chars[1] = 1; box.neighbour = true; System.arraycopy(new byte[3], 0, bytes, 5, 3); });
    }

    static void optimism() throws Exception {
        StampedLock lock = new StampedLock();
        Box box = new Box();
        together(() -> {
            long stamp = lock.writeLock();
            box.data++;
            box.flag++;
            lock.unlockWrite(stamp);
        }, () -> {
            long stamp = lock.tryOptimisticRead();
            int data = box.data;
            boolean valid = lock.validate(stamp);
            int flag = box.flag;
            if (valid && lock.validate(stamp) && data != flag) throw new IllegalStateException();
        });
    }

    static void outside() throws Exception {
        Pipe pipe = Pipe.open();
        handOver(new Box(), () -> pipe.sink().write(ByteBuffer.allocate(1)), () -> pipe.source().read(ByteBuffer.allocate(1)));
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
                Socket served = server.accept()) {
            handOver(new Box(), () -> client.getOutputStream().write(1), () -> served.getInputStream().read());
        }
    }

    static final CountDownLatch collected = new CountDownLatch(2);

    static final class Mortal {
        int data;

        Mortal() { data = 1; }

        @SuppressWarnings("deprecation")
        @Override protected void finalize() { if (data++ == 1) collected.countDown(); }
    }

    static void abandon(Cleaner cleaner) {
        Box state = new Box();
        Object owner = new Mortal();
        cleaner.register(owner, () -> { if (state.data++ == 1) collected.countDown(); });
        state.data = 1;
        Reference.reachabilityFence(owner);
    }

    static void collection() throws Exception {
        abandon(Cleaner.create());
        while (!collected.await(5, TimeUnit.MILLISECONDS)) System.gc();
    }

    /** More threads than there are timelines, all alive at once, and then many that come and go unjoined. */
    static void crowd() throws Exception {
        Box box = new Box();
        CountDownLatch gate = new CountDownLatch(1), done = new CountDownLatch(2200);
        for (int i = 0; i < 2200; i++) {
            if (i == 1100) gate.countDown();
            start(() -> {
                gate.await();
                synchronized (box) { box.data++; }
                done.countDown();
            });
        }
        done.await();
        box.data++;
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("crowd")) {
            crowd();
        } else {
            initialization();
            caches();
            outside();
            collection();
            for (int round = Integer.parseInt(args[0]); round > 0; round--) {
                variables();
                overwritten();
                lifeCycle();
                library();
                neighbours();
                optimism();
            }
        }
        System.out.println("done");
    }
}
