/* Follows requests just far enough to tell a completion from a poll that found nothing new. */

enum { IS_PERSISTENT = 1 };

static struct table requests;
/* Only then is it worth asking each status. */
static bool has_cancelled;

/* When the program waits for an operation. */
struct completion {
    enum { AT_ONCE, LATER, AFTER_EACH_START } when;
    uint64_t key;
};

#define BLOCKING ((struct completion){AT_ONCE, 0})
#define UNDER(key) ((struct completion){LATER, key})
#define IMMEDIATE UNDER(KEY(*request))
#define PERSISTENT ((struct completion){AFTER_EACH_START, KEY(*request)})

/* Keys that no request has: of a matched message, and of the halves of MPI_Sendrecv. */
#define MESSAGE_KEY(message) (KEY(message) ^ UINT64_C(1) << 62)
enum { RECEIVING_HALF = 1, SENDING_HALF };

static uint64_t peer_code(int peer) {
    return peer == MPI_PROC_NULL ? 0 : peer == MPI_ANY_SOURCE ? 1 : (uint32_t)peer + UINT64_C(2);
}

static uint64_t tag_code(int tag) { return tag == MPI_ANY_TAG ? 0 : (uint32_t)tag + UINT64_C(1); }

/* Gives 0 if it blocks, or else twice the request's number, plus 1 if that is persistent. */
static uint64_t post(struct completion completion) {
    if (completion.when == AT_ONCE) return 0;
    struct entry *entry = look_up(&requests, completion.key);
    bool persists = completion.when == AFTER_EACH_START;
    entry->state = persists ? IS_PERSISTENT : 0;
    entry->pending += !persists;
    return 2 * (uint64_t)entry->number + persists;
}

static void note_starts(struct call *call, int count, const MPI_Request *started) {
    bool has_unknown = false;
    announce(call);
    for (int at = 0; at < count; at++) {
        struct entry *entry = look_up(&requests, KEY(started[at]));
        if (entry->state == IS_PERSISTENT) {
            entry->pending++;
            PUT(START, entry->number);
        } else {
            has_unknown = true;
        }
    }
    if (has_unknown) note_unmodelled(call);
}

/* Returns false if the request came from a call that is not modelled. */
static bool note_completion(struct call *call, uint64_t key, const MPI_Status *status) {
    if (key == KEY(MPI_REQUEST_NULL)) return true;
    hold_lock(call);
    struct entry *entry = look_up(&requests, key);
    if (!entry->pending) return entry->state == IS_PERSISTENT;
    entry->pending--;
    int is_cancelled = false;
    if (has_cancelled) REAL(Test_cancelled)(status, &is_cancelled);
    announce(call);
    PUT(COMPLETE, entry->number, peer_code(is_cancelled ? MPI_PROC_NULL : status->MPI_SOURCE),
        tag_code(status->MPI_TAG));
    return true;
}

/* Keeps the handles, which MPI overwrites. Returns where it is to put their statuses. */
static MPI_Status *keep_requests(struct call *call, int count, const MPI_Request *handles,
                                 MPI_Status *statuses, bool are_ignored) {
    size_t kept = count > 0 && handles ? count : 0;
    uint64_t *keys = call->scratch = zeroed(kept, sizeof *keys + are_ignored * sizeof *statuses);
    for (size_t at = 0; at < kept; at++) keys[at] = KEY(handles[at]);
    return !are_ignored ? statuses : kept ? (MPI_Status *)(keys + kept) : &call->status;
}

/* `places` picks among the kept handles, unless it is NULL. */
static void note_completions(struct call *call, int count, const int *places,
                             const MPI_Status *statuses) {
    const uint64_t *keys = call->scratch;
    bool knows_all = true;
    if (count == MPI_UNDEFINED) return;
    for (int at = 0; at < count; at++) {
        int place = places ? places[at] : at;
        if (place != MPI_UNDEFINED) knows_all &= note_completion(call, keys[place], &statuses[at]);
    }
    if (!knows_all) note_unmodelled(call);
}

/* The operation under `key` goes on under `request`. */
static void note_hand_over(struct call *call, uint64_t key, const MPI_Request *request) {
    hold_lock(call);
    struct entry *entry = look_up(&requests, key);
    if (!entry->pending) return;
    entry->pending--;
    uint32_t number = entry->number;
    PUT(HAND_OVER, number, post(IMMEDIATE) / 2);
}

/* It comes before MPI frees the handle, which another thread could then be given. */
static void note_free(struct call *call, const MPI_Request *request) {
    if (!request) return;
    hold_lock(call);
    struct entry *entry = look_up(&requests, KEY(*request));
    entry->state = 0;
    entry->pending -= entry->pending > 0;
    PUT(FREE, entry->number);
}
