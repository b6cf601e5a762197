// also: -Xint
// also: -Xbatch -XX:CompileThreshold=2
import java.lang.ref.WeakReference;

/** An argument belongs to the callee: the caller's operand does not keep it alive, unless the caller needs it again. */
public class PassedArguments {
    static boolean isFreed(Object argument) {
        WeakReference<Object> watched = new WeakReference<>(argument);
        argument = null;
        System.gc();
        return watched.get() == null;
    }

    static void fail(Object argument) {
        throw new IllegalStateException("freed " + isFreed(new Object()));
    }

    static String both(Object kept, boolean freed) { return kept + " " + freed; }

    public static void main(String[] args) {
        for (int round = 0; round < 4; round++) {
            Object local;
            System.out.println(both(new StringBuilder("under"), isFreed(new int[3])));
            System.out.println(isFreed(local = new StringBuilder("local")) + " " + local);
            try {
                fail(new Object());
            } catch (IllegalStateException e) {
                System.gc();
                System.out.println(e.getMessage());
            }
        }
    }
}
