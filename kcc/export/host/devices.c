/* The functions of `api.h`. Each enters its driver, and leaves it again. */

static const Driver *const DRIVERS[TARGETS] = {&CPU_DRIVER, &CUDA_DRIVER, &VULKAN_DRIVER};

static kcc_status enter(kcc_device *device) {
    return device && device->driver ? device->driver->enter(device) : device ? KCC_UNAVAILABLE : KCC_BAD_ARGUMENT;
}

static kcc_status leave(kcc_device *device, kcc_status status) { return device->driver->leave(device), status; }

static void stop_driver(kcc_device *device) {
    if (!device->driver) return;
    if (device->memories && !device->driver->enter(device)) device->driver->wait(device);
    free_all_memory(device);
    device->driver->close(device);
    memset(device->routines, 0, (size_t)package.variant_count * sizeof *device->routines);
    free(device->state);
    device->state = NULL;
    device->driver = NULL;
}

static kcc_status start_driver(kcc_device *device, int target, int number, const kcc_vulkan *vulkan) {
    const char *name = DRIVERS[target]->name;
    if (!package.targets[target]) {
        return fail(device, KCC_UNAVAILABLE, "the package has no code for %s: build it with -t %s", name, name);
    }
    device->driver = DRIVERS[device->target = target];
    device->most_threads = device->most_groups = INT64_MAX;
    strcpy(device->features.letters, " ");
    kcc_status status = target == CPU    ? cpu_open(device, number)
                        : target == CUDA ? cuda_open(device, number)
                                         : vulkan_open(device, number, vulkan);
    if (!status) {
        if (!(status = allocate(device, STATUS_BYTES, &device->status))) {
            status = device->driver->clear(device, device->status->block, device->status->address, STATUS_LOG);
        }
        device->driver->leave(device);
    }
    if (status) stop_driver(device);
    return status;
}

static kcc_status new_device(kcc_device **made) {
    if (!made) return KCC_BAD_ARGUMENT;
    kcc_device *device = *made = (kcc_device *)calloc(1, sizeof *device);
    if (!device) return KCC_OUT_OF_MEMORY;
    device->routines = (Routine *)calloc((size_t)package.variant_count + 1, sizeof(Routine));
    for (Frame *frame = device->frames; frame < device->frames + DEEPEST; frame++) {
        frame->facts = (Number *)calloc((size_t)package.most_facts + 1, sizeof(Number));
        frame->nodes = (int64_t *)calloc((size_t)package.most_nodes + 1, sizeof(int64_t));
        frame->operands = (Operand *)calloc((size_t)package.most_views + 1, sizeof(Operand));
        frame->block = calloc((size_t)package.most_block_bytes + 1, 1);
        if (!frame->facts || !frame->nodes || !frame->operands || !frame->block) return no_host_memory(device);
    }
    return device->routines ? KCC_OK : no_host_memory(device);
}

kcc_status kcc_open(const char *name, kcc_device **device) {
    TRY(new_device(device));
    if (!name || !strcmp(name, "auto")) {
        /* A Vulkan device that runs in software ranks below the cpu. */
        if (!start_driver(*device, CUDA, 0, NULL) || !start_driver(*device, VULKAN, ANY_GPU, NULL)) return KCC_OK;
        return start_driver(*device, package.targets[CPU] ? CPU : package.targets[VULKAN] ? VULKAN : CUDA, 0, NULL);
    }
    for (int target = 0; target < TARGETS; target++) {
        size_t length = strlen(DRIVERS[target]->name);
        if (strncmp(name, DRIVERS[target]->name, length)) continue;
        size_t digits = name[length] == ':' ? strspn(name + length + 1, "0123456789") : 0;
        if (!name[length] || (digits && digits < 4 && !name[length + 1 + digits])) {
            return start_driver(*device, target, digits ? atoi(name + length + 1) : 0, NULL);
        }
    }
    return fail(*device, KCC_BAD_ARGUMENT, "there is no device '%s': choose auto, cpu, cuda or vulkan", name);
}

kcc_status kcc_open_vulkan(const kcc_vulkan *vulkan, kcc_device **device) {
    TRY(new_device(device));
    if (!vulkan || !vulkan->instance || !vulkan->physical_device || !vulkan->device || !vulkan->queue) {
        return fail(*device, KCC_BAD_ARGUMENT, "a Vulkan handle is null");
    }
    return start_driver(*device, VULKAN, 0, vulkan);
}

void kcc_close(kcc_device *device) {
    if (!device) return;
    stop_driver(device);
    for (Frame *frame = device->frames; frame < device->frames + DEEPEST; frame++) {
        free(frame->facts);
        free(frame->nodes);
        free(frame->operands);
        free(frame->block);
    }
    free(device->routines);
    free(device);
}

const char *kcc_message(const kcc_device *device) { return device ? device->message.letters : "there is no device"; }

kcc_status kcc_synchronize(kcc_device *device) {
    TRY(enter(device));
    return leave(device, synchronize(device));
}

kcc_status kcc_submit(kcc_device *device) {
    TRY(enter(device));
    return leave(device, device->driver->submit(device));
}

kcc_status kcc_use_stream(kcc_device *device, void *stream) {
    TRY(enter(device));
    if (device->target != CUDA) return leave(device, fail(device, KCC_BAD_ARGUMENT, "only a cuda device has streams"));
    kcc_status status = cuda_wait(device);
    cuda_of(device)->stream = stream;
    return leave(device, status);
}

/* What every typed function comes to. `arrays` has all the values, and then all of each other role in turn. */
static kcc_status call(kcc_device *device, const Program *program, int roles, const kcc_array *const *arrays,
                       const void *const *values) {
    TRY(enter(device));
    return leave(device, bind_and_run(device, program, roles, arrays, values));
}
