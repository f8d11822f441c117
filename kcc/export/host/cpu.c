/* The `cpu` device. A launch starts on the caller's thread, and is shared out once it has proved long. */

enum { MOST_THREADS = 1024, ALIGNMENT = 256, PATIENCE_NS = 30000, LONG_NS = 100000, ALONE = 1 };

#ifdef _WIN32
/* An entry follows System V's convention. This takes it as a sixth argument, and calls it with the first five. */
static const unsigned char BRIDGE[4096] = {
    0x48, 0x8b, 0x44, 0x24, 0x30,                                     /* mov rax, [rsp + 48] */
    0x57, 0x56, 0x48, 0x81, 0xec, 0xa8, 0, 0, 0,                      /* push rdi; push rsi; sub rsp, 168 */
#define SAVED_VECTORS(op) \
    0x0f, op, 0x74, 0x24, 0, 0x0f, op, 0x7c, 0x24, 16, 0x44, 0x0f, op, 0x44, 0x24, 32, 0x44, 0x0f, op, 0x4c, 0x24, 48, \
    0x44, 0x0f, op, 0x54, 0x24, 64, 0x44, 0x0f, op, 0x5c, 0x24, 80, 0x44, 0x0f, op, 0x64, 0x24, 96, \
    0x44, 0x0f, op, 0x6c, 0x24, 112, 0x44, 0x0f, op, 0xb4, 0x24, 128, 0, 0, 0, 0x44, 0x0f, op, 0xbc, 0x24, 144, 0, 0, 0
    SAVED_VECTORS(0x11),                                              /* movups [rsp + ...], xmm6 to xmm15 */
    0x48, 0x89, 0xcf, 0x48, 0x89, 0xd6, 0x4c, 0x89, 0xc2, 0x4c, 0x89, 0xc9, /* rdi, rsi, rdx, rcx = rcx, rdx, r8, r9 */
    0x4c, 0x8b, 0x84, 0x24, 0xe0, 0, 0, 0, 0xff, 0xd0,                /* mov r8, [rsp + 224]; call rax */
    SAVED_VECTORS(0x10),
    0x48, 0x81, 0xc4, 0xa8, 0, 0, 0, 0x5e, 0x5f, 0xc3                 /* add rsp, 168; pop rsi; pop rdi; ret */
};
#else
static const unsigned char BRIDGE[1] = {0};
#endif
/* What lies before each image. */
static const size_t BRIDGE_BYTES = sizeof BRIDGE / 4096 * 4096;

typedef void (*Code)(const void *block, void *workspace, uint32_t first, uint32_t last, uint32_t flags, void *entry);

typedef struct Seat { struct Cpu *cpu; Thread *thread; void *allocation; size_t size; } Seat;

typedef struct Cpu {
    char **images;
    Seat *seats; /* the first is the caller's */
    int seat_count;
    Monitor *monitor; /* guards the rest */
    const Routine *routine;
    const void *block;
    uint64_t cursor, points, chunk;
    int running, is_closing;
} Cpu;

static void *aligned(void *allocation) { return (char *)allocation + (0 - (uintptr_t)allocation) % ALIGNMENT; }

/* A sanitizer would look for a signature in the bytes before the code. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static void run_points(const Seat *seat, const Routine *routine, const void *block, uint64_t first, uint64_t last,
                       uint32_t flags) {
    void *start = BRIDGE_BYTES ? host_pointer(routine->object) : routine->function;
    Code code;
    memcpy(&code, &start, sizeof code);
    code(block, aligned(seat->allocation), (uint32_t)first, (uint32_t)last, flags, routine->function);
}

/* With the monitor locked. */
static void run_chunks(const Seat *seat) {
    Cpu *cpu = seat->cpu;
    while (cpu->cursor < cpu->points) {
        uint64_t first = cpu->cursor,
                 last = cpu->cursor = (uint64_t)smaller((int64_t)(first + cpu->chunk), (int64_t)cpu->points);
        cpu->running++;
        unlock_monitor(cpu->monitor);
        run_points(seat, cpu->routine, cpu->block, first, last, 0);
        lock_monitor(cpu->monitor);
        if (!--cpu->running && cpu->cursor == cpu->points) announce_change(cpu->monitor);
    }
}

static void serve(void *argument) {
    const Seat *seat = (const Seat *)argument;
    lock_monitor(seat->cpu->monitor);
    for (run_chunks(seat); !seat->cpu->is_closing; run_chunks(seat)) await_change(seat->cpu->monitor);
    unlock_monitor(seat->cpu->monitor);
}

static kcc_status grow_workspace(kcc_device *device, Seat *seat, size_t size) {
    if (seat->allocation && seat->size >= size) return KCC_OK;
    free(seat->allocation);
    seat->allocation = malloc((seat->size = size) + ALIGNMENT);
    return seat->allocation ? KCC_OK : no_host_memory(device);
}

static kcc_status share_points(kcc_device *device, const Variant *variant, const Routine *routine, const void *block,
                               uint64_t first, uint64_t points, uint64_t chunk) {
    Cpu *cpu = (Cpu *)device->state;
    for (int k = 1; k < cpu->seat_count; k++) {
        TRY(grow_workspace(device, &cpu->seats[k], variant->workspace));
        /* If the system refuses a thread, those that it gave will do. */
        if (!cpu->seats[k].thread) cpu->seats[k].thread = start_thread(serve, &cpu->seats[k]);
    }
    lock_monitor(cpu->monitor);
    cpu->routine = routine;
    cpu->block = block;
    cpu->cursor = first;
    cpu->points = points;
    cpu->chunk = chunk;
    announce_change(cpu->monitor);
    run_chunks(cpu->seats);
    while (cpu->running) await_change(cpu->monitor);
    unlock_monitor(cpu->monitor);
    return KCC_OK;
}

static kcc_status cpu_dispatch(kcc_device *device, const Variant *variant, Routine *routine, void *block, int size,
                               uint32_t points) {
    Cpu *cpu = (Cpu *)device->state;
    uint64_t grain = variant->group_points, first = 0;
    uint64_t chunk = (points / (8 * (uint64_t)cpu->seat_count * grain) + 1) * grain;
    (void)size;
    TRY(grow_workspace(device, cpu->seats, variant->workspace));
    if (cpu->seat_count == 1 || points <= chunk) {
        return run_points(cpu->seats, routine, block, 0, points, ALONE), KCC_OK;
    }
    int64_t began = nanoseconds(), spent = 0;
    for (uint64_t step = chunk; first < points && !routine->was_long && spent < PATIENCE_NS; step *= 4) {
        uint64_t last = (uint64_t)smaller((int64_t)(first + step), points);
        run_points(cpu->seats, routine, block, first, last, ALONE);
        first = last;
        spent = nanoseconds() - began;
    }
    if (first < points) TRY(share_points(device, variant, routine, block, first, points, chunk));
    routine->was_long = first < points && nanoseconds() - began > LONG_NS;
    return KCC_OK;
}

static kcc_status cpu_load(kcc_device *device, const Variant *variant, Routine *routine) {
    const File *file = &package.files[variant->file];
    const char *image = (const char *)file->words;
    char **mapped = &((Cpu *)device->state)->images[variant->file];
    if (!*mapped && !(*mapped = (char *)map_code(BRIDGE, BRIDGE_BYTES, image, file->size))) {
        return fail(device, KCC_UNAVAILABLE, "cannot map the cpu code; this process must be allowed executable memory");
    }
    for (int64_t k = 0; k < load_number(KCC_U32, image + 4).i; k++) {
        if (strcmp(image + load_number(KCC_U32, image + 8 + 8 * k).i, variant->entry)) continue;
        routine->function = *mapped + BRIDGE_BYTES + load_number(KCC_U32, image + 12 + 8 * k).i;
        routine->object = (uintptr_t)*mapped;
        return KCC_OK;
    }
    return fail(device, KCC_UNAVAILABLE, "the package's cpu code is damaged; build it again");
}

static kcc_status cpu_allocate(kcc_device *device, Block *block) {
    void *allocation = malloc((size_t)block->size + ALIGNMENT + 16);
    if (!allocation) return no_host_memory(device);
    block->allocation = (uintptr_t)allocation;
    block->address = (uintptr_t)aligned(allocation);
    return KCC_OK;
}

static void cpu_release(kcc_device *device, Block *block) { (void)device, free(host_pointer(block->allocation)); }

static kcc_status cpu_upload(kcc_device *device, const Block *block, uint64_t address, const void *data, size_t size) {
    return (void)device, (void)block, memmove(host_pointer(address), data, size), KCC_OK;
}

static kcc_status cpu_download(kcc_device *device, const Block *block, uint64_t address, void *data, size_t size) {
    return cpu_upload(device, block, (uintptr_t)data, host_pointer(address), size);
}

static kcc_status cpu_copy(kcc_device *device, const Block *to, uint64_t target, const Block *from, uint64_t source,
                           uint64_t size) {
    return (void)from, cpu_upload(device, to, target, host_pointer(source), (size_t)size);
}

static kcc_status cpu_clear(kcc_device *device, const Block *block, uint64_t address, uint64_t size) {
    return (void)device, (void)block, memset(host_pointer(address), 0, (size_t)size), KCC_OK;
}

static void cpu_close(kcc_device *device) {
    Cpu *cpu = (Cpu *)device->state;
    if (!cpu) return;
    if (cpu->monitor) {
        lock_monitor(cpu->monitor);
        cpu->is_closing = 1;
        announce_change(cpu->monitor);
        unlock_monitor(cpu->monitor);
    }
    for (int k = 0; cpu->seats && k < cpu->seat_count; k++) {
        if (cpu->seats[k].thread) join_thread(cpu->seats[k].thread);
        free(cpu->seats[k].allocation);
    }
    for (int k = 0; cpu->images && k < package.file_count; k++) {
        if (cpu->images[k]) unmap_code(cpu->images[k], BRIDGE_BYTES + package.files[k].size);
    }
    if (cpu->monitor) free_monitor(cpu->monitor);
    free(cpu->images);
    free(cpu->seats);
}

static const Driver CPU_DRIVER = {"cpu", succeed, do_nothing, cpu_allocate, cpu_release, cpu_upload, cpu_download,
                                  cpu_copy, cpu_clear, cpu_load, cpu_dispatch, succeed, succeed, cpu_close};

static kcc_status cpu_open(kcc_device *device, int number) {
    const char *asked = getenv("KCC_THREADS");
    char *end = NULL;
    long threads = asked && *asked ? strtol(asked, &end, 10) : (long)smaller(count_cores(), MOST_THREADS);
    if (number > 0) return fail(device, KCC_UNAVAILABLE, "there is only one cpu device");
    if ((end && *end) || threads < 1 || threads > MOST_THREADS) {
        return fail(device, KCC_BAD_ARGUMENT, "KCC_THREADS must be a whole number from 1 to 1,024");
    }
#if defined(__aarch64__) || defined(_M_ARM64)
    append(&device->features, "arm64 ");
#endif
    for (int level = 2; level <= x86_level(); level++) append(&device->features, "x86-64-v%d ", level);
    Cpu *cpu = (Cpu *)(device->state = calloc(1, sizeof(Cpu)));
    if (!cpu) return no_host_memory(device);
    cpu->seat_count = (int)threads;
    cpu->seats = (Seat *)calloc((size_t)threads, sizeof(Seat));
    cpu->images = (char **)calloc((size_t)package.file_count + 1, sizeof(char *));
    cpu->monitor = new_monitor();
    if (!cpu->seats || !cpu->images || !cpu->monitor) return no_host_memory(device);
    for (int k = 0; k < cpu->seat_count; k++) cpu->seats[k].cpu = cpu;
    return KCC_OK;
}
