/* The start and the end of a recording. */

/* The process and the thread that ended it. A forked child has a copy of all this. */
static pid_t finisher;
static pthread_t finishing_thread;

static void begin_recording(struct call *call) {
    const char *folder = getenv(FOLDER_VARIABLE);
    MPI_Comm parent;
    REAL(Comm_get_parent)(&parent);
    /* Spawned processes have a world of their own. */
    if (!folder || parent != MPI_COMM_NULL) return;
    if (!create_file(folder, rank_in(MPI_COMM_WORLD), size_of(MPI_COMM_WORLD))) return;
    number_of(call, MPI_COMM_WORLD);
    measure_overheads();
    last_call_began = wall_clock();
    is_recording = true;
}

#define WRAP_INIT(name, parameters, arguments)                                      \
    int PMPI_##name parameters {                                                    \
        if (thread.is_in_mpi || !check_mpi_library()) return REAL(name) arguments;  \
        struct call call;                                                           \
        stop_computing(&call, "MPI_" #name, NULL);                                  \
        int result = REAL(name) arguments;                                          \
        if (result == MPI_SUCCESS) begin_recording(&call);                          \
        leave(&call);                                                               \
        return result;                                                              \
    }                                                                               \
    int MPI_##name parameters __attribute__((alias("PMPI_" #name)));

WRAP_INIT(Init, (int *count, char ***words), (count, words))
WRAP_INIT(Init_thread, (int *count, char ***words, int required, int *provided),
          (count, words, required, provided))

static void end_recording(struct call *call) {
    announce(call);
    PUT(END);
    finish_file();
    is_recording = false;
    finisher = getpid();
    finishing_thread = pthread_self();
}

/* The file is whole before MPI's own function, which may hang. */
WRAP(Finalize, (void), (), end_recording(call), )

__attribute__((destructor)) static void note_work_after_end(void) {
    if (finisher != getpid() || !pthread_equal(finishing_thread, pthread_self())) return;
    if (thread.is_in_mpi) return;
    file.computed_after_end = read_stopwatch(&thread.watch, wall_clock());
    write_header();
}
