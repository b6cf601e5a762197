/** An exception that is cheap enough to throw in a loop. */
public class Failure extends RuntimeException {
    public Failure() {
        super(null, null, false, false);
    }
}
