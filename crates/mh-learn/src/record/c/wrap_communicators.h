/* Making and freeing communicators. */

static void note_child(struct call *call, MPI_Comm parent, MPI_Comm made) {
    if (made != MPI_COMM_NULL) describe(call, made, made, number_of(call, parent));
}

/* The members agree on a free context. For a split, they learn each other's colour and key. */
#define NOTE_AGREEMENT(comm, completion) NOTE_COLLECTIVE(comm, ALL_REDUCE, 0, 4, completion)
#define NOTE_SPLIT(comm) NOTE_COLLECTIVE(comm, ALL_GATHER, 0, 8, BLOCKING)

#define MAKER(name, parameters, arguments, cost)                                            \
    WRAP(name, (MPI_Comm comm, SPREAD parameters, MPI_Comm *made),                          \
         (comm, SPREAD arguments, made), , note_child(call, comm, *made); cost)

WRAP(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made), ,
     note_child(call, comm, *made); NOTE_AGREEMENT(comm, BLOCKING))
MAKER(Comm_dup_with_info, (MPI_Info info), (info), NOTE_AGREEMENT(comm, BLOCKING))
MAKER(Comm_create, (MPI_Group group), (group), NOTE_AGREEMENT(comm, BLOCKING))
MAKER(Comm_create_group, (MPI_Group group, int tag), (group, tag),
      if (*made != MPI_COMM_NULL) NOTE_AGREEMENT(*made, BLOCKING))
MAKER(Comm_split, (int colour, int key), (colour, key), NOTE_SPLIT(comm))
MAKER(Comm_split_type, (int type, int key, MPI_Info info), (type, key, info), NOTE_SPLIT(comm))
MAKER(Cart_create, (int dimensions, const int extents[], const int periodic[], int reorder),
      (dimensions, extents, periodic, reorder),
      NOTE_AGREEMENT(comm, BLOCKING); PUT(GRID, dimensions))
MAKER(Cart_sub, (const int kept[]), (kept), NOTE_SPLIT(comm))
MAKER(Graph_create, (int nodes, const int index[], const int edges[], int reorder),
      (nodes, index, edges, reorder), NOTE_AGREEMENT(comm, BLOCKING))
MAKER(Dist_graph_create,
      (int count, const int sources[], const int degrees[], const int targets[],
       const int weights[], MPI_Info info, int reorder),
      (count, sources, degrees, targets, weights, info, reorder), NOTE_AGREEMENT(comm, BLOCKING))
MAKER(Dist_graph_create_adjacent,
      (int in, const int sources[], const int in_weights[], int out, const int targets[],
       const int out_weights[], MPI_Info info, int reorder),
      (in, sources, in_weights, out, targets, out_weights, info, reorder),
      NOTE_AGREEMENT(comm, BLOCKING))
MAKER(Intercomm_merge, (int is_high), (is_high), NOTE_AGREEMENT(*made, BLOCKING))

/* The copy cannot be asked for its members yet. */
static void note_coming_copy(struct call *call, MPI_Comm comm, MPI_Comm made,
                             const MPI_Request *request) {
    describe(call, made, comm, number_of(call, comm));
    NOTE_AGREEMENT(comm, IMMEDIATE);
}

WRAP(Comm_idup, (MPI_Comm comm, MPI_Comm *made, MPI_Request *request), (comm, made, request), ,
     note_coming_copy(call, comm, *made, request))
#if MPI_VERSION >= 4
WRAP(Comm_idup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request),
     (comm, info, made, request), , note_coming_copy(call, comm, *made, request))
#endif

WRAP(Comm_free, (MPI_Comm *comm), (comm), forget_communicator(call, comm), )
WRAP(Comm_disconnect, (MPI_Comm *comm), (comm), forget_communicator(call, comm),
     note_unmodelled(call))
