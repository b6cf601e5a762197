import java.lang.annotation.*;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

@Patient.Note(value = "second class", kind = ElementType.FIELD)
public class Patient implements Supplier<String> {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Note { String value(); long[] sizes() default {}; ElementType kind() default ElementType.TYPE; }

    @Note("second field") private int visits;

    static int line() { return new Throwable().getStackTrace()[0].getLineNumber(); }

    synchronized String linger(CountDownLatch inside, CountDownLatch redefined) {
        Supplier<String> late = () -> "second lambda";
        return "second frame, " + 1e100 * visits + ", " + Thread.holdsLock(this) + ", " + late.get();
    }

    static int step() { return Integer.parseInt("2"); }

    @Note(value = "second method", sizes = {2, 1L << 40}) public String get() { return "second"; }
}
