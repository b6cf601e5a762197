// Classes come and go under hot code that has seen them, so a stale cache or version would give a wrong sum.
// flags: -Xmx64m -XX:MaxMetaspaceSize=24m
// also: -Xbatch -XX:CompileThreshold=20 -XX:+VerifyCompiler -XX:+VerifyHeap
// also: -XX:CompileThreshold=20 -XX:+VerifyCompiler -XX:MetaspaceSize=1m --on-deadlock=exit
import java.io.*;
import java.lang.invoke.*;
import java.lang.management.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

public class ClassChurn {
    public static class Adder implements IntUnaryOperator, Supplier<Object> {
        static final int[] STEP = {3};
        public int applyAsInt(int x) { return x + STEP[0]; }
        public Object get() { IntUnaryOperator f = x -> x + STEP[0]; return "add" + f.applyAsInt(1); }
        public static int twice(int x) { return 2 * x; }
    }

    public static class Scaler implements IntUnaryOperator, Supplier<Object> {
        static final int[] STEP = {5};
        public int applyAsInt(int x) { return x * STEP[0]; }
        public Object get() { IntUnaryOperator f = x -> x * STEP[0]; return "mul" + f.applyAsInt(1); }
        public static int twice(int x) { return x + x; }
    }

    public static class Thrower implements Runnable {
        public void run() { throw new IllegalStateException(); }
    }

    public static class Base { public static int value() { return 7; } }

    public static class User implements IntSupplier {
        public int getAsInt() { return Base.value(); }
    }

    public static class Finalized {
        @Override protected void finalize() { revived = this; }
        @Override public String toString() { return "revived"; }
    }

    public static volatile Object revived;
    static Object root;

    static class Definer extends ClassLoader {
        Class<?> lent;
        Class<?> define(String name) { byte[] b = bytesOf(name); return defineClass(null, b, 0, b.length); }
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return lent != null && lent.getName().equals(name) ? lent : super.loadClass(name, resolve);
        }
    }

    static final Map<String, byte[]> BYTES = new ConcurrentHashMap<>();

    static byte[] bytesOf(String name) {
        return BYTES.computeIfAbsent(name, n -> {
            try (InputStream in = ClassLoader.getSystemResourceAsStream("ClassChurn$" + n + ".class")) { return in.readAllBytes(); }
            catch (IOException e) { throw new UncheckedIOException(e); }
        });
    }

    static Object create(Class<?> c) throws Exception { return c.getConstructor().newInstance(); }

    static int apply(Object f, int x) { return ((IntUnaryOperator) f).applyAsInt(x); }

    static int call(MethodHandle handle, int x) throws Throwable { return (int) handle.invokeExact(x); }

    static long round(int n) throws Throwable {
        String name = n % 2 == 0 ? "Adder" : "Scaler";
        Class<?> c = new Definer().define(name);
        Object f = create(c);
        MethodHandle twice = MethodHandles.publicLookup().findStatic(c, "twice", MethodType.methodType(int.class, int.class));
        Method reflected = c.getMethod("applyAsInt", int.class);
        long sum = Array.newInstance(c, 2, 2).getClass().getName().length();
        for (int i = 0; i < 300; i++) sum += apply(f, i) + call(twice, i);
        for (int i = 0; i < 20; i++) sum += (int) reflected.invoke(f, i);
        return sum;
    }

    static long churn(int rounds) {
        try {
            long sum = 0;
            for (int n = 0; n < rounds; n++) {
                sum = 31 * sum + round(n);
                if (n % 7 == 0) System.gc();
            }
            return sum;
        } catch (Throwable t) { throw new AssertionError(t); }
    }

    interface Anchor { Object of(Definer loader) throws Throwable; }

    static Reference<Object> anchor(Anchor anchor) throws Throwable {
        Definer loader = new Definer();
        root = anchor.of(loader);
        return new WeakReference<>(loader);
    }

    static void keptBy(String label, Anchor anchor, Callable<Object> use) throws Throwable {
        Reference<Object> loader = anchor(anchor);
        churn(8);
        String facts = label + ": " + !loader.refersTo(null) + " " + use.call();
        root = null;
        System.out.println(facts + " " + dies(loader));
    }

    static boolean dies(Reference<?> reference) throws InterruptedException {
        for (int i = 0; i < 200 && !reference.refersTo(null); i++) { System.gc(); Thread.sleep(i); }
        return reference.refersTo(null);
    }

    public static void main(String[] args) throws Throwable {
        System.out.println(churn(40));
        ExecutorService pool = Executors.newFixedThreadPool(3);
        for (Future<Long> sum : pool.invokeAll(Collections.nCopies(3, (Callable<Long>) () -> churn(30)))) System.out.println(sum.get());
        pool.shutdown();

        keptBy("the loader", l -> { l.define("Adder"); return l; }, () -> apply(create(((Definer) root).loadClass("ClassChurn$Adder")), 1));
        keptBy("an array", l -> Array.newInstance(l.define("Adder"), 1), () -> root.getClass().getName());
        keptBy("a module", l -> l.define("Adder").getModule(), () -> ((Module) root).getPackages());
        keptBy("call sites", l -> { Supplier<?> s = (Supplier<?>) create(l.define("Scaler")); s.get(); return s; }, () -> ((Supplier<?>) root).get());
        keptBy("hot code", l -> { Object f = create(l.define("Adder")); for (int i = 0; i < 50_000; i++) apply(f, i); return f; }, () -> apply(root, 1));
        keptBy("a proxy", l -> Proxy.newProxyInstance(l, new Class<?>[] {IntSupplier.class}, (p, m, a) -> 9), () -> ((IntSupplier) root).getAsInt());
        keptBy("a backtrace", l -> {
            try { ((Runnable) create(l.define("Thrower"))).run(); return null; } catch (IllegalStateException e) { return e; }
        }, () -> ((Throwable) root).getStackTrace()[0].getClassName());
        keptBy("another loader's resolution", l -> {
            Definer borrower = new Definer();
            borrower.lent = l.define("Base");
            IntSupplier user = (IntSupplier) create(borrower.define("User"));
            user.getAsInt();
            borrower.lent = null;
            return user;
        }, () -> ((IntSupplier) root).getAsInt());

        anchor(l -> create(l.define("Finalized")));
        root = null;
        while (revived == null) { System.gc(); Thread.sleep(5); }
        churn(8);
        System.out.println(revived);

        for (int i = 0; i < 30_000; i++) root = MethodHandles.lookup().defineHiddenClass(bytesOf("Thrower"), true);
        System.gc();
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        System.out.println((classes.getUnloadedClassCount() > 29_000) + " " + (classes.getLoadedClassCount() < 5_000));
    }
}
