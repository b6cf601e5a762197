package weft.junit;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/**
 * Selects JUnit 4 tests that have no {@link StressRule}. JUnit 4 has no way to find a rule by itself, so this
 * puts {@link StressRunner} under its standard runner.
 */
public final class Agent implements ClassFileTransformer {
    public static void premain(String options, Instrumentation instrumentation) {
        if (!Boolean.getBoolean("weft.simulated")) {
            instrumentation.addTransformer(new Agent());
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] file) {
        if (!"org/junit/runners/BlockJUnit4ClassRunner".equals(name)) {
            return null;
        }
        if (loader != Agent.class.getClassLoader()) {
            System.err.println("weft: JUnit 4 is not on the JVM's class path, so only tests with a StressRule can be selected");
            return null;
        }
        // A class file has no offsets into its constant pool, so a name there can change its length.
        return new String(file, StandardCharsets.ISO_8859_1)
                .replace(constant("org/junit/runners/ParentRunner"), constant("weft/junit/StressRunner"))
                .replace(constant("runLeaf"), constant("runOrExplore"))
                .getBytes(StandardCharsets.ISO_8859_1);
    }

    /** Returns a short name as a CONSTANT_Utf8 entry. */
    private static String constant(String name) {
        return "\1\0".concat(String.valueOf((char) name.length())).concat(name);
    }
}
