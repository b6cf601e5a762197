/** Races under every schedule, and at once. */
public class Unordered extends Thread {
    int written;

    @Override public void run() { written = 1; }

    public static void main(String[] args) throws Exception {
        Unordered other = new Unordered();
        other.start();
        other.written = 2;
        other.join();
    }
}
