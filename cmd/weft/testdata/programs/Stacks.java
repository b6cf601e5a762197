// What a program can learn of its stack: traces, walks and access-control contexts.
// also: -XX:+VerifyHeap -XX:CollectEvery=500
import java.security.*;
import java.util.*;
import java.util.stream.*;
import javax.security.auth.Subject;

@SuppressWarnings("removal")
public class Stacks {
    static class Base extends RuntimeException {
        @Override public Throwable fillInStackTrace() { return super.fillInStackTrace(); }
    }

    static class Derived extends Base {}

    static class Maker {
        final Throwable made = new Derived();
    }

    static class Manager extends SecurityManager {
        List<Class<?>> context() { return List.of(getClassContext()); }
    }

    static <T> T at(int depth, java.util.function.Supplier<T> body) { return depth == 0 ? body.get() : at(depth - 1, body); }

    static void show(Object value) { System.out.println(value); }

    static Class<?> caller() { return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass(); }

    public static void main(String[] args) throws Exception {
        System.out.println(List.of(new Maker().made.getStackTrace()));
        System.out.println(List.of(at(1, Throwable::new).getStackTrace()));
        try {
            new Object().notify();
        } catch (IllegalMonitorStateException e) {
            StackTraceElement top = e.getStackTrace()[0];
            System.out.println(top + " " + top.getModuleName() + " " + top.getLineNumber() + " " + e.getStackTrace()[1].getClassLoaderName());
        }

        StackWalker walker = StackWalker.getInstance();
        show(at(100, () -> walker.walk(Stream::count)));
        show(at(1, () -> walker.walk(s -> s.map(f -> f + f.getDescriptor()).collect(Collectors.toList()))));
        show(at(40, () -> walker.walk(outer -> walker.walk(inner -> outer.count()))));
        System.out.println(caller() + " " + new Manager().context());

        Subject subject = new Subject();
        PrivilegedAction<Boolean> isSubject = () -> Subject.getSubject(AccessController.getContext()) == subject;
        int seen = 0;
        for (int i = 0; i < 3000; i++) if (Subject.doAs(subject, isSubject)) seen++;
        System.out.println(seen + " " + isSubject.run() + " " + Subject.doAs(subject, (PrivilegedAction<Boolean>) () -> AccessController.doPrivileged(isSubject)));
        try {
            AccessController.checkPermission(new AllPermission());
        } catch (AccessControlException e) {
            System.out.println("the program's own domain is on the stack");
        }
    }
}
