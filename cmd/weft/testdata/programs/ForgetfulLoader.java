import java.io.InputStream;
import java.lang.reflect.Constructor;

/** Reflection's generated accessors find a class whose loader, like PowerMock's, does not admit to having it. */
public class ForgetfulLoader extends ClassLoader {
    public static class Made {}

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.endsWith("$Made")) throw new ClassNotFoundException(name);
        return super.loadClass(name, resolve);
    }

    public static void main(String[] args) throws Exception {
        try (InputStream in = getSystemResourceAsStream("ForgetfulLoader$Made.class")) {
            byte[] file = in.readAllBytes();
            Constructor<?> constructor = new ForgetfulLoader().defineClass(null, file, 0, file.length).getConstructor();
            for (int i = 0; i < 50; i++) constructor.newInstance();
            System.out.println("made");
        }
    }
}
