import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Tellers move money between accounts. Locking the lower-numbered account first rules out deadlock. */
public class Bank {
    static final class Account {
        final int number;
        long balance = 1_000;

        Account(int number) { this.number = number; }
    }

    static void transfer(Account from, Account to, long amount) {
        Account first = from.number < to.number ? from : to;
        Account second = first == from ? to : from;
        synchronized (first) {
            synchronized (second) {
                if (from.balance >= amount) {
                    from.balance -= amount;
                    to.balance += amount;
                }
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        List<Account> accounts = new ArrayList<>();
        for (int i = 0; i < 10; i++) accounts.add(new Account(i));

        List<Thread> tellers = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Random random = new Random(i);
            Thread teller = new Thread(() -> {
                for (int n = 0; n < 100_000; n++) {
                    transfer(accounts.get(random.nextInt(10)), accounts.get(random.nextInt(10)), random.nextInt(100));
                }
            }, "teller-" + i);
            teller.start();
            tellers.add(teller);
        }
        for (Thread teller : tellers) teller.join();

        long total = accounts.stream().mapToLong(account -> account.balance).sum();
        System.out.println("After 800000 transfers the bank holds " + total);
    }
}
