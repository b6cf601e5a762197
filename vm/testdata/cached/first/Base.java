class Base {
    static int constant() {
        return 1;
    }

    int size() {
        return 10;
    }

    static boolean usesInternals() {
        return jdk.internal.misc.VM.isBooted();
    }
}

class Helper {
    static int field = 3;
}

class Relative extends Helper {}
