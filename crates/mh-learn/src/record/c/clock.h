/* Measures a thread's CPU time between calls, in nanoseconds.
 *
 * The CPU clock costs a system call, and the wall clock far less. Over a short span the two
 * agree, since a thread that loses its core loses it for longer. */

#define SHORT_SPAN 10000

struct stopwatch {
    /* Both clocks at one moment, at most a short span before the start. */
    int64_t known_wall, known_cpu;
    /* By the wall clock. With all of these at 0, it has run since the thread began. */
    int64_t started;
};

/* What the stopwatch shows for no work at all, over a short span and a long one. */
static int64_t short_overhead, long_overhead;

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t wall_clock(void) { return read_clock(CLOCK_MONOTONIC); }

static void start_stopwatch(struct stopwatch *watch) {
    watch->started = wall_clock();
    if (watch->started - watch->known_wall < SHORT_SPAN) return;
    /* Reading the CPU clock is a likely moment to lose the core, so the other comes second. */
    watch->known_cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
    watch->started = watch->known_wall = wall_clock();
}

static int64_t read_stopwatch(const struct stopwatch *watch, int64_t now) {
    int64_t spent = now - watch->started - short_overhead;
    if (spent >= SHORT_SPAN) {
        int64_t cpu_at_start = watch->known_cpu + (watch->started - watch->known_wall);
        int64_t cpu = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_at_start - long_overhead;
        if (cpu < spent) spent = cpu;
    }
    return spent > 0 ? spent : 0;
}

static int64_t cost_of_reading(clockid_t clock) {
    int64_t least = INT64_MAX;
    for (int trial = 0; trial < 100; trial++) {
        int64_t first = read_clock(clock), cost = read_clock(clock) - first;
        if (cost < least) least = cost;
    }
    return least;
}

static void measure_overheads(void) {
    short_overhead = cost_of_reading(CLOCK_MONOTONIC);
    long_overhead = cost_of_reading(CLOCK_THREAD_CPUTIME_ID) + 2 * short_overhead;
}
