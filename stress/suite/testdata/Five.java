import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.*;

class Five {
    int plain;
    AtomicInteger atomic;

    @BeforeEach void each() { atomic = new AtomicInteger(); }

    @Test void losesAnUpdate() throws Exception {
        Four.twice(() -> plain++);
        assertEquals(2, plain);
    }

    @Disabled @Test void disabled() { Assertions.fail(); }

    @Nested class Inner {
        @RepeatedTest(2) void counts(TestInfo info) throws Exception {
            Four.twice(atomic::incrementAndGet);
            assertEquals(2, atomic.get());
        }
    }
}
