/* Sends and receives, with counts of the type COUNT. */

#define SEND_PARAMETERS const void *data, COUNT count, MPI_Datatype type, int to, int tag, MPI_Comm comm
#define SEND_ARGUMENTS data, count, type, to, tag, comm
#define NOTE_SEND(is_buffered, completion) \
    note_send(call, comm, to, tag, bytes_of(count, type), is_buffered, completion)

#define SEND_MODE(blocking, immediate, persistent, is_buffered)                                   \
    WRAP(SIZED(blocking), (SEND_PARAMETERS), (SEND_ARGUMENTS), , NOTE_SEND(is_buffered, BLOCKING)) \
    WRAP(SIZED(immediate), (SEND_PARAMETERS, MPI_Request *request), (SEND_ARGUMENTS, request), ,  \
         NOTE_SEND(is_buffered, IMMEDIATE))                                                       \
    WRAP(SIZED(persistent), (SEND_PARAMETERS, MPI_Request *request), (SEND_ARGUMENTS, request), , \
         NOTE_SEND(is_buffered, PERSISTENT))

SEND_MODE(Send, Isend, Send_init, false)
SEND_MODE(Ssend, Issend, Ssend_init, false)
SEND_MODE(Rsend, Irsend, Rsend_init, false)
SEND_MODE(Bsend, Ibsend, Bsend_init, true)

#define RECEIVE_PARAMETERS void *data, COUNT count, MPI_Datatype type, int from, int tag, MPI_Comm comm
#define RECEIVE_ARGUMENTS data, count, type, from, tag, comm

WRAP(SIZED(Recv), (RECEIVE_PARAMETERS, MPI_Status *status), (RECEIVE_ARGUMENTS, status),
     KEEP_STATUS, note_receive(call, comm, status->MPI_SOURCE, status->MPI_TAG, BLOCKING))
WRAP(SIZED(Irecv), (RECEIVE_PARAMETERS, MPI_Request *request), (RECEIVE_ARGUMENTS, request), ,
     note_receive(call, comm, from, tag, IMMEDIATE))
WRAP(SIZED(Recv_init), (RECEIVE_PARAMETERS, MPI_Request *request), (RECEIVE_ARGUMENTS, request), ,
     note_receive(call, comm, from, tag, PERSISTENT))

#define KEEP_MESSAGE uint64_t key = message ? MESSAGE_KEY(*message) : 0

WRAP(SIZED(Mrecv),
     (void *data, COUNT count, MPI_Datatype type, MPI_Message *message, MPI_Status *status),
     (data, count, type, message, status), KEEP_STATUS; KEEP_MESSAGE,
     if (!note_completion(call, key, status)) note_unmodelled(call))
WRAP(SIZED(Imrecv),
     (void *data, COUNT count, MPI_Datatype type, MPI_Message *message, MPI_Request *request),
     (data, count, type, message, request), KEEP_MESSAGE, note_hand_over(call, key, request))

WRAP(SIZED(Sendrecv),
     (const void *data, COUNT count, MPI_Datatype type, int to, int tag, void *in, COUNT in_count,
      MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status),
     (data, count, type, to, tag, in, in_count, in_type, from, in_tag, comm, status), KEEP_STATUS,
     note_exchange(call, comm, to, tag, bytes_of(count, type), status))
WRAP(SIZED(Sendrecv_replace),
     (void *data, COUNT count, MPI_Datatype type, int to, int tag, int from, int in_tag,
      MPI_Comm comm, MPI_Status *status),
     (data, count, type, to, tag, from, in_tag, comm, status), KEEP_STATUS,
     note_exchange(call, comm, to, tag, bytes_of(count, type), status))
