package weft.junit;

import java.lang.reflect.Method;
import java.util.Optional;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** Explores the JUnit 5 tests that {@link Stress} or the system property {@code weft.stress} selects. */
public final class StressExtension implements InvocationInterceptor {
    @Override
    public void interceptTestMethod(Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        Method method = call.getExecutable();
        Exploration exploration = Exploration.of(context.getRequiredTestClass(), method.getName(), method.getAnnotation(Stress.class));
        if (exploration == null) {
            invocation.proceed();
        } else {
            invocation.skip();
            exploration.run();
        }
    }

    /** One exploration covers every invocation of a parameterized or repeated test, so they share its verdict. */
    @Override
    public void interceptTestTemplateMethod(Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        ExtensionContext.Store store = context.getParent().orElse(context).getStore(ExtensionContext.Namespace.create(getClass()));
        Method method = call.getExecutable();
        Exploration exploration = Exploration.of(context.getRequiredTestClass(), method.getName(), method.getAnnotation(Stress.class));
        if (exploration == null) {
            invocation.proceed();
            return;
        }
        invocation.skip();
        Optional<?> failure = store.getOrComputeIfAbsent(method, key -> failureOf(exploration), Optional.class);
        if (failure.isPresent()) {
            throw (Throwable) failure.get();
        }
    }

    private static Optional<Throwable> failureOf(Exploration exploration) {
        try {
            exploration.run();
            return Optional.empty();
        } catch (AssertionError | Exception failure) {
            return Optional.of(failure);
        }
    }
}
