import java.io.File;
import java.util.TreeSet;
import org.jacoco.core.analysis.*;
import org.jacoco.core.tools.ExecFileLoader;

/** Prints what JaCoCo reports for each line, given its file of probes and a folder of classes. */
public class Coverage {
    public static void main(String[] args) throws Exception {
        ExecFileLoader probes = new ExecFileLoader();
        probes.load(new File(args[0]));
        CoverageBuilder coverage = new CoverageBuilder();
        new Analyzer(probes.getExecutionDataStore(), coverage).analyzeAll(new File(args[1]));
        TreeSet<String> lines = new TreeSet<>();
        for (IClassCoverage c : coverage.getClasses()) {
            for (int n = c.getFirstLine(); n > 0 && n <= c.getLastLine(); n++) {
                ILine line = c.getLine(n);
                lines.add(c.getName() + ":" + n + " " + line.getInstructionCounter() + " " + line.getBranchCounter());
            }
        }
        lines.forEach(System.out::println);
    }
}
