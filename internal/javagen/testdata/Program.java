/** What the class Main of a generated program implements. */
public abstract class Program {
    /** Returns a new instance of one of the program's classes: of Late if n is negative. */
    public abstract Cell make(int n);

    public abstract long run(int a, int b, long j, float f, double d);
}
