#include <pthread.h>

struct mixed { int i; float f; double d; };
struct doubles { double x, y; };
struct large { long a, b, c; };

struct mixed twist(struct mixed m, signed char by) { return (struct mixed){m.i + by, m.f + by, m.d + by}; }
struct large rotate(struct large l) { return (struct large){l.b, l.c, l.a}; }
struct doubles through(struct doubles (*f)(struct large, float), struct large l) { return f(l, 0.5f); }

double spread(double (*f)(int, long, short, int, int, int, int, double, double, double, double, double, double, double, double, float)) {
    return f(-1, 1L << 40, -3, 4, 5, 6, 7, 1, 2, 3, 4, 5, 6, 7, 8, 9.5f);
}

void on_thread(void *(*f)(void *)) {
    pthread_t thread;
    pthread_create(&thread, 0, f, 0);
    pthread_join(thread, 0);
}
