import static java.lang.management.ManagementFactory.getPlatformMXBean;

import com.sun.management.OperatingSystemMXBean;
import com.sun.tools.attach.VirtualMachine;
import java.lang.management.*;
import javax.management.*;
import javax.management.remote.*;

/** Does to a process what JConsole does. The arguments are its id and, if its agent is running, the address. */
public class Console {
    public static void main(String[] args) throws Exception {
        String address = args.length > 1 ? args[1] : VirtualMachine.attach(args[0]).startLocalManagementAgent();
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            for (ObjectName name : server.queryNames(null, null)) {
                for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) read(server, name, attribute.getName());
            }
            RuntimeMXBean runtime = getPlatformMXBean(server, RuntimeMXBean.class);
            System.out.println(runtime.getVmName() + " " + (runtime.getPid() == Long.parseLong(args[0])));
            System.out.println("busy " + (getPlatformMXBean(server, OperatingSystemMXBean.class).getProcessCpuTime() > 0));
            ThreadMXBean threads = getPlatformMXBean(server, ThreadMXBean.class);
            for (ThreadInfo info : threads.dumpAllThreads(true, true)) {
                if (info.getThreadName().equals("main")) System.out.println(info.getStackTrace()[info.getStackTrace().length - 1].getClassName());
            }
            ClassLoadingMXBean classes = getPlatformMXBean(server, ClassLoadingMXBean.class);
            classes.setVerbose(true);
            System.out.println("verbose " + classes.isVerbose());
        }
    }

    static void read(MBeanServerConnection server, ObjectName name, String attribute) {
        try {
            server.getAttribute(name, attribute);
        } catch (Exception e) {
            if (!(e.getCause() instanceof UnsupportedOperationException)) System.out.println(name + " " + attribute + ": " + e);
        }
    }
}
