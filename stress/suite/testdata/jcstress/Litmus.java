// The other files of this folder are stand-ins with the names of jcstress's annotations.
import static org.openjdk.jcstress.annotations.Expect.*;

import org.openjdk.jcstress.annotations.*;

public class Litmus {
    @Result public static class Pair {
        int a, b;

        @Override public String toString() { return a + ", " + b; }
    }

    @JCStressTest @State
    @Outcome(id = "(?=.*1).*", expect = ACCEPTABLE)
    @Outcome(id = "0, 0", expect = ACCEPTABLE_INTERESTING)
    public static class Buffered {
        int x, y;

        @Actor public void left(Pair r) { x = 1; r.a = y; }

        @Actor public void right(Pair r) { y = 1; r.b = x; }
    }

    @State public static class Counter { volatile int n; }

    @Outcome(id = "2, 0", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An update is lost.")
    public static class Grades {}

    @JCStressTest @JCStressMeta(Grades.class)
    public static class Lost {
        @Actor public void left(Counter c) { c.n++; }

        @Actor public void right(Counter c) { c.n++; }

        @Arbiter public void read(Counter c, Pair r) { r.a = c.n; }
    }

    @JCStressTest(Mode.Termination) @State
    @Outcome(id = "TERMINATED", expect = ACCEPTABLE)
    @Outcome(id = "STALE", expect = ACCEPTABLE_INTERESTING)
    public static class PlainFlag {
        boolean stop;

        @Actor public void spin() { while (!stop) {} }

        @Signal public void signal() { stop = true; }
    }

    @JCStressTest(Mode.Termination) @State
    @Outcome(id = "TERMINATED", expect = ACCEPTABLE)
    public static class VolatileFlag {
        volatile boolean stop;

        @Actor public void spin() { while (!stop) {} }

        @Signal public void signal() { stop = true; }
    }
}
