// flags: -Djava.net.preferIPv4Stack=TRUE
import java.net.InetAddress;

/** What the VM reads to set up networking needs no permission of the program's. */
public class GuardedNetwork {
    @SuppressWarnings("removal")
    public static void main(String[] args) {
        System.setSecurityManager(new SecurityManager());
        System.out.println(InetAddress.getLoopbackAddress());
    }
}
