import java.util.Arrays;

/** Answers the question in its first argument. */
public class Probe {
    static int depth;

    static native void absent();

    static void descend() {
        depth++;
        descend();
    }

    static StackOverflowError overflow() {
        try {
            descend();
            return null;
        } catch (StackOverflowError e) {
            return e;
        }
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "args" -> System.out.println(Arrays.asList(args).subList(1, args.length));
            case "property" -> System.out.println(System.getProperty(args[1]));
            case "asserts" -> System.out.println(Probe.class.desiredAssertionStatus());
            case "opened" -> System.out.println(String.class.getDeclaredField("value").trySetAccessible());
            case "cores" -> System.out.println(Runtime.getRuntime().availableProcessors());
            case "heap" -> System.out.println(Runtime.getRuntime().maxMemory());
            case "trace" -> System.out.println(overflow().getStackTrace().length);
            case "depth" -> {
                overflow();
                System.out.println(depth);
            }
            case "native" -> absent();
            case "hook" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
                System.out.println("ready");
                Thread.sleep(Long.MAX_VALUE);
            }
            case "flood" -> {
                while (!System.out.checkError()) System.out.println("tea");
                System.exit(7);
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}

class Mainless {}
