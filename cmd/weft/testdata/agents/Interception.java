package boot;

public class Interception {
    public static Object requireNonNull(Object value) {
        System.out.println("called from the library, with loader " + Interception.class.getClassLoader());
        return value;
    }
}
