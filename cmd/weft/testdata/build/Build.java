import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import weft.junit.Stress;
import weft.junit.StressRule;

/** Runs tests once, as a build tool does, and prints the failures. */
public class Build {
    static void twice(Runnable task) throws InterruptedException {
        Thread other = new Thread(task);
        other.start();
        task.run();
        other.join();
    }

    public static class Four {
        @org.junit.Rule public final StressRule stress = new StressRule();
        int plain;

        @org.junit.Test @Stress("--runs=5") public void races() throws Exception { twice(() -> plain = 1); }

        @org.junit.Test @Stress(value = "--runs=5", allowRaces = true) public void mayRace() throws Exception { twice(() -> plain = 1); }

        @org.junit.Test public void ordinary() { org.junit.Assert.assertNull(System.getProperty("weft.simulated")); }
    }

    public static class Unedited {
        @org.junit.Test public void selectedByName() throws Exception { new Five().selectedByName(); }

        @org.junit.Test public void ordinary() { new Four().ordinary(); }
    }

    static class Five {
        @Test void selectedByName() throws Exception {
            AtomicInteger n = new AtomicInteger();
            twice(() -> n.set(n.get() + 1));
            Assertions.assertEquals(2, n.get());
        }

        @Test @Stress("--runs=2") void annotated() { Assertions.assertEquals("true", System.getProperty("weft.simulated")); }

        @Test void ordinary() { Assertions.assertNull(System.getProperty("weft.simulated")); }
    }

    public static void main(String[] args) {
        var result = org.junit.runner.JUnitCore.runClasses(Four.class, Unedited.class);
        System.out.println("JUnit 4: " + result.getRunCount() + " run, " + result.getFailureCount() + " failed");
        result.getFailures().forEach(failure -> System.out.println(failure.getMessage()));

        var listener = new SummaryGeneratingListener();
        LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request().selectors(DiscoverySelectors.selectClass(Five.class)).build(), listener);
        var summary = listener.getSummary();
        System.out.println("JUnit 5: " + summary.getTestsStartedCount() + " run, " + summary.getTotalFailureCount() + " failed");
        summary.getFailures().forEach(failure -> System.out.println(failure.getException().getMessage()));
    }
}
