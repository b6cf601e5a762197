// Classes that are malformed or do not fit together are refused in HotSpot's words.
import java.io.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.Consumer;

public class LinkageMessages {
    static final String OBJECT = "java/lang/Object";
    static final int PUBLIC = 1, PRIVATE = 2, PROTECTED = 4, STATIC = 8, FINAL = 0x10, INTERFACE = 0x601, ABSTRACT = 0x400;
    static final int NULL = 0x01, ONE = 0x04, LDC = 0x13, LDC2 = 0x14, THIS = 0x2a, DUP = 0x59, RETURN = 0xb1, GETSTATIC = 0xb2, PUTSTATIC = 0xb3,
        GETFIELD = 0xb4, VIRTUAL = 0xb6, SPECIAL = 0xb7, CALL = 0xb8, BY_INTERFACE = 0xb9, NEW = 0xbb, CAST = 0xc0, INSTANCEOF = 0xc1;

    /** A class file being written. In code an Integer is one byte and a Short is two. */
    static class Type {
        final String name;
        final List<Number> pool = new ArrayList<>(), header = new ArrayList<>(), fields = new ArrayList<>(), methods = new ArrayList<>(), attributes = new ArrayList<>();
        short next = 1, fieldCount, methodCount, attributeCount, major = 55, minor;

        Type(int access, String name, String parent, String... interfaces) {
            this.name = name;
            Collections.addAll(header, (short) access, type(name), type(parent), (short) interfaces.length);
            for (String each : interfaces) header.add(type(each));
            if ((access & 0x200) == 0) method(PUBLIC, "<init>", "()V", THIS, SPECIAL, member(10, parent, "<init>", "()V"), RETURN);
        }
        short entry(Number... content) { Collections.addAll(pool, content); return next++; }
        short utf(String s) { Collections.addAll(pool, 1, (short) s.length()); s.chars().forEach(pool::add); return next++; }
        short type(String name) { return entry(7, utf(name)); }
        short pair(String name, String descriptor) { return entry(12, utf(name), utf(descriptor)); }
        short member(int tag, String owner, String name, String descriptor) { return entry(tag, type(owner), pair(name, descriptor)); }
        Type field(int access, String name, String descriptor) {
            Collections.addAll(fields, (short) access, utf(name), utf(descriptor), (short) 0);
            fieldCount++;
            return this;
        }
        Type method(int access, String name, String descriptor, Number... code) {
            Collections.addAll(methods, (short) access, utf(name), utf(descriptor), (short) Math.min(code.length, 1));
            if (code.length > 0) {
                short length = (short) flatten(List.of(code)).length;
                Collections.addAll(methods, utf("Code"), 0, 0, (short) (length + 12), (short) 4, (short) 4, 0, 0, length);
                Collections.addAll(methods, code);
                Collections.addAll(methods, 0, 0, 0, 0);
            }
            methodCount++;
            return this;
        }
        Type attribute(String name, Number... content) {
            Collections.addAll(attributes, utf(name), 0, 0, (short) flatten(List.of(content)).length);
            Collections.addAll(attributes, content);
            attributeCount++;
            return this;
        }
        Type says(int access, String method) {
            return method(access, method, "()V", GETSTATIC, member(9, "java/lang/System", "out", "Ljava/io/PrintStream;"),
                LDC, entry(8, utf(" ran " + name + "." + method)), VIRTUAL, member(10, "java/io/PrintStream", "println", "(Ljava/lang/String;)V"), RETURN);
        }
        Type main(Number... code) { return method(PUBLIC | STATIC, "f", "()V", code); }
        Type callsOn(String receiver, int op, String owner, String method) {
            List<Number> code = new ArrayList<>(List.of(NEW, type(receiver), DUP, SPECIAL, member(10, receiver, "<init>", "()V"), op));
            code.addAll(op == BY_INTERFACE ? List.of(member(11, owner, method, "()V"), 1, 0, RETURN) : List.of(member(10, owner, method, "()V"), RETURN));
            return main(code.toArray(Number[]::new));
        }
        Type with(Consumer<Type> change) { change.accept(this); return this; }
        byte[] bytes() {
            List<Number> all = new ArrayList<>(List.of(0xca, 0xfe, 0xba, 0xbe, minor, major, next));
            for (var part : List.of(pool, header, List.of(fieldCount), fields, List.of(methodCount), methods, List.of(attributeCount), attributes)) all.addAll(part);
            return flatten(all);
        }
        static byte[] flatten(List<Number> numbers) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            for (Number n : numbers) {
                if (n instanceof Short) out.write(n.intValue() >> 8);
                out.write(n.intValue());
            }
            return out.toByteArray();
        }
    }

    static class Space extends ClassLoader {
        final Map<String, Type> types = new HashMap<>();
        Space(ClassLoader parent, Type... all) { super("space", parent); for (Type t : all) types.put(t.name.replace('/', '.'), t); }
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!types.containsKey(name)) return super.loadClass(name, resolve);
            Class<?> known = findLoadedClass(name);
            return known != null ? known : define(name, types.get(name).bytes());
        }
        Class<?> define(String name, byte[] bytes) { return defineClass(name, bytes, 0, bytes.length); }
    }

    static Type type(String name) { return new Type(PUBLIC, name, OBJECT); }
    static Type extending(String name, String parent, String... interfaces) { return new Type(PUBLIC, name, parent, interfaces); }
    static Type face(String name, String... parents) { return new Type(INTERFACE, name, OBJECT, parents); }
    static void main(String label, Consumer<Type> body, Type... others) { run(label, new Space(null, others), type("M").with(body)); }
    static void run(String label, Type first, Type... others) { run(label, new Space(null, others), first); }

    static void run(String label, Space space, Type first) {
        space.types.put(first.name.replace('/', '.'), first);
        attempt(label, () -> {
            for (Method m : Class.forName(first.name.replace('/', '.'), true, space).getDeclaredMethods()) if (m.getName().equals("f")) {
                attempt(label + ", first call", () -> m.invoke(null));
                m.invoke(null);
            }
        });
    }

    interface Action { void run() throws Throwable; }

    static void attempt(String label, Action action) {
        try {
            action.run();
            System.out.println(label + ": ok");
        } catch (Throwable t) {
            if (t instanceof InvocationTargetException) t = t.getCause();
            System.out.println((label + ": " + t + (t.getCause() == null ? "" : " <- " + t.getCause())).replaceAll("@(0x)?[0-9a-f]+", "@id"));
        }
    }

    static void format() {
        byte[] good = type("A").bytes();
        attempt("truncated", () -> new Space(null).define("A", Arrays.copyOf(good, 30)));
        attempt("extra", () -> new Space(null).define("A", Arrays.copyOf(good, good.length + 1)));
        attempt("magic", () -> new Space(null).define(null, new byte[20]));
        attempt("wrong name", () -> new Space(null).define("p.B", good));
        attempt("prohibited", () -> new Space(null).define(null, type("java/lang/Evil").bytes()));
        attempt("twice", () -> { Space s = new Space(null); s.define("A", good); s.define("A", good); });
        run("ancient", type("A").with(t -> t.major = 44));
        run("minor", type("A").with(t -> { t.major = 60; t.minor = 3; }));
        run("preview", type("A").with(t -> { t.major = 61; t.minor = -1; }));
        run("tag", type("A").with(t -> t.entry(99)));
        run("dangling", type("A").with(t -> t.entry(7, (short) 900)));
        run("class name", type("A").with(t -> t.type("a.b")));
        run("field name", type("A").field(0, "a;b", "I"));
        run("field type", type("A").field(0, "a", "V"));
        run("field twice", type("A").field(0, "a", "I").field(0, "a", "I"));
        run("field flags", type("A").field(FINAL | 0x40, "a", "I"));
        run("method name", type("A").method(0, "<a>", "()V", RETURN));
        run("method type", type("A").method(0, "a", "(V)V", RETURN));
        run("method flags", type("A").method(ABSTRACT | FINAL, "a", "()V"));
        run("no code", type("A").method(0, "a", "()V"));
        run("few locals", type("A").method(0, "a", "(JJ)V", RETURN));
        run("class flags", new Type(ABSTRACT | FINAL, "A", OBJECT));
        run("interface twice", extending("A", OBJECT, "I", "I"), face("I"));
    }

    static void hierarchy() {
        run("missing super", extending("A", "p/Absent"));
        run("own super", extending("A", "A"));
        run("cycle", extending("A", "B"), extending("B", "C"), extending("C", "A"));
        run("interface as super", extending("A", "I"), face("I"));
        run("class as interface", extending("A", OBJECT, "B"), type("B"));
        run("final super", extending("A", "java/lang/String"));
        run("hidden super", extending("A", "p/B"), new Type(0, "p/B", OBJECT));
        run("hidden interface", extending("A", OBJECT, "p/I"), new Type(INTERFACE & ~PUBLIC, "p/I", OBJECT));
        run("unexported super", extending("A", "jdk/internal/misc/VM"));
        run("final method", extending("A", "B").says(PUBLIC, "m"), type("B").says(PUBLIC | FINAL, "m"));
        run("sealed", extending("A", "B"), type("B").with(t -> { t.major = 61; t.attribute("PermittedSubclasses", (short) 1, t.type("C")); }));
    }

    static void resolution() {
        Type b = type("p/B").field(PUBLIC, "plain", "I").field(PUBLIC | STATIC | FINAL, "fixed", "I").field(PRIVATE | STATIC, "secret", "I")
            .says(PUBLIC, "m").says(PUBLIC | STATIC, "s").says(PROTECTED | STATIC, "kin").says(STATIC, "local");
        main("missing class", t -> t.main(LDC, t.type("[[Lp/Absent;"), RETURN));
        main("null needs no class", t -> t.main(NULL, CAST, t.type("Absent"), INSTANCEOF, t.type("Absent"), RETURN));
        main("an object does", t -> t.main(LDC, t.type("M"), INSTANCEOF, t.type("Absent"), RETURN));
        main("hidden class", t -> t.main(LDC, t.type("p/H"), RETURN), new Type(0, "p/H", OBJECT));
        main("unexported class", t -> t.main(LDC, t.type("jdk/internal/misc/VM"), RETURN));
        main("missing field", t -> t.main(GETSTATIC, t.member(9, "p/B", "absent", "I"), RETURN), b);
        main("not static", t -> t.main(GETSTATIC, t.member(9, "p/B", "plain", "I"), RETURN), b);
        main("static", t -> t.main(NULL, GETFIELD, t.member(9, "p/B", "fixed", "I"), RETURN), b);
        main("private field", t -> t.main(GETSTATIC, t.member(9, "p/B", "secret", "I"), RETURN), b);
        main("final field", t -> t.main(ONE, PUTSTATIC, t.member(9, "p/B", "fixed", "I"), RETURN), b);
        main("own final field", t -> t.field(STATIC | FINAL, "x", "I").main(ONE, PUTSTATIC, t.member(9, "M", "x", "I"), RETURN));
        main("missing method", t -> t.main(NULL, CALL, t.member(10, "p/B", "s", "([Ljava/lang/String;)I"), RETURN), b);
        main("instance method", t -> t.main(CALL, t.member(10, "p/B", "m", "()V"), RETURN), b);
        main("static method", t -> t.callsOn("p/B", VIRTUAL, "p/B", "s"), b);
        main("protected method", t -> t.main(CALL, t.member(10, "p/B", "kin", "()V"), RETURN), b);
        main("package method", t -> t.main(CALL, t.member(10, "p/B", "local", "()V"), RETURN), b);
        main("class for interface", t -> t.callsOn("p/B", BY_INTERFACE, "p/B", "m"), b);
        main("interface for class", t -> t.main(NULL, VIRTUAL, t.member(10, "java/lang/Runnable", "run", "()V"), RETURN));
        main("static of interface", t -> t.main(CALL, t.member(10, "I", "s", "()V"), RETURN), face("I").says(PUBLIC | STATIC, "s"));
        main("inherited constructor", t -> t.main(NEW, t.type("E"), NULL, SPECIAL, t.member(10, "E", "<init>", "(Ljava/lang/String;)V"), RETURN), extending("E", "java/lang/Error"));

        Space parent = new Space(null, type("T"), type("Api").method(PUBLIC | STATIC, "take", "(LT;)V", RETURN));
        attempt("load", () -> Class.forName("T", false, parent));
        run("constraint", new Space(parent, type("T")), type("M").with(t -> t.main(LDC, t.type("T"), NULL, CALL, t.member(10, "Api", "take", "(LT;)V"), RETURN)));
        run("late constraint", new Space(parent, type("T")), type("M").with(t -> t.main(NULL, CALL, t.member(10, "Api", "take", "(LT;)V"), LDC, t.type("T"), RETURN)));
    }

    static void selection() {
        Type i = face("I").says(PUBLIC, "m"), j = face("J").says(PUBLIC, "m"), bare = face("K").method(PUBLIC | ABSTRACT, "m", "()V");
        main("conflict", t -> t.callsOn("A", VIRTUAL, "A", "m"), extending("A", OBJECT, "I", "J"), i, j);
        main("default beside abstract", t -> t.callsOn("A", BY_INTERFACE, "K", "m"), extending("A", OBJECT, "K", "I"), i, bare);
        main("unimplemented", t -> t.callsOn("A", BY_INTERFACE, "K", "m"), extending("A", OBJECT, "K"), bare);
        main("not public", t -> t.callsOn("A", BY_INTERFACE, "K", "m"), extending("A", OBJECT, "K").says(0, "m"), bare);
        main("private is skipped", t -> t.callsOn("A", BY_INTERFACE, "I", "m"), extending("A", OBJECT, "I").says(PRIVATE, "m"), i);
        main("no implementor", t -> t.callsOn("A", BY_INTERFACE, "I", "m"), type("A"), i);
        run("other package", type("p/M").callsOn("q/B", VIRTUAL, "p/A", "m"), type("p/A").says(0, "m"), extending("q/B", "p/A").says(PUBLIC, "m"));
        run("back in the package", type("p/M").callsOn("p/C", VIRTUAL, "p/A", "m"),
            type("p/A").says(0, "m"), extending("q/B", "p/A").says(0, "m"), extending("p/C", "q/B").says(0, "m"));
        run("widened", type("p/M").callsOn("q/C", VIRTUAL, "p/A", "m"),
            type("p/A").says(0, "m"), extending("p/B", "p/A").says(PUBLIC, "m"), extending("q/C", "p/B").says(PUBLIC, "m"));
        run("super skips nothing", extending("C", "B").callsOn("C", SPECIAL, "A", "m"), type("A").says(PUBLIC, "m"), extending("B", "A").says(PUBLIC, "m"));
        run("abstract super", extending("C", "A").callsOn("C", SPECIAL, "A", "m"), new Type(PUBLIC | ABSTRACT, "A", OBJECT).method(PUBLIC | ABSTRACT, "m", "()V"));
    }

    /** A bootstrap method for dynamic constants. */
    public static Object constant(java.lang.invoke.MethodHandles.Lookup lookup, String name, Class<?> type, Object... args) {
        System.out.println(" bootstrap " + name + " " + type + " " + Arrays.toString(args));
        if (name.equals("fails")) throw new IllegalStateException("no value");
        return type == long.class ? (Object) 5L : null;
    }

    static void dynamic(String name, String descriptor, boolean circular) {
        run("constant " + name, new Space(LinkageMessages.class.getClassLoader()), type("M").with(t -> {
            short constant = t.entry(17, (short) 0, t.pair(name, descriptor));
            short method = t.entry(15, 6, t.member(10, "LinkageMessages", "constant", "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;[Ljava/lang/Object;)Ljava/lang/Object;"));
            t.attribute("BootstrapMethods", (short) 1, method, (short) 1, circular ? constant : t.entry(3, 0, 0, 0, 7));
            t.main(descriptor.equals("J") ? LDC2 : LDC, constant, RETURN);
        }));
    }

    public static void main(String[] args) {
        format();
        hierarchy();
        resolution();
        selection();
        dynamic("wide", "J", false);
        dynamic("nothing", "Ljava/lang/String;", false);
        dynamic("fails", "I", false);
        dynamic("circular", "I", true);
    }
}
