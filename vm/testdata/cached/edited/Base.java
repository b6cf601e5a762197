class Base {
    long first = 20, second = 30;

    static int constant() {
        return 2;
    }

    int size() {
        return (int) second;
    }
}

class Helper {}

class Relative {}
