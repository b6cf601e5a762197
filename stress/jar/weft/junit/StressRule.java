package weft.junit;

import org.junit.rules.TestRule;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;

/** Explores the JUnit 4 tests that {@link Stress} or the system property {@code weft.stress} selects. */
public final class StressRule implements TestRule {
    @Override
    public Statement apply(Statement test, Description description) {
        Exploration exploration = Exploration.of(description.getTestClass(), description.getMethodName(), description.getAnnotation(Stress.class));
        if (exploration == null) {
            return test;
        }
        return new Statement() {
            @Override
            public void evaluate() throws Exception {
                exploration.run();
            }
        };
    }
}
