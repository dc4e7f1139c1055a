/* The file of one rank. header.rs and event.rs read it. */

#define FOLDER_VARIABLE "MHSTARTER_RECORDING"
#define FORMAT_VERSION 1

enum record {
    SITE = 1, CALL, COMMUNICATOR, SEND, RECEIVE, COLLECTIVE, START, COMPLETE, HAND_OVER, FREE,
    GRID, NAME, UNMODELLED, END,
};

static struct {
    int descriptor;
    uint32_t rank, ranks;
    /* The first failure to write. */
    int error;
    bool is_finished;
    uint64_t length, checksum, computed_after_end;
    size_t buffered;
    uint8_t buffer[1 << 16];
} file;

static void write_at(const uint8_t *bytes, size_t count, uint64_t offset) {
    while (count) {
        ssize_t written = pwrite(file.descriptor, bytes, count, offset);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) {
            if (!file.error) file.error = written ? errno : ENOSPC;
            return;
        }
        bytes += written, count -= written, offset += written;
    }
}

#define HEADER_BYTES 64

/* It is written over, so even a full disk has room to say what went wrong. */
static void write_header(void) {
    uint64_t fields[] = {FORMAT_VERSION, file.rank, file.ranks, file.error,
                         file.is_finished ? file.length : 0, file.checksum,
                         file.computed_after_end};
    uint8_t header[HEADER_BYTES] = "MHRECORD";
    for (size_t at = 0; at < sizeof fields; at++) header[8 + at] = fields[at / 8] >> at % 8 * 8;
    write_at(header, sizeof header, 0);
}

static void flush(void) {
    if (!file.error) {
        write_at(file.buffer, file.buffered, HEADER_BYTES + file.length);
        file.checksum = hash_bytes(file.checksum, file.buffer, file.buffered);
        file.length += file.buffered;
        if (file.error) write_header();
    }
    file.buffered = 0;
}

/* Seven bits a byte, lowest first. */
static void put(uint64_t number) {
    if (file.buffered + 10 > sizeof file.buffer) flush();
    for (; number >= 0x80; number >>= 7) file.buffer[file.buffered++] = number | 0x80;
    file.buffer[file.buffered++] = number;
}

static void put_all(const uint64_t *numbers, size_t count) {
    for (size_t at = 0; at < count; at++) put(numbers[at]);
}

/* Every argument is worked out before the first is written. */
#define PUT(...) \
    (put_all((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)))

/* If the rank has a file already, it leaves a mark for the reader and returns false. */
static bool create_file(const char *folder, int rank, int ranks) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.calls", folder, rank);
    file.descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file.descriptor < 0) {
        if (errno != EEXIST) give_up(path, strerror(errno));
        snprintf(path, sizeof path, "%s/repeated", folder);
        if (close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)))
            give_up(path, "cannot be made");
        return false;
    }
    file.rank = rank, file.ranks = ranks, file.checksum = EMPTY_HASH;
    write_header();
    return true;
}

static void finish_file(void) {
    flush();
    file.is_finished = true;
    write_header();
}
