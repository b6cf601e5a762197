import java.io.IOException;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;
import java.util.Collections;
import java.util.Hashtable;
import java.util.List;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NameNotFoundException;

// flags: -Djava.rmi.server.hostname=127.0.0.1
public class RemoteCalls {
    public record Order(String tea, List<Integer> cups) implements Serializable {}

    public interface Guest extends Remote { String name() throws RemoteException; }

    public interface Shop extends Remote { Order serve(Order order, Guest guest) throws RemoteException; }

    static class Loopback implements RMIServerSocketFactory {
        volatile int port;

        public ServerSocket createServerSocket(int wanted) throws IOException {
            ServerSocket socket = new ServerSocket(wanted, 0, InetAddress.getLoopbackAddress());
            port = socket.getLocalPort();
            return socket;
        }
    }

    public static void main(String[] args) throws Exception {
        Loopback sockets = new Loopback();
        Registry registry = LocateRegistry.createRegistry(0, null, sockets);
        Shop shop = (order, guest) -> {
            if (order.cups().isEmpty()) throw new IllegalArgumentException("no cups for " + guest.name());
            return new Order(order.tea() + " for " + guest.name(), order.cups());
        };
        Guest guest = () -> "Ada";
        Hashtable<String, String> settings = new Hashtable<>();
        settings.put(Context.INITIAL_CONTEXT_FACTORY, "com.sun.jndi.rmi.registry.RegistryContextFactory");
        settings.put(Context.PROVIDER_URL, "rmi://127.0.0.1:" + sockets.port);
        Context names = new InitialContext(settings);
        names.bind("shop", UnicastRemoteObject.exportObject(shop, 0, null, sockets));
        Collections.list(names.list("")).forEach(entry -> System.out.println(entry.getName()));

        Shop remote = (Shop) names.lookup("shop");
        Guest callback = (Guest) UnicastRemoteObject.exportObject(guest, 0, null, sockets);
        System.gc();
        System.out.println(remote.serve(new Order("green", List.of(1, 2)), callback));
        try {
            remote.serve(new Order("black", List.of()), callback);
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
        try {
            names.lookup("bar");
        } catch (NameNotFoundException e) {
            System.out.println(e);
        }
        for (Remote exported : List.of(shop, guest, registry)) UnicastRemoteObject.unexportObject(exported, true);
    }
}
