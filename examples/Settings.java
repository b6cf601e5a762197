/** Double-checked locking without volatile. It passes every ordinary test; weft --stress shows why it is wrong. */
public class Settings {
    static Settings instance;
    int port = 8080;

    static Settings get() {
        if (instance == null) {
            synchronized (Settings.class) {
                if (instance == null) instance = new Settings();
            }
        }
        return instance;
    }

    static void connect() {
        assert get().port == 8080 : "the port is not set";
    }

    public static void main(String[] args) throws InterruptedException {
        Thread client = new Thread(Settings::connect, "client");
        client.start();
        connect();
        client.join();
        System.out.println("connected");
    }
}
