import com.sun.tools.attach.VirtualMachine;

/** Runs hot code, which the start-up cache keeps. Given an agent, it then attaches that and operates. */
public class WarmSurgeon {
    public static void main(String[] args) throws Throwable {
        System.out.println(Surgeon.calls());
        if (args.length == 0) return;
        VirtualMachine.attach(String.valueOf(ProcessHandle.current().pid())).loadAgent(args[0]);
        Surgeon.main(new String[] {"."});
    }
}
