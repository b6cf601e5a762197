/** Holds a value of every type, and fills the heap so that it is dumped. */
public class Sample {
    static class Base { short s = -2; char c = 'é'; }

    static class Derived extends Base {
        boolean z = true;
        byte b = -1;
        int i = 0x01020304;
        long j = 0x0102030405060708L;
        float f = 1;
        double d = 1;
        Object large = largeArray;
    }

    static long[] largeArray = new long[300_000];
    static Object[] manyReferences = new Object[200_000];

    public static void main(String[] args) {
        Derived onlyOnTheStack = new Derived();
        largeArray[largeArray.length - 1] = 77;
        manyReferences[manyReferences.length - 1] = (Runnable) () -> {};
        try {
            manyReferences[0] = new byte[1 << 30];
        } catch (OutOfMemoryError expected) {
            System.exit(onlyOnTheStack.z ? 0 : 1);
        }
    }
}
