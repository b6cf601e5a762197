// What triggers initialisation, in which order, and what a failed initialiser leaves behind.
// also: -XX:CollectEvery=20
import java.util.StringJoiner;
import java.util.concurrent.Callable;

public class ClassInit {
    static int note(String what) { show(" init", what); return 1; }

    static class Ordered {
        static int first = 1;
        static { first = 200; show(" sees", Ordered.second, Ordered.CONSTANT); second = 300; }
        static int second = 2;
        static final int CONSTANT = 5;
    }
    interface Plain { int P = note("Plain"); }
    interface WithDefault { int D = note("WithDefault"); default void m() {} }
    interface Sub extends WithDefault { int S = note("Sub"); }
    static class Parent {
        static int inherited = note("Parent");
        Parent() { show(" Parent sees", describe()); }
        String describe() { return ""; }
    }
    static class Child extends Parent implements Plain, Sub {
        static final String NAME = "constant";
        static { note("Child"); }
        int field = 7;
        String describe() { return "field=" + field; }
    }
    static class ViaNull { static String text = "text"; static { note("ViaNull"); } static String call() { return "called"; } }
    static class ByName { static { note("ByName"); } }
    static class Ping { static int value = Pong.value + 1; }
    static class Pong { static int value = Ping.value + 10; }
    static class Broken { static int value = 1 / (note("Broken") - 1); }
    static class BrokenChild extends Broken { static { note("BrokenChild"); } }
    static class Fatal { static int value; static { if (value == 0) throw new AssertionError("as is"); } }

    public static void main(String[] args) throws Throwable {
        show(Ordered.first, Ordered.second);
        show("passive", Child.NAME, new Child[1].length, Child.class.getName(), (Object) "" instanceof Child);
        show("through the subclass", Child.inherited);
        show(new Child().describe());
        show(Child.S, Child.P);
        ViaNull none = null;
        show("through null", none.call(), none.text);
        Class.forName("ClassInit$ByName", false, ClassInit.class.getClassLoader());
        show("loaded");
        Class.forName("ClassInit$ByName");
        show("cycle", Ping.value, Pong.value);
        try { new BrokenChild(); } catch (ExceptionInInitializerError e) { show(e, e.getCause(), e.getCause().getStackTrace()[0]); }
        explain("again", () -> show(Broken.value));
        explain("subclass", () -> new BrokenChild());
        explain("error is not wrapped", () -> Fatal.value++);
        attempt("by name", () -> Class.forName("ClassInit$Fatal"));
    }

    /** Prints the result, or the class of what was thrown. */
    static void attempt(String label, Callable<?> body) {
        try { show(label, "->", body.call()); } catch (Throwable t) { show(label, "threw", t.getClass().getName()); }
    }

    /** Prints "ok", or what was thrown with its message. */
    static void explain(String label, Action body) {
        try { body.run(); show(label, "ok"); } catch (Throwable t) { show(label, "threw", t); }
    }

    interface Action { void run() throws Throwable; }

    static void show(Object... facts) {
        StringJoiner line = new StringJoiner(" ");
        for (Object fact : facts) line.add(String.valueOf(fact));
        System.out.println(line);
    }
}
