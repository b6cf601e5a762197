package shop;

import static org.junit.Assert.assertEquals;
import static org.mockito.Mockito.*;

import java.util.Arrays;
import org.junit.Test;

public class TillTest {
    private final Till.Prices prices = mock(Till.Prices.class);
    private final Till till = new Till(prices);

    @Test public void discount() {
        when(prices.of("tea")).thenReturn(60);
        assertEquals(110, till.sell(Arrays.asList("tea", "tea")));
        verify(prices, times(2)).of("tea");
    }

    /** Only the inline mock maker, which retransforms, can mock a final class. */
    @Test public void finalClass() {
        Till.Printer printer = mock(Till.Printer.class);
        when(printer.print("total 5")).thenReturn(true);
        assertEquals("printed", till.receipt(printer, 5));
    }
}
