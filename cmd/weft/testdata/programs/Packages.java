// The packages of the boot loader can all be listed, even after it has been given generated classes.
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;

public class Packages {
    public static void main(String[] args) {
        Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        List<Package> all = Arrays.asList(Package.getPackages());
        System.out.println(all.contains(null) + " " + all.contains(String.class.getPackage()));
    }
}
