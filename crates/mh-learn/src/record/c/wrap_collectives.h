/* Collectives, with counts of the type COUNT. Only the arguments that MPI calls significant at
 * this rank are read. */

#ifndef FORMS
#if MPI_VERSION >= 4
#define PERSISTENT_FORM(name, parameters, arguments, kind, root, bytes)             \
    WRAP(name, (SPREAD parameters, MPI_Info info, MPI_Request *request),            \
         (SPREAD arguments, info, request), , NOTE_COLLECTIVE(comm, kind, root, bytes, PERSISTENT))
#else
#define PERSISTENT_FORM(...)
#endif

#define FORMS(blocking, immediate, persistent, parameters, arguments, kind, root, bytes)        \
    WRAP(blocking, parameters, arguments, , NOTE_COLLECTIVE(comm, kind, root, bytes, BLOCKING)) \
    WRAP(immediate, (SPREAD parameters, MPI_Request *request), (SPREAD arguments, request), ,   \
         NOTE_COLLECTIVE(comm, kind, root, bytes, IMMEDIATE))                                   \
    PERSISTENT_FORM(persistent, parameters, arguments, kind, root, bytes)

FORMS(Barrier, Ibarrier, Barrier_init, (MPI_Comm comm), (comm), BARRIER, 0, 0)
#endif

#define SIZED_FORMS(blocking, immediate, ...) \
    FORMS(SIZED(blocking), SIZED(immediate), SIZED(blocking##_init), __VA_ARGS__)

/* `type` may depend on `member`. */
#define MEAN(counts, type)                                                                      \
    ({                                                                                          \
        uint64_t sum = 0, size = size_of(comm);                                                 \
        for (uint64_t member = 0; member < size; member++) sum += bytes_of(counts[member], type); \
        (sum + size / 2) / size;                                                                \
    })

#define OUT const void *out, COUNT out_count, MPI_Datatype out_type
#define IN void *in, COUNT in_count, MPI_Datatype in_type
#define OUT_VECTOR const void *out, const COUNT out_counts[], const OFFSET out_offsets[]
#define IN_VECTOR void *in, const COUNT in_counts[], const OFFSET in_offsets[]
#define OUT_BYTES bytes_of(out_count, out_type)
#define IN_BYTES bytes_of(in_count, in_type)
#define IS_ROOT (rank_in(comm) == root)

SIZED_FORMS(Bcast, Ibcast, (IN, int root, MPI_Comm comm), (in, in_count, in_type, root, comm),
            BROADCAST, root, IN_BYTES)
SIZED_FORMS(Reduce, Ireduce, (const void *out, IN, MPI_Op op, int root, MPI_Comm comm),
            (out, in, in_count, in_type, op, root, comm), REDUCE, root, IN_BYTES)

#define REDUCTION(blocking, immediate, kind)                                            \
    SIZED_FORMS(blocking, immediate, (const void *out, IN, MPI_Op op, MPI_Comm comm),   \
                (out, in, in_count, in_type, op, comm), kind, 0, IN_BYTES)

REDUCTION(Allreduce, Iallreduce, ALL_REDUCE)
REDUCTION(Scan, Iscan, SCAN)
REDUCTION(Exscan, Iexscan, SCAN)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER)
SIZED_FORMS(Reduce_scatter, Ireduce_scatter,
            (const void *out, void *in, const COUNT counts[], MPI_Datatype type, MPI_Op op,
             MPI_Comm comm),
            (out, in, counts, type, op, comm), REDUCE_SCATTER, 0, MEAN(counts, type))

/* Of two sides with equal blocks, these read the one that cannot be MPI_IN_PLACE. */
SIZED_FORMS(Gather, Igather, (OUT, IN, int root, MPI_Comm comm),
            (out, out_count, out_type, in, in_count, in_type, root, comm), GATHER, root,
            IS_ROOT ? IN_BYTES : OUT_BYTES)
SIZED_FORMS(Scatter, Iscatter, (OUT, IN, int root, MPI_Comm comm),
            (out, out_count, out_type, in, in_count, in_type, root, comm), SCATTER, root,
            IS_ROOT ? OUT_BYTES : IN_BYTES)
SIZED_FORMS(Allgather, Iallgather, (OUT, IN, MPI_Comm comm),
            (out, out_count, out_type, in, in_count, in_type, comm), ALL_GATHER, 0, IN_BYTES)
SIZED_FORMS(Alltoall, Ialltoall, (OUT, IN, MPI_Comm comm),
            (out, out_count, out_type, in, in_count, in_type, comm), ALL_TO_ALL, 0, IN_BYTES)

SIZED_FORMS(Gatherv, Igatherv, (OUT, IN_VECTOR, MPI_Datatype in_type, int root, MPI_Comm comm),
            (out, out_count, out_type, in, in_counts, in_offsets, in_type, root, comm), GATHER,
            root, IS_ROOT ? MEAN(in_counts, in_type) : OUT_BYTES)
SIZED_FORMS(Scatterv, Iscatterv, (OUT_VECTOR, MPI_Datatype out_type, IN, int root, MPI_Comm comm),
            (out, out_counts, out_offsets, out_type, in, in_count, in_type, root, comm), SCATTER,
            root, IS_ROOT ? MEAN(out_counts, out_type) : IN_BYTES)
SIZED_FORMS(Allgatherv, Iallgatherv, (OUT, IN_VECTOR, MPI_Datatype in_type, MPI_Comm comm),
            (out, out_count, out_type, in, in_counts, in_offsets, in_type, comm),
            ALL_TO_ALL_AT_ONCE, 0, MEAN(in_counts, in_type))
SIZED_FORMS(Alltoallv, Ialltoallv,
            (OUT_VECTOR, MPI_Datatype out_type, IN_VECTOR, MPI_Datatype in_type, MPI_Comm comm),
            (out, out_counts, out_offsets, out_type, in, in_counts, in_offsets, in_type, comm),
            ALL_TO_ALL_AT_ONCE, 0,
            out == MPI_IN_PLACE ? MEAN(in_counts, in_type) : MEAN(out_counts, out_type))
SIZED_FORMS(Alltoallw, Ialltoallw,
            (OUT_VECTOR, const MPI_Datatype out_types[], IN_VECTOR, const MPI_Datatype in_types[],
             MPI_Comm comm),
            (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm),
            ALL_TO_ALL_AT_ONCE, 0,
            out == MPI_IN_PLACE ? MEAN(in_counts, in_types[member])
                                : MEAN(out_counts, out_types[member]))
