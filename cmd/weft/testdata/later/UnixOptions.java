import com.sun.security.auth.module.UnixSystem;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import jdk.net.ExtendedSocketOptions;

public class UnixOptions {
    public static void main(String[] args) throws Exception {
        try (DatagramChannel four = DatagramChannel.open(StandardProtocolFamily.INET); DatagramChannel any = DatagramChannel.open()) {
            for (DatagramChannel channel : new DatagramChannel[] {four, any}) {
                for (boolean on : new boolean[] {true, false}) {
                    System.out.println(channel.setOption(ExtendedSocketOptions.IP_DONTFRAGMENT, on).getOption(ExtendedSocketOptions.IP_DONTFRAGMENT));
                }
            }
        }
        UnixSystem account = new UnixSystem();
        System.out.println("own uid: " + (account.getUid() == (Integer) Files.getAttribute(Path.of("."), "unix:uid")));
        System.out.println("own name: " + System.getProperty("user.name").equals(account.getUsername()) + ", groups: " + (account.getGroups() != null));
    }
}
