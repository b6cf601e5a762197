import java.io.IOException;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.LockSupport;

/** So many threads wait that their frames leave their stacks, and are collected, traced and revoked there. */
public class Crowd {
    static final AtomicInteger finished = new AtomicInteger();

    static void check(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static final class Member extends Thread {
        final Object[] locks = new Object[14];
        final Object room = new Object();
        final int number;
        Socket socket;
        volatile boolean isWaiting;

        Member(int number) {
            this.number = number;
            Arrays.setAll(locks, i -> new Object());
        }

        void descend(int depth) throws IOException {
            int[] own = {number, depth};
            if (depth == 0) await();
            else if (depth >= locks.length) descend(depth - 1);
            else synchronized (locks[depth]) {
                descend(depth - 1);
                check(Thread.holdsLock(locks[depth]), "a lock was lost");
            }
            check(own[0] == number && own[1] == depth, "a frame was damaged");
        }

        void await() throws IOException {
            Thread.yield();
            isWaiting = true;
            try {
                if (socket != null) check(socket.getInputStream().read() == number % 100, "the byte");
                else if (number % 3 == 0) Thread.sleep(Long.MAX_VALUE);
                else if (number % 3 == 1) while (!Thread.interrupted()) LockSupport.park();
                else synchronized (room) { room.wait(); }
            } catch (InterruptedException | SocketException e) {
                check(Arrays.stream(e.getStackTrace()).anyMatch(f -> f.getMethodName().equals("await")), "the exception's trace");
            }
        }

        int depth() { return number % 17 == 0 ? 300 : 1 + number % 13; }

        @Override public void run() {
            try {
                descend(depth());
                finished.incrementAndGet();
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    static void round(ServerSocket server) throws Exception {
        Member[] members = new Member[400];
        Map<Member, Socket> peers = new HashMap<>();
        for (int i = 0; i < members.length; i++) {
            Member member = members[i] = new Member(i);
            if (i % 25 == 0) {
                member.socket = new Socket(Proxy.NO_PROXY);
                member.socket.connect(server.getLocalSocketAddress());
                peers.put(member, server.accept());
            }
            member.start();
        }
        for (Member member : members) {
            while (!member.isWaiting) Thread.yield();
        }
        System.gc();
        for (Member member : members) {
            long frames = Arrays.stream(member.getStackTrace()).filter(f -> f.getMethodName().equals("descend")).count();
            check(frames == member.depth() + 1, "a trace");
            if (member.number % 2 == 0) Arrays.hashCode(member.locks);
        }
        System.gc();
        for (Member member : members) {
            if (member.socket == null) member.interrupt();
            else if (member.number % 2 == 0) member.socket.close();
            else peers.get(member).getOutputStream().write(member.number % 100);
        }
        for (Member member : members) {
            member.join();
            synchronized (member.locks[1]) {}
            if (member.socket != null) {
                member.socket.close();
                peers.get(member).close();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < 3; i++) round(server);
        }
        System.out.println(finished);
    }
}
