import java.io.File;
import java.io.RandomAccessFile;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

public class TruncatedMapping {
    interface Access { void run() throws Exception; }

    static final int SIZE = 1 << 17;
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static ByteBuffer map;
    static long sum;

    public static void main(String[] args) throws Exception {
        File file = File.createTempFile("mapping", null);
        file.deleteOnExit();
        try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
            map = open.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            ByteBuffer copy = ByteBuffer.allocateDirect(SIZE);
            check(open, "get", () -> { for (int i = 0; i < SIZE; i += 8) sum += map.getLong(i); });
            check(open, "put", () -> { for (int i = 0; i < SIZE; i += 8) map.putDouble(i, 0); });
            check(open, "one get", () -> sum += map.get(SIZE - 1));
            check(open, "update", () -> { for (int i = 0; i < SIZE; i += 16) INTS.compareAndSet(map, i, 1, 0); });
            check(open, "compare", () -> sum += map.mismatch(copy));
            check(open, "copy", () -> map.get(0, new byte[SIZE]));
            check(open, "short copies", () -> { for (int i = 0; i < SIZE; i += 256) map.get(i, new byte[i % 1280 / 16 + 7]); });
            check(open, "CRC32", () -> new CRC32().update(map.duplicate()));
            check(open, "Adler32", () -> new Adler32().update(map.duplicate()));
            check(open, "deflate", () -> {
                Deflater z = new Deflater();
                z.setInput(map.duplicate());
                z.finish();
                z.deflate(new byte[SIZE]);
            });
            Deflater z = new Deflater();
            z.setInput(new byte[SIZE]);
            z.finish();
            byte[] packed = new byte[SIZE];
            z.deflate(packed);
            check(open, "inflate", () -> {
                Inflater back = new Inflater();
                back.setInput(packed);
                back.inflate(map.duplicate());
            });
        }
    }

    static void check(RandomAccessFile file, String name, Access access) throws Exception {
        for (int i = 0; i < 12; i++) access.run();
        file.setLength(0);
        for (int i = 0; i < 2; i++) {
            try {
                access.run();
                System.out.println(name + " went on");
            } catch (InternalError e) {
                if (i == 1) System.out.println(name + ": " + e.getMessage());
            }
        }
        file.setLength(SIZE);
        access.run();
    }
}
