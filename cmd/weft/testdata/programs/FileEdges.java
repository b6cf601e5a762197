// The corners of java.io and java.nio.file: messages, links, times, big transfers, locks, mounts and watching.
import java.io.*;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.*;

public class FileEdges {
    static void show(String label, Callable<?> body) {
        try { System.out.println(label + ": " + body.call()); } catch (Exception e) { System.out.println(label + ": " + e); }
    }

    public static void main(String[] args) throws Exception {
        Path here = Path.of("").toRealPath(), folder = Files.createDirectory(Path.of("a folder")), big = folder.resolve("big");
        byte[] data = new byte[3_000_000];
        new Random(1).nextBytes(data);
        show("absent", () -> new FileInputStream("absent"));
        show("folder", () -> new FileInputStream("a folder"));
        try (FileOutputStream out = new FileOutputStream(big.toFile())) { out.write(data); out.getFD().sync(); }
        FileInputStream in = new FileInputStream(big.toFile());
        byte[] back = new byte[data.length + 9];
        show("one read", () -> in.read(back) + " " + Arrays.equals(data, 0, data.length, back, 0, data.length) + " " + in.read());
        show("skip back", () -> in.skip(-10) + " " + in.available());
        show("range", () -> in.read(back, 5, back.length));
        in.close();
        show("closed", in::read);
        try (RandomAccessFile file = new RandomAccessFile("small", "rws")) {
            file.writeLong(-1);
            file.setLength(3);
            show("cut", () -> file.getFilePointer() + " " + file.length());
        }

        Files.createSymbolicLink(Path.of("link"), folder);
        Files.createSymbolicLink(Path.of("loop"), Path.of("loop"));
        show("canonical", () -> here.relativize(new File("link/./none/../new").getCanonicalFile().toPath()));
        show("loop", () -> Path.of("loop").toRealPath());
        show("not empty", () -> Files.deleteIfExists(folder));
        show("list a file", () -> big.toFile().list() + " " + Files.list(big));
        for (String time : List.of("2001-02-03T04:05:06.123456789Z", "1960-01-01T00:00:00Z"))
            show("time", () -> Files.getLastModifiedTime(Files.setLastModifiedTime(big, FileTime.from(Instant.parse(time)))) + " " + big.toFile().lastModified());
        show("mode", () -> big.toFile().setExecutable(true) && big.toFile().setReadOnly() && Files.getPosixFilePermissions(big).contains(PosixFilePermission.OWNER_EXECUTE));
        show("copy", () -> Files.mismatch(big, Files.copy(big, Path.of("copy"), StandardCopyOption.COPY_ATTRIBUTES)));
        show("store", () -> Files.getFileStore(here).getTotalSpace() == here.toFile().getTotalSpace() && !Files.getFileStore(here).type().isEmpty());
        show("no such user", () -> here.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("no such user"));
        show("owner", () -> Files.getOwner(Path.of("/")).getName());

        try (FileChannel channel = FileChannel.open(Path.of("small"), StandardOpenOption.READ, StandardOpenOption.WRITE); FileLock lock = channel.lock()) {
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 1, 9000);
            mapped.put(0, (byte) 7);
            mapped.force().load();
            show("mapped", () -> mapped.isLoaded() + " " + Files.readAllBytes(Path.of("small"))[1] + " " + channel.size());
        }
        Pipe pipe = Pipe.open();
        Future<byte[]> drained = ForkJoinPool.commonPool().submit(() -> Channels.newInputStream(pipe.source()).readAllBytes());
        try (FileChannel source = FileChannel.open(big); Pipe.SinkChannel sink = pipe.sink()) {
            for (long sent = 0; sent < 1_000_000; ) sent += source.transferTo(sent, 1_000_000 - sent, sink);
            show("gather", () -> sink.write(new ByteBuffer[] {ByteBuffer.wrap(data, 1_000_000, 500_000), ByteBuffer.wrap(data, 1_500_000, 1_500_000)}));
        }
        show("piped", () -> Arrays.equals(data, drained.get()));

        try (WatchService watcher = FileSystems.getDefault().newWatchService()) {
            folder.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            show("quiet", () -> watcher.poll(10, TimeUnit.MILLISECONDS));
            Files.createFile(folder.resolve("fresh"));
            show("watched", () -> watcher.take().pollEvents().get(0).context());
        }

        Deflater deflater = new Deflater();
        deflater.setInput(data);
        deflater.finish();
        ByteBuffer packed = ByteBuffer.allocateDirect(2 * data.length);
        deflater.deflate(packed);
        Inflater inflater = new Inflater();
        inflater.setInput(packed.flip());
        Arrays.fill(back, (byte) 0);
        show("in one call", () -> deflater.finished() + " " + inflater.inflate(back) + " " + inflater.finished() + " " + inflater.getAdler() + " " + Arrays.hashCode(back));
    }
}
