import java.io.IOException;
import java.net.*;
import java.rmi.server.RMISocketFactory;

/** A service that waits for its input to end, and the agent that confines its management to the loopback interface. */
public class Managed {
    public static void premain(String options) throws IOException {
        System.setProperty("java.rmi.server.hostname", "127.0.0.1");
        System.setProperty("com.sun.management.jmxremote.local.only", "false"); // whose own factory listens everywhere
        System.setProperty("com.sun.management.jmxremote", "true");
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        RMISocketFactory.setSocketFactory(new RMISocketFactory() {
            @Override public ServerSocket createServerSocket(int port) throws IOException { return new ServerSocket(port, 0, loopback); }

            @Override public Socket createSocket(String host, int port) throws IOException { return new Socket(loopback, port); }
        });
    }

    public static class Latecomer {}

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        while (System.in.read() >= 0) {
            Class.forName("Managed$Latecomer");
            System.out.println("answer");
        }
    }
}
