import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.util.HashMap;
import java.util.Map;

/**
 * Reads programs from standard input and runs each in a class loader of its own. It prints a line for
 * every run, and an empty line after each program.
 */
public class Runner extends ClassLoader {
    /** The first runs all take the first input, so that the compiler starts from a partial profile. */
    private static final int RUNS = 64, ALIKE = 16, RUNS_PER_WORLD = 16;

    private final Map<String, byte[]> classes = new HashMap<>();

    public static void main(String[] args) throws Exception {
        DataInputStream in = new DataInputStream(new BufferedInputStream(System.in));
        for (int classCount; (classCount = in.read()) > 0; ) {
            Runner loader = new Runner();
            while (classCount-- > 0) {
                loader.classes.put(in.readUTF(), in.readNBytes(in.readInt()));
            }
            long[][] inputs = new long[in.read()][];
            for (int n = 0; n < inputs.length; n++) {
                inputs[n] = new long[] {in.readLong(), in.readLong(), in.readLong(), in.readLong(), in.readLong()};
            }
            Program program = (Program) loader.loadClass("Main").getConstructor().newInstance();
            byte[] report = run(program, inputs).getBytes();
            System.out.write(report, 0, report.length);
            System.out.flush();
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        byte[] file = classes.remove(name);
        return file == null ? super.loadClass(name, resolve) : defineClass(name, file, 0, file.length);
    }

    private static String run(Program program, long[][] inputs) {
        StringBuilder report = new StringBuilder();
        World.clock = 0;
        for (int run = 0; run < RUNS; run++) {
            if (run % RUNS_PER_WORLD == 0) {
                World.reset(program);
            }
            World.log = 0;
            World.detailsLeft = run % 4 == 3 ? 2 : 0;
            long[] in = inputs[run < ALIKE ? 0 : run % inputs.length];
            try {
                long result = program.run((int) in[0], (int) in[1], in[2], Float.intBitsToFloat((int) in[3]), Double.longBitsToDouble(in[4]));
                report.append("returned ").append(result);
            } catch (RuntimeException e) {
                report.append("threw ").append(run % 4 == 3 ? World.describe(e) : e.getClass().getName());
            }
            report.append(", logged ").append(World.log);
            if (run % RUNS_PER_WORLD == RUNS_PER_WORLD - 1) {
                World.inspectAll();
                report.append(", left ").append(World.log);
            }
            report.append('\n');
        }
        return report.append('\n').toString();
    }
}
