/* Describes each communicator once, by its members. */

enum { WITHIN_WORLD = 1, FOREIGN };

/* MPI_COMM_WORLD is the first. */
static struct table communicators;

static int size_of(MPI_Comm comm) {
    int size;
    REAL(Comm_size)(comm, &size);
    return size;
}

static int rank_in(MPI_Comm comm) {
    int rank;
    REAL(Comm_rank)(comm, &rank);
    return rank;
}

/* The members' ranks in the world, to be freed. NULL unless they are one group within it. */
static int *members_of(MPI_Comm comm) {
    int is_inter;
    REAL(Comm_test_inter)(comm, &is_inter);
    if (is_inter) return NULL;
    int size = size_of(comm), *members = zeroed(2 * (size_t)size, sizeof(int));
    int *places = members + size;
    for (int place = 0; place < size; place++) places[place] = place;
    MPI_Group group, world;
    REAL(Comm_group)(comm, &group);
    REAL(Comm_group)(MPI_COMM_WORLD, &world);
    REAL(Group_translate_ranks)(group, size, places, world, members);
    REAL(Group_free)(&group);
    REAL(Group_free)(&world);
    for (int place = 0; place < size; place++) {
        if (members[place] != MPI_UNDEFINED) continue;
        free(members);
        return NULL;
    }
    return members;
}

/* `comm` has the members of `like`. `parent` is the number of what it was made from, or 0. */
static void describe(struct call *call, MPI_Comm comm, MPI_Comm like, uint32_t parent) {
    hold_lock(call);
    struct entry *entry = look_up(&communicators, KEY(comm));
    int *members = members_of(like);
    entry->state = members ? WITHIN_WORLD : FOREIGN;
    if (!members) return;
    int size = size_of(like);
    PUT(COMMUNICATOR, entry->number, parent, size);
    for (int place = 0; place < size; place++) put(members[place]);
    free(members);
}

/* It is 0 for one that no model has. */
static uint32_t number_of(struct call *call, MPI_Comm comm) {
    hold_lock(call);
    if (!look_up(&communicators, KEY(comm))->state) describe(call, comm, comm, 0);
    struct entry *entry = look_up(&communicators, KEY(comm));
    return entry->state == WITHIN_WORLD ? entry->number : 0;
}

/* Announces the call. If that gives 0, the call has been recorded as unmodelled. */
static uint32_t announce_on(struct call *call, MPI_Comm comm) {
    uint32_t number = number_of(call, comm);
    if (number) announce(call);
    else note_unmodelled(call);
    return number;
}

/* It comes before MPI frees the handle, which another thread could then be given. */
static void forget_communicator(struct call *call, const MPI_Comm *comm) {
    hold_lock(call);
    if (comm) look_up(&communicators, KEY(*comm))->state = 0;
}
