import com.sun.jna.Callback;
import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import java.util.Arrays;

/** Calls the C library through JNA. */
public class Jna {
    public interface Comparison extends Callback { int invoke(Pointer a, Pointer b); }

    public interface Start extends Callback { Pointer invoke(Pointer argument); }

    public interface C extends Library {
        int sprintf(byte[] to, String format, Object... args);
        void qsort(int[] values, long count, long size, Comparison comparison);
        int close(int descriptor) throws LastErrorException;
        int chdir(String path);
        int pthread_create(LongByReference thread, Pointer attributes, Start start, Pointer argument);
        int pthread_join(long thread, Pointer result);
    }

    static native double atof(String text);

    public static void main(String[] args) throws Exception {
        C c = Native.load("c", C.class);
        byte[] text = new byte[40];
        c.sprintf(text, "%d %g %s", 1, 2.5, "three");
        int[] values = {3, -1, 2};
        c.qsort(values, values.length, 4, (a, b) -> Integer.compare(a.getInt(0), b.getInt(0)));
        System.out.println(Native.toString(text) + " " + Arrays.toString(values));
        try { c.close(-1); } catch (LastErrorException e) { System.out.println(e.getErrorCode()); }
        c.chdir("/no/such/folder");
        Thread.sleep(2);
        System.out.println(Native.getLastError());

        Thread main = Thread.currentThread();
        Start start = argument -> { System.out.println(Thread.currentThread() != main); return null; };
        LongByReference thread = new LongByReference();
        c.pthread_create(thread, null, start, null);
        c.pthread_join(thread.getValue(), null);
        java.lang.ref.Reference.reachabilityFence(start);

        Native.register("c");
        System.out.println(atof("0.125"));
    }
}
