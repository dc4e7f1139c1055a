/* Calls that may communicate or wait, and that no model has. They are only timed. */

/* All of their arguments are integers or pointers, and there are at most 13. So one signature
 * passes on any of them, in the calling conventions of 64-bit Linux. */
#define WORDS                                                                                   \
    intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g,         \
    intptr_t h, intptr_t i, intptr_t j, intptr_t k, intptr_t l, intptr_t m

#define TIME(name)                                                                              \
    int timed_##name(WORDS) __asm__("PMPI_" #name);                                             \
    int timed_##name(WORDS) {                                                                   \
        struct call call;                                                                       \
        bool is_noted = ENTER(&call, name);                                                     \
        int (*real)(WORDS) = (int (*)(WORDS))FOUND_ONCE(find_function, "PMPI_" #name);          \
        int result = real(a, b, c, d, e, f, g, h, i, j, k, l, m);                               \
        if (is_noted) {                                                                         \
            note_unmodelled(&call);                                                             \
            leave(&call);                                                                       \
        }                                                                                       \
        return result;                                                                          \
    }                                                                                           \
    int also_timed_##name(WORDS) __asm__("MPI_" #name) __attribute__((alias("PMPI_" #name)));

#if MPI_VERSION >= 4
#define TIME_SIZED(name) TIME(name) TIME(name##_c)
#else
#define TIME_SIZED(name) TIME(name)
#endif

/* One-sided communication. */
TIME_SIZED(Put) TIME_SIZED(Get) TIME_SIZED(Accumulate) TIME_SIZED(Get_accumulate) TIME_SIZED(Rput)
TIME_SIZED(Rget) TIME_SIZED(Raccumulate) TIME_SIZED(Rget_accumulate) TIME_SIZED(Win_create)
TIME_SIZED(Win_allocate) TIME_SIZED(Win_allocate_shared)
TIME(Fetch_and_op) TIME(Compare_and_swap) TIME(Win_create_dynamic) TIME(Win_free) TIME(Win_fence)
TIME(Win_start) TIME(Win_complete) TIME(Win_post) TIME(Win_wait) TIME(Win_lock) TIME(Win_lock_all)
TIME(Win_unlock) TIME(Win_unlock_all) TIME(Win_flush) TIME(Win_flush_all) TIME(Win_flush_local)
TIME(Win_flush_local_all) TIME(Win_sync) TIME(Win_set_info)

/* Files. */
TIME(File_open) TIME(File_close) TIME(File_delete) TIME(File_sync) TIME(File_preallocate)
TIME(File_set_size) TIME(File_get_size) TIME(File_set_view) TIME(File_set_info)
TIME(File_set_atomicity) TIME(File_seek) TIME(File_seek_shared) TIME(File_get_position_shared)

#define TIME_ACCESS(verb)                                                                       \
    TIME_SIZED(File_##verb) TIME_SIZED(File_##verb##_at) TIME_SIZED(File_##verb##_all)          \
    TIME_SIZED(File_##verb##_at_all) TIME_SIZED(File_##verb##_shared)
#define TIME_SPLIT(name) TIME_SIZED(File_##name##_begin) TIME(File_##name##_end)

TIME_ACCESS(read) TIME_ACCESS(write) TIME_ACCESS(iread) TIME_ACCESS(iwrite)
TIME_SIZED(File_read_ordered) TIME_SIZED(File_write_ordered)
TIME_SPLIT(read_all) TIME_SPLIT(read_at_all) TIME_SPLIT(read_ordered) TIME_SPLIT(write_all)
TIME_SPLIT(write_at_all) TIME_SPLIT(write_ordered)

/* Neighbourhood collectives. */
TIME_SIZED(Neighbor_allgather) TIME_SIZED(Neighbor_allgatherv) TIME_SIZED(Neighbor_alltoall)
TIME_SIZED(Neighbor_alltoallv) TIME_SIZED(Neighbor_alltoallw) TIME_SIZED(Ineighbor_allgather)
TIME_SIZED(Ineighbor_allgatherv) TIME_SIZED(Ineighbor_alltoall) TIME_SIZED(Ineighbor_alltoallv)
TIME_SIZED(Ineighbor_alltoallw)

/* Other groups of processes. */
TIME(Comm_spawn) TIME(Comm_spawn_multiple) TIME(Comm_accept) TIME(Comm_connect) TIME(Comm_join)
TIME(Intercomm_create) TIME(Open_port) TIME(Close_port) TIME(Publish_name) TIME(Unpublish_name)
TIME(Lookup_name)

/* It waits for the buffered sends. */
TIME_SIZED(Buffer_detach)

#if MPI_VERSION >= 4
TIME_SIZED(Isendrecv) TIME_SIZED(Isendrecv_replace) TIME_SIZED(Neighbor_allgather_init)
TIME_SIZED(Neighbor_allgatherv_init) TIME_SIZED(Neighbor_alltoall_init)
TIME_SIZED(Neighbor_alltoallv_init) TIME_SIZED(Neighbor_alltoallw_init)
TIME(Psend_init) TIME(Precv_init) TIME(Pready) TIME(Pready_list) TIME(Pready_range)
TIME(Comm_create_from_group) TIME(Intercomm_create_from_groups)
#endif
