package shop;

import java.util.List;

public class Till {
    public interface Prices { int of(String item); }

    public static final class Printer {
        public boolean print(String line) { throw new IllegalStateException("no paper"); }
    }

    private final Prices prices;
    int sales;

    public Till(Prices prices) { this.prices = prices; }

    public int sell(List<String> items) {
        int total = items.stream().mapToInt(prices::of).sum();
        sales++;
        if (total > 100 && items.size() > 1) return total - 10;
        return total;
    }

    public String receipt(Printer printer, int total) {
        switch (total) {
            case 0: return "nothing";
            default: return printer.print("total " + total) ? "printed" : "jammed";
        }
    }
}
