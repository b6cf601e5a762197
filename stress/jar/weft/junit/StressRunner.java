package weft.junit;

import org.junit.runner.Description;
import org.junit.runner.notification.RunNotifier;
import org.junit.runners.ParentRunner;
import org.junit.runners.model.InitializationError;
import org.junit.runners.model.Statement;
import org.junit.runners.model.TestClass;

/** The superclass that {@link Agent} gives JUnit 4's runner. It is not for other use. */
public abstract class StressRunner<T> extends ParentRunner<T> {
    protected StressRunner(Class<?> testClass) throws InitializationError {
        super(testClass);
    }

    protected StressRunner(TestClass testClass) throws InitializationError {
        super(testClass);
    }

    protected final void runOrExplore(Statement test, Description description, RunNotifier notifier) {
        runLeaf(new StressRule().apply(test, description), description, notifier);
    }
}
