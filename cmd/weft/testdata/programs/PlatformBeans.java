import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.*;

/** Starts the platform's bean server, and reads every attribute of the beans that each VM has. */
public class PlatformBeans {
    public static void main(String[] args) throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (String type : List.of("ClassLoading", "Memory", "OperatingSystem", "Runtime", "Threading")) {
            ObjectName name = new ObjectName("java.lang:type=" + type);
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                } catch (RuntimeErrorException e) {
                    System.out.println(attribute.getName() + ": " + e.getCause());
                }
            }
            System.out.println(type);
        }
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        System.out.println(server.getMBeanInfo(commands).getOperations().length > 0);
    }
}
