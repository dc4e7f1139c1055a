/* Gives addresses and handles small numbers. None is removed, since MPI uses its handles again. */

struct entry {
    uint64_t key;
    /* From 1. It is 0 in a free place. */
    uint32_t number;
    /* Each table has its own states. A new entry has 0. */
    uint32_t state;
    /* Of a request: its operations under way. Those that end at once may share one handle. */
    uint32_t pending;
};

struct table {
    struct entry *entries;
    size_t places, used;
};

/* A handle is a pointer in Open MPI, and an int in MPICH. */
#define KEY(handle) ((uint64_t)(uintptr_t)(handle))

static struct entry *place_of(const struct table *table, uint64_t key) {
    for (size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        struct entry *entry = &table->entries[at & (table->places - 1)];
        if (!entry->number || entry->key == key) return entry;
    }
}

static void grow(struct table *table) {
    struct table old = *table;
    table->places = old.places ? 2 * old.places : 64;
    table->entries = zeroed(table->places, sizeof(struct entry));
    for (size_t at = 0; at < old.places; at++)
        if (old.entries[at].number) *place_of(table, old.entries[at].key) = old.entries[at];
    free(old.entries);
}

/* The result is valid until the next look-up in the same table. */
static struct entry *look_up(struct table *table, uint64_t key) {
    if (2 * table->used >= table->places) grow(table);
    struct entry *entry = place_of(table, key);
    if (!entry->number) *entry = (struct entry){.key = key, .number = ++table->used};
    return entry;
}
