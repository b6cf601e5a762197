import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class WildAddress {
    static Unsafe unsafe;

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        Thread thread = new Thread(args[0].equals("compiled") ? WildAddress::inCompiledCode : WildAddress::inNative, "doomed");
        thread.start();
        thread.join();
    }

    static void inCompiledCode() {
        long block = unsafe.allocateMemory(8);
        for (int i = 0; i < 100; i++) read(block);
        read(8);
    }

    static long read(long address) { return unsafe.getLong(address); }

    static void inNative() { unsafe.getLong(new Object(), 1L << 45); }
}
