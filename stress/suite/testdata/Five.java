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

    static class Base {
        static String calls = "";

        @BeforeAll static void first() { calls += "A"; }
        @BeforeEach void outerBefore() { calls += "B"; }
        @AfterEach void outerAfter() { calls += "F"; }
        @AfterAll static void last() { System.err.print(calls + "G"); throw new IllegalStateException(); }
    }

    static class Lifecycle extends Base {
        @BeforeEach void innerBefore() { calls += "C"; }
        @AfterEach void innerAfter() { calls += "E"; }

        @Test void plain() { calls += "D"; }
        @Test void assumes() { Assumptions.assumeTrue(false); calls += "D"; }
        @Test @Timeout(1) void inEngine() { calls += "D"; }
    }

    @Disabled @Test void disabled() { Assertions.fail(); }

    @Nested class Inner {
        @RepeatedTest(2) void counts(TestInfo info) throws Exception {
            Four.twice(atomic::incrementAndGet);
            assertEquals(2, atomic.get());
        }
    }
}
