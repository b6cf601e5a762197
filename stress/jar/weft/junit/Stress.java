package weft.junit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Has weft explore a test, or every test of a class, under many schedules. With JUnit 4 the class also needs a
 * {@link StressRule}.
 */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
@ExtendWith(StressExtension.class)
public @interface Stress {
    /** Options for weft, such as {@code --time=30s} or {@code --timing=loose}. */
    String[] value() default {};

    /** Lets the test pass although it has data races. */
    boolean allowRaces() default false;
}
