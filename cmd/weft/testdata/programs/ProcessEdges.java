// The corners of starting processes: the search for the program, messages, inherited descriptors and handles.
import java.io.File;
import java.nio.file.*;
import java.util.List;
import java.util.concurrent.Callable;

public class ProcessEdges {
    static void show(String label, Callable<?> body) {
        try { System.out.println(label + ": " + body.call()); } catch (Exception e) { System.out.println(label + ": " + e); }
    }

    static List<String> output(ProcessBuilder builder) throws Exception { return builder.start().inputReader().lines().toList(); }

    public static void main(String[] args) throws Exception {
        show("absent", () -> new ProcessBuilder("no-such-program-anywhere").start());
        File script = Files.writeString(Files.createDirectory(Path.of("bin")).resolve("script"), "echo \"[$1]\" \"[$2]\"").toFile();
        show("not executable", () -> new ProcessBuilder("bin/script").start());
        script.setExecutable(true);
        show("no interpreter line", () -> output(new ProcessBuilder("./script", "", "two words").directory(new File("bin"))));
        ProcessBuilder bare = new ProcessBuilder("env");
        bare.environment().clear();
        show("empty environment", () -> output(bare));
        try (var open = Files.newInputStream(script.toPath())) {
            show("descriptors", () -> output(new ProcessBuilder("sh", "-c", "ls -l /proc/$$/fd | grep -c script")));
        }

        Process child = new ProcessBuilder("sh", "-c", "echo up; read line; exit 3").start();
        child.inputReader().readLine();
        ProcessHandle.Info info = child.info();
        show("info", () -> List.of(info.arguments().get()) + " " + info.startInstant().isPresent() + " " + info.totalCpuDuration().isPresent());
        show("child", () -> ProcessHandle.current().children().anyMatch(child.toHandle()::equals));
        child.getOutputStream().close();
        show("ended", () -> child.waitFor() + " " + child.toHandle().isAlive());
    }
}
