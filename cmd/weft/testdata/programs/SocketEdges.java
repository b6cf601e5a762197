// The corners of networking, all on the loopback address: messages, options, resets, datagrams and local sockets.
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.util.concurrent.*;
import jdk.net.ExtendedSocketOptions;

public class SocketEdges {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress("127.0.0.1", 0);

    static void show(String label, Callable<?> body) {
        try { System.out.println(label + ": " + body.call()); } catch (Exception e) { System.out.println(label + ": " + e); }
    }

    /** The outcome is the same whether or not the call has begun to wait. */
    static void closeDuring(String label, Closeable resource, Callable<?> call) throws Exception {
        Thread thread = new Thread(() -> {
            try { call.call(); System.out.println(label + ": returned"); } catch (Exception e) { System.out.println(label + ": " + (e instanceof ClosedChannelException)); }
        });
        thread.start();
        Thread.sleep(30);
        resource.close();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        NetworkInterface loopback = NetworkInterface.getByInetAddress(ANY_PORT.getAddress());
        show("interface", () -> loopback + " " + loopback.isLoopback() + " " + loopback.isUp() + " " + loopback.getHardwareAddress() + " " + loopback.equals(NetworkInterface.getByName("lo")));
        show("binding", () -> loopback.getInterfaceAddresses().stream().filter(a -> a.getAddress() instanceof Inet4Address).findFirst().get());
        show("name", () -> InetAddress.getByName("localhost"));
        show("inherited", System::inheritedChannel);

        try (ServerSocket server = new ServerSocket(0, 5, ANY_PORT.getAddress()); Socket client = new Socket()) {
            client.connect(server.getLocalSocketAddress(), 60_000);
            Socket peer = server.accept();
            client.setReceiveBufferSize(20_000);
            client.setSoLinger(true, 3);
            client.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 77);
            show("options", () -> client.getReceiveBufferSize() + " " + client.getSoLinger() + " " + peer.getSoLinger() + " " + client.getOption(ExtendedSocketOptions.TCP_KEEPIDLE));
            show("in use", () -> new ServerSocket(server.getLocalPort(), 5, ANY_PORT.getAddress()));
            peer.setOOBInline(true);
            client.sendUrgentData(9);
            show("urgent", () -> peer.getInputStream().read() + " " + peer.getInputStream().available());
            peer.setSoLinger(true, 0);
            peer.close();
            show("reset", () -> client.getInputStream().read());
            show("broken", () -> { client.getOutputStream().write(1); return "written"; });
        }
        try (SocketChannel deaf = SocketChannel.open().bind(ANY_PORT); SocketChannel eager = SocketChannel.open(); Selector selector = Selector.open()) {
            show("refused", () -> SocketChannel.open(deaf.getLocalAddress()));
            eager.configureBlocking(false).register(selector, SelectionKey.OP_CONNECT);
            show("refused later", () -> eager.connect(deaf.getLocalAddress()) || selector.select() == 0 || eager.finishConnect());
        }

        DatagramChannel a = DatagramChannel.open().bind(ANY_PORT), b = DatagramChannel.open().bind(ANY_PORT);
        a.send(ByteBuffer.allocate(0), b.getLocalAddress());
        show("empty datagram", () -> b.receive(ByteBuffer.allocate(1)).equals(a.getLocalAddress()));
        a.connect(b.getLocalAddress()).write(ByteBuffer.allocate(3));
        show("connected", () -> b.receive(ByteBuffer.allocate(9)) != null && !a.disconnect().isConnected());
        closeDuring("close during receive", b, () -> b.receive(ByteBuffer.allocate(1)));
        a.close();

        UnixDomainSocketAddress path = UnixDomainSocketAddress.of("local");
        ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(path);
        try (SocketChannel client = SocketChannel.open(path); SocketChannel peer = server.accept()) {
            client.write(ByteBuffer.allocate(5));
            show("local", () -> peer.read(ByteBuffer.allocate(9)) + " " + peer.getLocalAddress() + " [" + peer.getRemoteAddress() + "]");
        }
        closeDuring("close during accept", server, server::accept);
        Pipe pipe = Pipe.open();
        closeDuring("close during pipe read", pipe.source(), () -> pipe.source().read(ByteBuffer.allocate(1)));
    }
}
