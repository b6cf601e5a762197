// Touching a mapping whose file has shrunk is an InternalError, which HotSpot may deliver a little later.
// flags: -Xint
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;

public class TruncatedMapping {
    static void attempt(String label, Runnable access) {
        try {
            access.run();
            for (int i = 0; i < 100; i++) Thread.sleep(1);
            System.out.println(label + " completed");
        } catch (InternalError | InterruptedException e) {
            System.out.println(label + " threw " + e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("mapped", null);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MappedByteBuffer buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20);
            buffer.put(5, (byte) 7);
            channel.truncate(4096);
            attempt("get", () -> buffer.getInt(1 << 19));
            attempt("put", () -> buffer.put(1 << 19, (byte) 1));
            attempt("bulk get", () -> buffer.get(0, new byte[1 << 20]));
            System.out.println(buffer.get(5));
        }
    }
}
