/* Failure, memory and hashing. */

/* A run that cannot be recorded must not pass for that of a program without MPI. */
static _Noreturn void give_up(const char *what, const char *why) {
    fprintf(stderr, "mhstarter's recorder: %s: %s\n", what, why);
    _exit(1);
}

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) give_up("cannot go on", strerror(ENOMEM));
    return memory;
}

/* FNV-1a. */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at++)
        hash = (hash ^ ((const uint8_t *)bytes)[at]) * UINT64_C(0x100000001b3);
    return hash;
}
