package weft.junit;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The check of one test in a child VM. A build tool's runner counts tests and owns its streams, so it runs only once. */
final class Exploration {
    private static final int FAILED = 1;
    /** A class from each jar that a child needs for JUnit 5, and that a build tool may keep off the test's class path. */
    private static final List<String> PLATFORM = List.of("org.junit.platform.launcher.Launcher", "org.junit.platform.engine.TestEngine",
            "org.junit.jupiter.engine.JupiterTestEngine");

    private static final String AUTODETECTION = "-Djunit.jupiter.extensions.autodetection.enabled=";

    private final String test;
    private final Stress settings;

    private Exploration(String test, Stress settings) {
        this.test = test;
        this.settings = settings;
    }

    /** Returns null if the test is to run as usual: it is not selected, or this VM is already exploring it. */
    static Exploration of(Class<?> testClass, String method, Stress settings) {
        if (Boolean.getBoolean("weft.simulated")) {
            return null;
        }
        for (Class<?> c = testClass; settings == null && c != null; c = c.getEnclosingClass()) {
            settings = c.getAnnotation(Stress.class);
        }
        String test = testClass.getName() + "#" + method;
        String selection = System.getProperty("weft.stress");
        boolean selected = settings != null || selection != null && (selection.equals("true") || Pattern.compile(selection).matcher(test).find());
        return selected && !"false".equals(selection) ? new Exploration(test, settings) : null;
    }

    void run() throws IOException, InterruptedException {
        Path report = Files.createTempFile("weft", ".json");
        Path output = Files.createTempFile("weft", ".txt");
        try {
            int status = await(start(report, output));
            String text = test + "\n" + new String(Files.readAllBytes(output), StandardCharsets.UTF_8);
            if (status == FAILED) {
                throw new AssertionError("weft found a failure in " + text);
            } else if (status != 0) {
                throw new IllegalStateException("weft could not check " + text);
            } else if ((settings == null || !settings.allowRaces()) && Pattern.compile("\"races\": \\[\\s*\\{").matcher(Files.readString(report)).find()) {
                throw new AssertionError("weft found a data race, which only @Stress(allowRaces = true) lets pass, in " + text);
            }
        } finally {
            Files.deleteIfExists(report);
            Files.deleteIfExists(output);
        }
    }

    private Process start(Path report, Path output) throws IOException {
        List<String> command = new ArrayList<>(List.of(weft(), "--stress", "--test=" + test, "-cp", classPath()));
        for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            if (option.startsWith(AUTODETECTION) && !hasOtherExtensions()) {
                continue; // it would only keep the child from running the test without the engine
            }
            if (option.startsWith("-D") && !option.startsWith("-Djava.class.path=") || option.matches("--add-(opens|exports)=.*|--enable-preview")) {
                command.add(option);
            }
        }
        if (settings != null) {
            command.addAll(List.of(settings.value()));
        }
        for (String option : System.getProperty("weft.options", "").split("\\s+")) {
            if (!option.isEmpty()) {
                command.add(option);
            }
        }
        command.add("--report=" + report);
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        try {
            return builder.start();
        } catch (IOException cause) {
            throw new IOException("cannot start weft: put it on PATH, or name it in the system property weft.command", cause);
        }
    }

    private static boolean hasOtherExtensions() throws IOException {
        return Collections.list(ClassLoader.getSystemResources("META-INF/services/org.junit.jupiter.api.extension.Extension")).size() > 1;
    }

    private static int await(Process child) throws InterruptedException {
        try {
            return child.waitFor();
        } finally {
            child.destroyForcibly();
        }
    }

    private static String weft() {
        boolean runsOnWeft = System.getProperty("java.vm.name", "").regionMatches(true, 0, "weft", 0, 4);
        return System.getProperty("weft.command", runsOnWeft ? ProcessHandle.current().info().command().orElse("weft") : "weft");
    }

    private static String classPath() {
        Set<String> entries = new LinkedHashSet<>(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
        for (String name : PLATFORM) {
            try {
                CodeSource source = Class.forName(name, false, Exploration.class.getClassLoader()).getProtectionDomain().getCodeSource();
                if (source != null) {
                    entries.add(Path.of(source.getLocation().toURI()).toString());
                }
            } catch (ClassNotFoundException | URISyntaxException absent) {
                // JUnit 4 has no use for it, and for JUnit 5 the child says what is missing.
            }
        }
        return String.join(File.pathSeparator, entries);
    }
}
