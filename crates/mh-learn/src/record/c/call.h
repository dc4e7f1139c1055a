/* What every wrapper does before and after MPI's own function. */

/* Less than this after a call that left no record, such as a failed test, is taken for waiting. */
#define TIGHT_LOOP 1000

static bool is_recording;
/* Guards the file and the tables. It is never held while MPI waits. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t last_call_began;

static __thread __attribute__((tls_model("initial-exec"))) struct {
    /* MPI also calls itself, as in MPI-IO. */
    bool is_in_mpi;
    bool is_polling;
    struct stopwatch watch;
    /* Not yet recorded. */
    uint64_t computed;
} thread;

struct call {
    const char *name;
    void *caller;
    int64_t began;
    bool holds_lock, is_announced;
    /* Stands in for a status that the program ignores. */
    MPI_Status status;
    /* Freed at the end. */
    void *scratch;
};

static void stop_computing(struct call *call, const char *name, void *caller) {
    int64_t now = wall_clock(), spent = read_stopwatch(&thread.watch, now);
    if (!thread.is_polling || spent >= TIGHT_LOOP) thread.computed += spent;
    thread.is_in_mpi = true;
    *call = (struct call){.name = name, .caller = caller, .began = now};
}

/* Returns false if the call is just to be passed on. */
static bool enter(struct call *call, const char *name, void *caller) {
    if (thread.is_in_mpi || !is_recording) return false;
    stop_computing(call, name, caller);
    return true;
}

#define ENTER(call, name) enter(call, "MPI_" #name, __builtin_return_address(0))

static void hold_lock(struct call *call) {
    if (!call->holds_lock) pthread_mutex_lock(&lock);
    call->holds_lock = true;
}

static void release_lock(struct call *call) {
    if (call->holds_lock) pthread_mutex_unlock(&lock);
    call->holds_lock = false;
}

static void leave(struct call *call) {
    release_lock(call);
    free(call->scratch);
    thread.is_polling = !call->is_announced;
    thread.is_in_mpi = false;
    start_stopwatch(&thread.watch);
}

/* Comes before the records of what a call did. */
static void announce(struct call *call) {
    hold_lock(call);
    if (call->is_announced) return;
    /* With threads, calls return in another order than they began. The lowest bit is the sign. */
    int64_t later = call->began - last_call_began;
    PUT(CALL, site_number(call->caller), thread.computed, later < 0 ? -2 * later - 1 : 2 * later);
    last_call_began = call->began;
    thread.computed = 0;
    call->is_announced = true;
}

static void note_unmodelled(struct call *call) {
    static struct table names;
    int64_t took = wall_clock() - call->began;
    announce(call);
    struct entry *name = look_up(&names, KEY(call->name));
    if (!name->state) {
        name->state = true;
        PUT(NAME, name->number, strlen(call->name));
        for (const char *letter = call->name; *letter; letter++) put(*letter);
    }
    PUT(UNMODELLED, name->number, took);
}

#define SPREAD(...) __VA_ARGS__

/* Defines MPI_name and PMPI_name, since Fortran's bindings call either. `before` may change the
 * arguments, and `after` runs if the call succeeded. Both may use `call`. */
#define WRAP(name, parameters, arguments, before, after) \
    WRAP_EXPANDED(name, parameters, arguments, before, after)

#define WRAP_EXPANDED(name, parameters, arguments, before, after)   \
    int PMPI_##name parameters {                                    \
        struct call call[1];                                        \
        if (!ENTER(call, name)) return REAL(name) arguments;        \
        before;                                                     \
        release_lock(call);                                         \
        int result = REAL(name) arguments;                          \
        if (result == MPI_SUCCESS) { after; }                       \
        leave(call);                                                \
        return result;                                              \
    }                                                               \
    int MPI_##name parameters __attribute__((alias("PMPI_" #name)));

#define KEEP_STATUS if (status == MPI_STATUS_IGNORE) status = &call->status
