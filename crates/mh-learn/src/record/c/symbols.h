/* Finds MPI at run time. Nothing is linked to it, so a shell that inherits the recorder loads no
 * MPI, and a program may load its own with dlopen. */

static void *mpi_library;

/* RTLD_NEXT would miss a library that was opened with RTLD_LOCAL. */
static void find_mpi_library(void) {
    struct link_map *object = NULL;
    dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &object);
    for (; object && !mpi_library; object = object->l_next) {
        void *handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle) continue;
        /* The recorder has no function of this name. */
        void *function = dlsym(handle, "PMPI_Comm_rank");
        Dl_info owner;
        if (function && dladdr(function, &owner))
            mpi_library = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        dlclose(handle);
    }
}

static void *symbol_of_mpi(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_mpi_library);
    return mpi_library ? dlsym(mpi_library, name) : NULL;
}

static void *find_function(const char *name) {
    void *function = symbol_of_mpi(name);
    /* A serial stand-in for MPI has no names with a P. */
    if (!function) function = dlsym(RTLD_NEXT, name + 1);
    if (!function) give_up(name, "no shared library of the program has this function");
    return function;
}

#define FOUND_ONCE(find, name)                                      \
    ({                                                              \
        static void *known;                                         \
        void *found = __atomic_load_n(&known, __ATOMIC_RELAXED);    \
        if (!found) {                                               \
            found = find(name);                                     \
            __atomic_store_n(&known, found, __ATOMIC_RELAXED);      \
        }                                                           \
        found;                                                      \
    })

/* MPI's own function. */
#define REAL(name) ((__typeof__(&PMPI_##name))FOUND_ONCE(find_function, "PMPI_" #name))

#ifdef OPEN_MPI
#define IS_FOR_OPEN_MPI true

/* Open MPI's constants are addresses of variables, which the executable may have copied. */
static void *find_variable(const char *name) {
    void *variable = dlsym(RTLD_DEFAULT, name);
    return variable ? variable : symbol_of_mpi(name);
}

#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)FOUND_ONCE(find_variable, #global))
#else
#define IS_FOR_OPEN_MPI false
#endif

/* Whether the program has a real MPI. The handles of the wrong one would crash it. */
static bool check_mpi_library(void) {
    bool is_open_mpi = symbol_of_mpi("ompi_mpi_comm_world");
    if (mpi_library && is_open_mpi != IS_FOR_OPEN_MPI)
        give_up("it was compiled for another MPI", "use the mpicc that built the program");
    return mpi_library;
}
