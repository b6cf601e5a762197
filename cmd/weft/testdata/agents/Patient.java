import java.lang.annotation.*;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** The first edition. The one in second has the same members, in another order and with another pool. */
public class Patient implements Supplier<String> {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Note { String value(); long[] sizes() default {}; ElementType kind() default ElementType.TYPE; }

    @Note("first field") private int visits;

    @Note(value = "first method", sizes = 1) public String get() { return "first"; }

    static int step() { return 1; }

    static int line() { return new Throwable().getStackTrace()[0].getLineNumber(); }

    /** Nothing after the wait has been linked when the class is redefined. */
    synchronized String linger(CountDownLatch inside, CountDownLatch redefined) throws InterruptedException {
        inside.countDown();
        redefined.await();
        long sum = 0;
        for (int i = 0; i < 300_000; i++) sum += step();
        try {
            return (new int[visits++][2])[5] + "";
        } catch (ArrayIndexOutOfBoundsException e) {
            Supplier<String> late = () -> "first lambda";
            return "first frame, " + sum + ", " + late.get() + ", " + get() + ", line " + e.getStackTrace()[0].getLineNumber();
        }
    }
}
