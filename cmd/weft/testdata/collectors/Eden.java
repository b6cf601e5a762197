/** Fills a fixed eden with three arrays that do not fit a survivor space, and then asks for a fourth. */
public class Eden {
    public static void main(String[] args) {
        byte[][] arrays = {new byte[2 << 20], new byte[2 << 20], new byte[2 << 20], new byte[4 << 20]};
    }
}
