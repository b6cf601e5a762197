import static org.junit.Assert.assertEquals;

import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.*;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

public class Four {
    static int fixtures;
    int plain;
    AtomicInteger atomic;

    static void twice(Runnable task) throws InterruptedException {
        Thread other = new Thread(task);
        other.start();
        task.run();
        other.join();
    }

    @BeforeClass public static void once() { fixtures++; }

    @Before public void each() { atomic = new AtomicInteger(); }

    @Test public void losesAnUpdate() throws Exception {
        twice(() -> plain++);
        assertEquals("<count> & more", 2, plain);
    }

    @Test public void counts() throws Exception {
        twice(atomic::incrementAndGet);
        assertEquals(2, atomic.get());
        assertEquals(1, fixtures);
    }

    @Test(expected = ArithmeticException.class) public void leavesAThreadAndThrows() throws Exception {
        plain = 1 / Executors.newSingleThreadExecutor().submit(() -> 0).get();
    }

    @Ignore @Test public void ignored() { Assert.fail(); }

    @Test public void assumes() { Assume.assumeTrue(false); }

    @RunWith(Parameterized.class)
    public static class Each {
        @Parameterized.Parameter public int n;

        @Parameterized.Parameters public static List<Integer> values() { return List.of(1, 2); }

        @Test public void isOne() { assertEquals(1, n); }
    }
}
