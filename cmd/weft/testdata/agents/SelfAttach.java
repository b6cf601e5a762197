import com.sun.tools.attach.*;

public class SelfAttach {
    public static void main(String[] args) throws Exception {
        VirtualMachine self = VirtualMachine.attach(String.valueOf(ProcessHandle.current().pid()));
        self.loadAgent(args[0], "a=b c");
        try {
            self.loadAgent("absent.jar");
        } catch (AgentLoadException e) {
            System.out.println(e.getMessage());
        }
    }
}
