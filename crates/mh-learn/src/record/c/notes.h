/* The records of messages and collectives. */

/* In the order of CollectiveKind. */
enum collective {
    BARRIER, BROADCAST, REDUCE, ALL_REDUCE, GATHER, SCATTER, ALL_GATHER, ALL_TO_ALL,
    ALL_TO_ALL_AT_ONCE, REDUCE_SCATTER, SCAN,
};

static uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0;
    /* With nothing to send, the type need not be valid. */
    if (count > 0) REAL(Type_size_x)(type, &size);
    return count * size;
}

static void note_send(struct call *call, MPI_Comm comm, int to, int tag, uint64_t bytes,
                      bool is_buffered, struct completion completion) {
    uint32_t number = announce_on(call, comm);
    if (number) PUT(SEND, number, post(completion), peer_code(to), tag_code(tag), bytes, is_buffered);
}

static void note_receive(struct call *call, MPI_Comm comm, int from, int tag,
                         struct completion completion) {
    uint32_t number = announce_on(call, comm);
    if (number) PUT(RECEIVE, number, post(completion), peer_code(from), tag_code(tag));
}

static void note_exchange(struct call *call, MPI_Comm comm, int to, int tag, uint64_t bytes,
                          const MPI_Status *status) {
    if (!announce_on(call, comm)) return;
    note_receive(call, comm, status->MPI_SOURCE, status->MPI_TAG, UNDER(RECEIVING_HALF));
    note_send(call, comm, to, tag, bytes, false, UNDER(SENDING_HALF));
    note_completion(call, RECEIVING_HALF, status);
    note_completion(call, SENDING_HALF, status);
}

/* `bytes` is not evaluated on an intercommunicator, where other arguments are the valid ones. */
#define NOTE_COLLECTIVE(comm, kind, root, bytes, completion)                        \
    do {                                                                            \
        uint32_t number = announce_on(call, comm);                                  \
        if (number) PUT(COLLECTIVE, number, post(completion), kind, root, bytes);   \
    } while (0)
