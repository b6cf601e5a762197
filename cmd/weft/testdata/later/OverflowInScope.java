// jdk: 25
/** The stack runs out at every depth while a scoped value is bound and unbound, and the outer binding must come back. */
public class OverflowInScope {
    static final ScopedValue<Integer> VALUE = ScopedValue.newInstance();
    static final ScopedValue.Carrier INNER = ScopedValue.where(VALUE, 2);
    static final Runnable READ = VALUE::get;
    static int attempts;

    static void descend() {
        try {
            descend();
        } catch (StackOverflowError expected) {
        }
        if (attempts++ < 200) INNER.run(READ);
    }

    public static void main(String[] args) {
        INNER.run(READ);
        for (int round = 0; round < 30; round++) {
            attempts = 0;
            ScopedValue.where(VALUE, 1).run(() -> {
                descend();
                if (VALUE.get() != 1) System.out.println("the inner value outlived its scope");
            });
        }
        System.out.println(VALUE.isBound());
    }
}
