// The corners of reflection: arrays, conversions, nesting, failed initialisers and method handles.
// flags: -esa
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

public class ReflectionEdges {
    interface Shape { default String name() { return "shape"; } private String own() { return "own"; } static String kind() { return "kind"; } }
    static abstract class Base implements Shape, Runnable {}
    protected static final class Leaf extends Base { public void run() {} }
    static class Broken { static { if (true) throw new IllegalStateException("broken"); } }
    static class Wide { static int ma\u00df\ud835\udcb3 = 3; }
    record Point(int x, List<String> tags) {}
    static long widen(long a, double b, float c) { return a + (long) b + (long) c; }
    static int one() { return 1; }
    static int two() { return 2; }

    static void show(String label, Callable<?> body) {
        try {
            System.out.println(label + " -> " + Arrays.deepToString(new Object[] {body.call()}));
        } catch (Throwable t) {
            System.out.println(label + " threw " + t + " <- " + t.getCause());
        }
    }

    interface Call { Object call() throws Throwable; }

    static void handle(String label, Call body) {
        show(label, () -> { try { return body.call(); } catch (Throwable t) { return t.toString().replaceAll("@[0-9a-f]+", "@id"); } });
    }

    public static void main(String[] args) throws Throwable {
        Object[] arrays = {new boolean[1], new byte[] {-1}, new char[] {'a'}, new short[] {-2}, new int[] {-3}, new long[] {-4}, new float[] {1.5f}, new double[1], new String[1], "x", null};
        Object[] values = {true, (byte) -1, 'b', (short) -2, -3, 1L << 40, 2.5f, 3.5, "s", null};
        for (Object array : arrays) {
            String type = array == null ? "null" : array.getClass().getSimpleName();
            show(type + " getChar", () -> Array.getChar(array, 0));
            show(type + " getShort", () -> Array.getShort(array, 0));
            show(type + " getDouble", () -> Array.getDouble(array, 0));
            show(type + " setInt", () -> { Array.setInt(array, 0, 7); return array; });
            show(type + " past the end", () -> Array.get(array, 1));
            for (Object value : values) show(type + " set " + value, () -> { Array.set(array, 0, value); return Array.get(array, 0); });
        }
        show("void array", () -> Array.newInstance(void.class, 1));
        show("negative", () -> Array.newInstance(int.class, 1, -2));
        show("no dimensions", () -> Array.newInstance(int.class));
        show("too deep", () -> Array.newInstance(int[].class, new int[255]));
        show("deepest", () -> Array.newInstance(Leaf.class, new int[255]) instanceof Cloneable[][][][][][][][][][]);

        for (Class<?> c : List.of(void.class, int[][].class, Leaf[].class, Leaf.class, Shape.class, Point.class, new Object() {}.getClass())) {
            show(c.getName(), () -> new Object[] {Modifier.toString(c.getModifiers()), c.getSuperclass(), c.getInterfaces(), c.getDeclaringClass(), c.getEnclosingMethod(),
                c.getNestHost(), c.getSimpleName(), c.getModule().getName(), c.getRecordComponents(), c.getPermittedSubclasses(), c.getSigners(), c.getDeclaredFields()});
        }
        for (String name : List.of("a/b", "a..b", "[La.B;", "[L;", "[[I", "Ljava.lang.String;", "[java.lang.String", "java.lang.Absent")) {
            show("boot " + name, () -> Class.forName(name, false, null));
        }
        show("beyond the basic plane", () -> Class.forName(Wide.class.getName()).getDeclaredField("ma\u00df\ud835\udcb3").get(null));
        show("broken", Broken::new);
        show("still broken", Broken::new);

        Method widen = ReflectionEdges.class.getDeclaredMethod("widen", long.class, double.class, float.class);
        show("widen", () -> widen.invoke(null, 'a', 2f, (byte) 3));
        show("narrow", () -> widen.invoke(null, 1.0, 2, 3));
        show("null primitive", () -> widen.invoke(null, 1, null, 3));
        show("count", () -> widen.invoke(null));
        show("receiver", () -> Shape.class.getMethod("name").invoke("text"));
        show("private of interface", () -> Shape.class.getDeclaredMethod("own").invoke(new Leaf()));
        show("polymorphic", () -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(MethodHandles.zero(int.class), (Object) new Object[0]));

        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType text = MethodType.methodType(String.class), number = MethodType.methodType(int.class);
        for (Class<?> named : List.of(Shape.class, Base.class, Leaf.class)) {
            for (String name : List.of("name", "toString", "own", "kind")) {
                handle(named.getSimpleName() + "." + name, () -> lookup.revealDirect(lookup.findVirtual(named, name, text)));
            }
            handle("call through " + named.getSimpleName(), () -> lookup.findVirtual(named, "name", text).invoke(new Leaf()));
        }
        handle("undeclared", () -> lookup.findVirtual(Base.class, "run", MethodType.methodType(void.class)).invoke(new Leaf()));
        handle("clone", () -> lookup.findVirtual(int[].class, "clone", MethodType.methodType(Object.class)).invoke(new int[] {4}));
        handle("missing field", () -> lookup.findGetter(Leaf.class, "absent", int.class));
        handle("trusted final", () -> lookup.findSetter(Point.class, "x", int.class));
        MutableCallSite site = new MutableCallSite(lookup.findStatic(ReflectionEdges.class, "one", number));
        MethodHandle invoker = site.dynamicInvoker();
        handle("site", invoker::invoke);
        site.setTarget(lookup.findStatic(ReflectionEdges.class, "two", number));
        handle("retargeted", invoker::invoke);
    }
}
