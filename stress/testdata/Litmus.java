/** Store buffering, with no lambda and no reflection: the cheapest run that has two threads. */
public class Litmus {
    static int x, y, a, b;

    public static void main(String[] args) throws InterruptedException {
        Thread first = new Thread() { public void run() { x = 1; a = y; } };
        Thread second = new Thread() { public void run() { y = 1; b = x; } };
        first.start();
        second.start();
        first.join();
        second.join();
        System.out.println(new StringBuilder().append(a).append(' ').append(b));
    }
}
