import java.lang.invoke.*;
import java.nio.ByteBuffer;

/** Calls at the edge of what can be linked, and class files at the edge of what can be loaded. */
public class SpecialCalls {
    interface Abstract { void run(); }

    static class Top { int which() { return 1; } }

    /** Its method is renamed to which, as javac would not allow. */
    static class Middle extends Top { static int whiCH() { return 2; } }

    public static class Bottom extends Middle implements Abstract {
        public void run() {}

        public static Object call() throws Throwable {
            return (int) MethodHandles.lookup().findSpecial(Top.class, "which", MethodType.methodType(int.class), Bottom.class).invoke(new Bottom());
        }
    }

    static byte[] bytesOf(String name) throws Exception { return SpecialCalls.class.getResourceAsStream("SpecialCalls$" + name + ".class").readAllBytes(); }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] file) { return defineClass(null, file, 0, file.length); }
    }

    static void attempt(Action action) {
        try {
            System.out.println(action.run());
        } catch (Throwable thrown) {
            System.out.println(thrown.getClass().getName());
        }
    }

    interface Action { Object run() throws Throwable; }

    public static void main(String[] args) {
        attempt(() -> {
            MethodHandles.lookup().defineClass(new String(bytesOf("Middle"), "ISO-8859-1").replace("whiCH", "which").getBytes("ISO-8859-1"));
            return Class.forName("SpecialCalls$Bottom").getMethod("call").invoke(null);
        });
        attempt(() -> MethodHandles.privateLookupIn(Bottom.class, MethodHandles.lookup())
                .findSpecial(Abstract.class, "run", MethodType.methodType(void.class), Bottom.class));
        attempt(() -> {
            long l = 0;
            return MethodHandles.zero(int.class).invoke(0,
                    l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l,
                    l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l,
                    l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l, l);
        });
        for (int ahead : new int[] {0, 1}) {
            attempt(() -> new Definer().define(ByteBuffer.wrap(bytesOf("Top")).putShort(6, (short) (44 + Runtime.version().feature() + ahead)).array()));
        }
    }
}
