// sun.misc.Unsafe and sun.misc.Signal.
// also: -XX:+VerifyHeap -XX:CollectEvery=500
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import sun.misc.Signal;
import sun.misc.Unsafe;

public class RawAccess {
    static long counter = -1;
    byte small = -3;
    char letter = '\uffff';
    double real;
    Object link;

    static class Lazy {
        static { System.out.println("initialised"); }
        int value = 5;
    }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe u = (Unsafe) instance.get(null);
        RawAccess o = new RawAccess();
        long small = offset(u, "small"), letter = offset(u, "letter"), real = offset(u, "real"), link = offset(u, "link");
        u.putDoubleVolatile(o, real, -0.5);
        System.out.println(u.getByte(o, small) + " " + u.getByteVolatile(o, small) + " " + (int) u.getChar(o, letter) + " " + o.real);
        System.out.println(u.compareAndSwapObject(o, link, null, "a") + " " + u.compareAndSwapObject(o, link, null, "b") + " " + u.getAndSetObject(o, link, "c") + o.link);

        Field field = RawAccess.class.getDeclaredField("counter");
        System.out.println(u.getAndAddLong(u.staticFieldBase(field), u.staticFieldOffset(field), 1L << 40) + " " + counter);
        int[] ints = {-1, 2, 3};
        System.out.println(u.compareAndSwapInt(ints, Unsafe.ARRAY_INT_BASE_OFFSET, -1, -2) + " " + u.getAndAddInt(ints, Unsafe.ARRAY_INT_BASE_OFFSET, -5) + " " + ints[0]);

        long block = u.allocateMemory(12);
        u.setMemory(block, 12, (byte) 0x81);
        u.putShort(block + 3, (short) -2);
        block = u.reallocateMemory(block, 1 << 20);
        u.copyMemory(null, block, ints, Unsafe.ARRAY_INT_BASE_OFFSET, 12);
        System.out.println(Arrays.toString(ints) + " " + u.getShort(block + 3) + " " + u.addressSize());
        u.freeMemory(block);
        try {
            u.allocateMemory(Long.MAX_VALUE - 8);
        } catch (OutOfMemoryError e) {
            System.out.println("no such memory");
        }

        System.out.println(u.shouldBeInitialized(Lazy.class));
        System.out.println(((Lazy) u.allocateInstance(Lazy.class)).value + " " + u.shouldBeInitialized(Lazy.class));
        for (Class<?> c : new Class<?>[] {Runnable.class, Number.class, int[].class, int.class, Class.class}) {
            try {
                u.allocateInstance(c);
            } catch (Exception e) {
                System.out.println(e);
            }
        }

        Semaphore handled = new Semaphore(0);
        Signal.handle(new Signal("USR1"), signal -> { System.out.println(signal + " " + signal.getNumber()); handled.release(); });
        Signal.raise(new Signal("USR1"));
        handled.acquire();
    }

    static long offset(Unsafe u, String name) throws Exception { return u.objectFieldOffset(RawAccess.class.getDeclaredField(name)); }
}
