/** Reads a field reflectively before anything has used a method handle, a lambda or string concatenation. */
public class FirstReflection {
    public static int answer = 42;

    public static void main(String[] args) throws Exception {
        System.out.println(FirstReflection.class.getField("answer").get(null));
    }
}
