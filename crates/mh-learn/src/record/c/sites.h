/* Names the place in the program that made a call, wherever its code was loaded. */

enum { IN_PROGRAM = 1, IN_BINDING };

static struct table sites;

struct site {
    uintptr_t address;
    /* A hash of the file's name and the offset, or 0 for code that is in no file. */
    uint64_t identity;
    bool is_in_binding;
};

static int identify_site(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct site *site = data;
    uint64_t offset = site->address - object->dlpi_addr;
    for (int at = 0; at < object->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[at];
        if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
        /* The executable's is empty. */
        const char *slash = strrchr(object->dlpi_name, '/');
        const char *name = slash ? slash + 1 : object->dlpi_name;
        site->identity = hash_bytes(EMPTY_HASH, name, strlen(name)) + offset;
        /* Such as libmpi_mpifh, libmpi_usempif08, libmpifort and libmpichcxx. */
        site->is_in_binding = !strncmp(name, "libmpi", strlen("libmpi"));
        return 1;
    }
    return 0;
}

static struct entry site_at(uintptr_t address) {
    struct entry *entry = look_up(&sites, address);
    if (!entry->state) {
        struct site site = {.address = address};
        dl_iterate_phdr(identify_site, &site);
        entry->state = site.is_in_binding ? IN_BINDING : IN_PROGRAM;
        PUT(SITE, entry->number, site.identity);
    }
    return *entry;
}

struct climb {
    uintptr_t caller;
    bool has_left_recorder;
    struct entry site;
};

static _Unwind_Reason_Code climb_frame(struct _Unwind_Context *frame, void *data) {
    struct climb *climb = data;
    uintptr_t address = _Unwind_GetIP(frame);
    if (climb->has_left_recorder) climb->site = site_at(address);
    climb->has_left_recorder |= address == climb->caller;
    return climb->site.state == IN_BINDING ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* The number of the first place, from `caller` up the stack, that is not in MPI's bindings. */
static uint32_t site_number(void *caller) {
    struct climb climb = {.caller = (uintptr_t)caller, .site = site_at((uintptr_t)caller)};
    if (climb.site.state == IN_BINDING) _Unwind_Backtrace(climb_frame, &climb);
    return climb.site.number;
}
