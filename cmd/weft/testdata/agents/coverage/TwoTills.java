package shop;

import static org.mockito.Mockito.*;

import java.util.Arrays;

/** Loses a sale under some schedules. */
public class TwoTills {
    public static void main(String[] args) throws Exception {
        Till.Printer printer = mock(Till.Printer.class);
        when(printer.print("total 5")).thenReturn(true);
        Till till = new Till(item -> 5);
        Thread other = new Thread(() -> till.sell(Arrays.asList("tea")));
        other.start();
        int total = till.sell(Arrays.asList("tea"));
        other.join();
        System.out.println(till.receipt(printer, total) + " " + till.sales);
    }
}
