/** The fields of every generated object. Generated classes extend it. */
public class Cell {
    public boolean z;
    public byte b;
    public char c;
    public short s;
    public int i, i2;
    public long j;
    public float f;
    public double d;
    public volatile byte vb;
    public volatile int vi;
    public volatile long vj;
    public volatile double vd;
    public Cell cell;
    public Object any;
    public volatile Object vany;
    public int[] ints;
}
