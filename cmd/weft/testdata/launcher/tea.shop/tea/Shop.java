package tea;

public class Shop {
    public static void main(String[] args) {
        System.out.println(Shop.class.getModule().getName() + " " + args[0]);
    }
}
