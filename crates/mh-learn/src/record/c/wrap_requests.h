/* Starts, waits, tests and probes. */

WRAP(Start, (MPI_Request *request), (request), , note_starts(call, 1, request))
WRAP(Startall, (int count, MPI_Request all[]), (count, all), , note_starts(call, count, all))
WRAP(Request_free, (MPI_Request *request), (request), note_free(call, request), )
WRAP(Cancel, (MPI_Request *request), (request), , hold_lock(call); has_cancelled = true)

#define KEEP_FOR_ONE(count, handles) KEEP_STATUS; keep_requests(call, count, handles, status, false)
#define KEEP_FOR_MANY \
    statuses = keep_requests(call, count, all, statuses, statuses == MPI_STATUSES_IGNORE)

WRAP(Wait, (MPI_Request *request, MPI_Status *status), (request, status),
     KEEP_FOR_ONE(1, request), note_completions(call, 1, NULL, status))
WRAP(Test, (MPI_Request *request, int *done, MPI_Status *status), (request, done, status),
     KEEP_FOR_ONE(1, request), if (*done) note_completions(call, 1, NULL, status))

WRAP(Waitany, (int count, MPI_Request all[], int *place, MPI_Status *status),
     (count, all, place, status), KEEP_FOR_ONE(count, all),
     note_completions(call, 1, place, status))
WRAP(Testany, (int count, MPI_Request all[], int *place, int *done, MPI_Status *status),
     (count, all, place, done, status), KEEP_FOR_ONE(count, all),
     if (*done) note_completions(call, 1, place, status))

WRAP(Waitall, (int count, MPI_Request all[], MPI_Status *statuses), (count, all, statuses),
     KEEP_FOR_MANY, note_completions(call, count, NULL, statuses))
WRAP(Testall, (int count, MPI_Request all[], int *done, MPI_Status *statuses),
     (count, all, done, statuses), KEEP_FOR_MANY,
     if (*done) note_completions(call, count, NULL, statuses))

#define WRAP_SOME(name)                                                                     \
    WRAP(name, (int count, MPI_Request all[], int *done, int places[], MPI_Status *statuses), \
         (count, all, done, places, statuses), KEEP_FOR_MANY,                               \
         note_completions(call, *done, places, statuses))

WRAP_SOME(Waitsome)
WRAP_SOME(Testsome)

/* These leave no record, but their time is not computing. */
WRAP(Request_get_status, (MPI_Request request, int *done, MPI_Status *status),
     (request, done, status), , )
WRAP(Probe, (int from, int tag, MPI_Comm comm, MPI_Status *status), (from, tag, comm, status), , )
WRAP(Iprobe, (int from, int tag, MPI_Comm comm, int *found, MPI_Status *status),
     (from, tag, comm, found, status), , )
WRAP(Win_test, (MPI_Win window, int *done), (window, done), , if (*done) note_unmodelled(call))
#if MPI_VERSION >= 4
WRAP(Parrived, (MPI_Request request, int partition, int *done), (request, partition, done), , )
#endif

/* A matching probe takes the message, as a receive with a request does. */
#define NOTE_MATCH \
    note_receive(call, comm, status->MPI_SOURCE, status->MPI_TAG, UNDER(MESSAGE_KEY(*message)))

WRAP(Mprobe, (int from, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status),
     (from, tag, comm, message, status), KEEP_STATUS, NOTE_MATCH)
WRAP(Improbe,
     (int from, int tag, MPI_Comm comm, int *found, MPI_Message *message, MPI_Status *status),
     (from, tag, comm, found, message, status), KEEP_STATUS, if (*found) NOTE_MATCH)
