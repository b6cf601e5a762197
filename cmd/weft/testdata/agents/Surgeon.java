import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.jar.JarFile;

/** An agent and its program. The argument is a folder with second/Patient.class and boot.jar. */
public class Surgeon {
    static Instrumentation tools;
    static byte[] first, second;
    static final Patient patient = new Patient();
    static final MethodHandle STEP = findStep();

    public static void premain(String options, Instrumentation given) {
        tools = given;
        System.out.println("premain " + options);
    }

    public static void agentmain(String options, Instrumentation given) {
        tools = given;
        System.out.println("agentmain [" + options + "] " + given.isRetransformClassesSupported());
    }

    public static void main(String[] args) throws Throwable {
        first = bytesOf("Patient");
        second = Files.readAllBytes(Path.of(args[0], "second/Patient.class"));
        everyKindOfCall();
        framesFinishInTheirOwnCode();
        annotations();
        refusals();
        transformers();
        libraryCallsTheAgent(args[0]);
        unloading();
        tools.retransformClasses(Arrays.stream(tools.getAllLoadedClasses())
                .filter(c -> tools.isModifiableClass(c) && c.getName().matches("java\\.(lang|util)\\.[A-Z]\\w*")).toArray(Class[]::new));
        System.gc();
        System.out.println("after the library: " + String.format("%s %d", calls(), Objects.hash(1, 2)));
    }

    static MethodHandle findStep() {
        try {
            return MethodHandles.lookup().findStatic(Patient.class, "step", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static byte[] bytesOf(String name) throws Exception { return Surgeon.class.getResourceAsStream(name + ".class").readAllBytes(); }

    static byte[] edit(byte[] file, String from, String to) { return new String(file, ISO_8859_1).replace(from, to).getBytes(ISO_8859_1); }

    static void become(byte[] edition) throws Exception { tools.redefineClasses(new ClassDefinition(Patient.class, edition)); }

    static int once(Supplier<String> supplier, IntSupplier reference) throws Throwable {
        return Patient.step() + (int) STEP.invokeExact() + reference.getAsInt() + patient.get().length() + supplier.get().length();
    }

    static String calls() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) sum += once(patient, Patient::step);
        return sum + " " + Patient.class.getMethod("get").invoke(patient) + " line " + Patient.line();
    }

    static void everyKindOfCall() throws Throwable {
        for (byte[] edition : List.of(second, first, second, first)) {
            System.out.println(calls());
            become(edition);
        }
    }

    static void framesFinishInTheirOwnCode() throws Exception {
        CountDownLatch inside = new CountDownLatch(1), redefined = new CountDownLatch(1);
        FutureTask<String> old = new FutureTask<>(() -> patient.linger(inside, redefined));
        new Thread(old).start();
        inside.await();
        become(second);
        System.gc();
        redefined.countDown();
        System.out.println(old.get());
        System.out.println(patient.linger(null, null));
        become(first);
    }

    static void annotations() throws Exception {
        Method before = Patient.class.getMethod("get");
        become(second);
        Method during = Patient.class.getMethod("get");
        System.out.println(Patient.class.getAnnotation(Patient.Note.class).kind() + " " + Patient.class.getDeclaredField("visits").getAnnotation(Patient.Note.class).value());
        Patient.Note note = during.getAnnotation(Patient.Note.class);
        System.out.println(note.value() + Arrays.toString(note.sizes()) + ", " + before.getAnnotation(Patient.Note.class).value());
        become(first);
        System.out.println(Patient.class.getAnnotations().length + " " + Patient.class.getMethod("get").getAnnotation(Patient.Note.class).value());
    }

    static void refusals() throws Exception {
        byte[] iconstThenAreturn = edit(first, "\0\0\0\2\4\u00ac", "\0\0\0\2\4\u00b0");
        for (byte[] bad : List.of(edit(first, "visits", "visitz"), edit(first, "linger", "longer"), edit(first, "Supplier", "Consumer"),
                edit(first, "$Note", "$Nope"), bytesOf("Surgeon"), Arrays.copyOf(first, 99), iconstThenAreturn)) {
            try {
                tools.redefineClasses(new ClassDefinition(Label.class, edit(bytesOf("Surgeon$Label"), "aaa", "bad")), new ClassDefinition(Patient.class, bad));
            } catch (UnsupportedOperationException e) {
                System.out.println(e.getMessage().replace("delete a", "add a")); // a renaming is both
            } catch (LinkageError e) {
                System.out.println(e.getClass().getName());
            }
        }
        Runnable lambda = () -> {};
        for (Class<?> fixed : List.of(int.class, int[].class, lambda.getClass())) {
            try {
                tools.retransformClasses(fixed);
            } catch (UnmodifiableClassException e) {
                System.out.println("unmodifiable " + tools.isModifiableClass(fixed));
            }
        }
        System.out.println(Label.text() + " " + patient.get());
    }

    public static class Label {
        public static String text() { return "aaa"; }
    }

    static class Late {
        static String text() { return "aaa"; }
    }

    static ClassFileTransformer transformer(String target, UnaryOperator<byte[]> change) {
        return new ClassFileTransformer() {
            @Override public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
                return target.equals(name) ? change.apply(file) : null;
            }
        };
    }

    static void transformers() throws Exception {
        ClassFileTransformer again = transformer("Surgeon$Late", file -> edit(file, "bbb", "ccc")), single = transformer("Surgeon$Late", file -> edit(file, "aaa", "bbb"));
        tools.addTransformer(again, true);
        tools.addTransformer(transformer("Surgeon$Late", file -> { throw new IllegalStateException(); }));
        tools.addTransformer(single);
        String loaded = Late.text();
        tools.removeTransformer(again);
        tools.removeTransformer(single);
        tools.retransformClasses(Late.class);
        System.out.println(loaded + " " + Late.text() + " " + Arrays.asList(tools.getInitiatedClasses(Surgeon.class.getClassLoader())).contains(Late.class));
    }

    /** Base64 is in java.base, which reads no unnamed module until a transformer has changed one of its classes. */
    static void libraryCallsTheAgent(String folder) throws Exception {
        tools.appendToBootstrapClassLoaderSearch(new JarFile(folder + "/boot.jar"));
        tools.addTransformer(transformer("java/util/Base64", file -> edit(file, "java/util/Objects", "boot/Interception")), true);
        tools.retransformClasses(Base64.class);
        Base64.getMimeEncoder(4, new byte[0]);
    }

    static void unloading() throws Exception {
        byte[] file = bytesOf("Surgeon$Label");
        Class<?> copy = new ClassLoader(null) {
            Class<?> define() { return defineClass(null, file, 0, file.length); }
        }.define();
        tools.redefineClasses(new ClassDefinition(copy, edit(file, "aaa", "own")));
        System.out.println(copy.getMethod("text").invoke(null) + " " + Label.text());
        var watch = new WeakReference<>(copy);
        copy = null;
        for (int i = 0; i < 10 && watch.get() != null; i++) System.gc();
        System.out.println("unloaded " + (watch.get() == null));
    }
}
