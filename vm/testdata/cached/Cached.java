import java.lang.invoke.*;
import java.lang.module.ModuleDescriptor;
import java.nio.file.*;
import java.util.*;
import java.util.function.*;

/** Does what a start-up cache could get wrong. The first argument names the part to run. */
public class Cached {
    public static void main(String[] args) throws Throwable {
        switch (args[0]) {
            case "fold" -> Folded.run();
            case "secret" -> Secret.run(args[1]);
            case "surroundings" -> surroundings();
            case "modules" -> modules();
            default -> edits();
        }
    }

    /** Runs a loop for long enough that it is compiled. */
    static long sum(IntToLongFunction term) {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) sum += term.applyAsLong(i);
        return sum;
    }

    static class Folded {
        static final int N = Integer.getInteger("n");
        static final boolean ODD = N % 2 == 1;
        static final int[] TABLE = new int[N], SAME = ODD ? TABLE : new int[N];
        static final IntUnaryOperator STEP = ODD ? x -> x + 1 : x -> x + 2;
        static final Class<?> TYPE = ODD ? String.class : Integer.class;
        static final MethodHandle HANDLE = handle(ODD ? "max" : "min");
        static final MutableCallSite SITE = new MutableCallSite(handle("max"));
        static final MethodHandle THROUGH_SITE = SITE.dynamicInvoker();

        static MethodHandle handle(String name) {
            try {
                return MethodHandles.lookup().findStatic(Math.class, name, MethodType.methodType(int.class, int.class, int.class));
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        static int viaHandle(int i) {
            try {
                return (int) HANDLE.invokeExact(i, 10);
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }

        static int viaSite(int i) {
            try {
                return (int) THROUGH_SITE.invokeExact(i, 10);
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }

        static class Late {
            static int count;

            static {
                System.out.println("initialised");
            }
        }

        static void run() {
            System.out.println(List.of(sum(i -> N), sum(i -> ODD ? 1 : 0), sum(i -> TABLE.length), sum(i -> TABLE == SAME ? 1 : 0),
                    sum(i -> STEP.applyAsInt(0)), sum(i -> TYPE.isInstance("") ? 1 : 0), sum(Folded::viaHandle)));
            long before = sum(Folded::viaSite);
            SITE.setTarget(handle(ODD ? "max" : "min"));
            System.out.println(List.of(before, sum(Folded::viaSite), sum(i -> Late.count++)));
        }
    }

    static class Secret {
        static final long NUMBER = Long.getLong("number");

        static void run(String argument) throws Exception {
            for (String text : List.of(argument, System.getProperty("text"), System.getenv("TEXT"))) {
                text.intern();
                try {
                    Class.forName(text);
                } catch (ClassNotFoundException expected) {
                }
                try {
                    MethodHandles.lookup().findStatic(Cached.class, text, MethodType.methodType(void.class));
                } catch (NoSuchMethodException expected) {
                }
            }
            byte[] template = Files.readAllBytes(Path.of(System.getProperty("java.class.path"), "Template.class"));
            byte[] filled = new String(template, "ISO-8859-1").replace("?".repeat(argument.length()), argument).getBytes("ISO-8859-1");
            MethodHandles.lookup().defineClass(filled);
            MethodHandles.lookup().defineHiddenClass(filled, true, MethodHandles.Lookup.ClassOption.STRONG);
            new ClassLoader() {
                Class<?> defined = defineClass(null, filled, 0, filled.length);
            };
            System.out.println(sum(i -> i ^ NUMBER));
        }
    }

    static void surroundings() {
        System.out.println(List.of(System.getProperty("user.home"), System.getenv("TEXT"), Locale.getDefault(), TimeZone.getDefault().getID(),
                Runtime.getRuntime().maxMemory() > 100 << 20, Runtime.getRuntime().availableProcessors(), Cached.class.desiredAssertionStatus(),
                Integer.valueOf(500) == Integer.valueOf(500)));
    }

    static String attempt(java.util.concurrent.Callable<?> action) {
        try {
            return String.valueOf(action.call());
        } catch (Throwable e) {
            return e.getClass().getSimpleName();
        }
    }

    static void modules() {
        ModuleDescriptor logging = ModuleLayer.boot().findModule("java.logging").map(Module::getDescriptor).orElse(null);
        System.out.println(List.of(
                attempt(() -> Class.forName("java.util.logging.Level").getModule().getName()),
                attempt(() -> String.class.getDeclaredField("value").trySetAccessible()),
                attempt(() -> Base.usesInternals()),
                attempt(() -> logging.requires().iterator().next().modifiers().contains(ModuleDescriptor.Requires.Modifier.MANDATED)),
                attempt(() -> Object.class.getModule().getName() == "java.base"),
                attempt(() -> ClassLoader.getSystemClassLoader().isRegisteredAsParallelCapable())));
    }

    static class Derived extends Base {
        int own = 7;
    }

    static void edits() {
        Derived derived = new Derived();
        System.out.println(List.of(sum(i -> Base.constant()), sum(i -> derived.size() + derived.own),
                attempt(() -> sum(i -> Helper.field)), attempt(() -> Checked.narrow(null))));
    }
}

/** Passes the verifier only while Relative extends Helper. */
class Checked {
    static Helper narrow(Relative relative) {
        return relative;
    }
}

class Template {
    static String text = "????????????????";
}
