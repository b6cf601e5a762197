// jdk: 25
import static java.lang.foreign.FunctionDescriptor.of;
import static java.lang.foreign.FunctionDescriptor.ofVoid;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;

/** Calls foreign.c and the C library through java.lang.foreign. */
public class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.ofShared();
    static final MemoryLayout MIXED = structLayout(JAVA_INT, JAVA_FLOAT, JAVA_DOUBLE), DOUBLES = structLayout(JAVA_DOUBLE, JAVA_DOUBLE),
            LARGE = structLayout(JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final SymbolLookup LOOKUP = SymbolLookup.libraryLookup(System.getProperty("java.library.path") + "/libprobe.so", ARENA)
            .or(LINKER.defaultLookup());
    static final MethodHandle ABS = down("abs", of(JAVA_INT, JAVA_INT));
    static Thread visitor;

    static MethodHandle down(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LOOKUP.findOrThrow(name), type, options);
    }

    static MemorySegment up(String name, FunctionDescriptor type) throws Exception {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(Foreign.class, name, type.toMethodType()), type, ARENA);
    }

    static int compare(MemorySegment a, MemorySegment b) {
        System.gc();
        return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0));
    }

    static MemorySegment scale(MemorySegment large, float by) {
        return ARENA.allocateFrom(JAVA_DOUBLE, large.get(JAVA_LONG, 0) * by, large.get(JAVA_LONG, 16) * by);
    }

    static double list(int a, long b, short c, int d, int e, int f, int g, double h, double i, double j, double k, double l, double m,
                       double n, double o, float p) {
        show(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);
        return p;
    }

    static MemorySegment visit(MemorySegment unused) {
        visitor = Thread.currentThread();
        show(visitor.isDaemon(), visitor.isAlive());
        return MemorySegment.NULL;
    }

    static void show(Object... values) { System.out.println(Arrays.deepToString(values)); }

    public static void main(String[] args) throws Throwable {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) sum += (int) ABS.invokeExact(-i);
        show(sum, down("powf", of(JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT)).invoke(2f, 10f), LOOKUP.find("no_such_symbol"));

        MemorySegment text = ARENA.allocate(100);
        down("sprintf", of(JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, JAVA_DOUBLE, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS), Linker.Option.firstVariadicArg(2))
                .invoke(text, ARENA.allocateFrom("%d %g %d %d %d %ld %s"), 1, 2.5, 3, 4, 5, 1L << 40, ARENA.allocateFrom("end"));
        MemorySegment state = ARENA.allocate(Linker.Option.captureStateLayout());
        show(text.getString(0), down("close", of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno")).invoke(state, -1), state.get(JAVA_INT, 0));

        byte[] bytes = new byte[6];
        down("memset", ofVoid(ADDRESS, JAVA_INT, JAVA_LONG), Linker.Option.critical(true)).invoke(MemorySegment.ofArray(bytes).asSlice(2), 7, 3L);
        MemorySegment mixed = (MemorySegment) down("twist", of(MIXED, MIXED, JAVA_BYTE)).invoke(ARENA, ARENA.allocate(MIXED), (byte) -2);
        MemorySegment large = (MemorySegment) down("rotate", of(LARGE, LARGE)).invoke(ARENA, ARENA.allocateFrom(JAVA_LONG, 1, 2, 3));
        show(bytes, mixed.get(JAVA_INT, 0), mixed.get(JAVA_FLOAT, 4), mixed.get(JAVA_DOUBLE, 8), large.toArray(JAVA_LONG));

        MemorySegment numbers = ARENA.allocateFrom(JAVA_INT, 3, -1, 2, 0);
        AddressLayout element = ADDRESS.withTargetLayout(JAVA_INT);
        down("qsort", ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS)).invoke(numbers, 4L, 4L, up("compare", of(JAVA_INT, element, element)));
        MemorySegment scaled = (MemorySegment) down("through", of(DOUBLES, ADDRESS, LARGE)).invoke(ARENA, up("scale", of(DOUBLES, LARGE, JAVA_FLOAT)), large);
        show(numbers.toArray(JAVA_INT), scaled.toArray(JAVA_DOUBLE));
        show(down("spread", of(JAVA_DOUBLE, ADDRESS)).invoke(up("list", of(JAVA_DOUBLE, JAVA_INT, JAVA_LONG, JAVA_SHORT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT,
                JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_FLOAT))));
        down("on_thread", ofVoid(ADDRESS)).invoke(up("visit", of(ADDRESS, ADDRESS)));
        show(visitor.isAlive());

        // More virtual threads than a process may have of its own call C, and then wait.
        var called = new java.util.concurrent.CountDownLatch(12_000);
        try (var executor = java.util.concurrent.Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 12_000; i++) executor.submit(() -> {
                try { ABS.invoke(1); } catch (Throwable e) { throw new AssertionError(e); }
                called.countDown();
                called.await();
                return null;
            });
        }
        ARENA.close();
        try { SymbolLookup.libraryLookup("libnone.so", Arena.global()); } catch (IllegalArgumentException e) { show(e); }
    }
}
