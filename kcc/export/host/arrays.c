/* The functions of `api.h` that make, fill and read arrays. */

/* It clears the array first, so that `kcc_free` is safe after any failure. */
static kcc_status enter_to_make(kcc_device *device, kcc_array *array) {
    if (array) memset(array, 0, sizeof *array);
    return enter(device);
}

static kcc_status check_layout(kcc_device *device, int type, int rank, const int64_t *shape, kcc_array *array) {
    if (!array) return fail(device, KCC_BAD_ARGUMENT, "the array is null");
    if (type < 0 || type >= package.type_count) return fail(device, KCC_BAD_ARGUMENT, "there is no type %d", type);
    if (rank < 0 || rank >= KCC_MAX_RANK || (rank && !shape)) {
        return fail(device, KCC_BAD_ARGUMENT, "an array needs a shape, of at most %d axes", KCC_MAX_RANK - 1);
    }
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0) return fail(device, KCC_BAD_ARGUMENT, "an extent is negative");
    }
    return KCC_OK;
}

kcc_status kcc_new(kcc_device *device, kcc_type type, int rank, const int64_t *shape, kcc_array *array) {
    TRY(enter_to_make(device, array));
    kcc_status status = check_layout(device, type, rank, shape, array);
    if (!status) status = new_array(device, type, rank, shape, array);
    if (!status) status = fill_array(device, array, NULL);
    if (status) kcc_free(array);
    return leave(device, status);
}

/* `block` has the start of the caller's allocation, as far as a driver needs it. */
static kcc_status wrap(kcc_device *device, int type, int rank, const int64_t *shape, const int64_t *strides,
                       Block block, uint64_t offset, kcc_array *array) {
    TRY(check_layout(device, type, rank, shape, array));
    set_layout(array, type, rank, shape);
    if (strides) memcpy(array->strides, strides, (size_t)rank * sizeof *strides);
    array->address = block.address + offset;
    Span span = span_of(array);
    if (span.low < span.high && !block.address) return fail(device, KCC_BAD_ARGUMENT, "the memory is null");
    if ((span.high - span.low) >> 48) return fail(device, KCC_BAD_ARGUMENT, "no memory is as large as this array");
    Memory *memory = array->memory = new_record(device);
    if (!memory) return no_host_memory(device);
    memory->foreign = block;
    memory->block = &memory->foreign;
    memory->address = span.low;
    memory->size = span.high - span.low;
    const char *flaw = find_flaw(device, array);
    return flaw ? (kcc_free(array), fail(device, KCC_BAD_ARGUMENT, "the array %s", flaw)) : KCC_OK;
}

kcc_status kcc_wrap(kcc_device *device, kcc_type type, int rank, const int64_t *shape, const int64_t *strides,
                    void *data, kcc_array *array) {
    Block block = {(uintptr_t)data, 0, 0, 0, NULL};
    TRY(enter_to_make(device, array));
    if (device->target == VULKAN) {
        return fail(device, KCC_BAD_ARGUMENT, "a Vulkan device wraps a buffer, not a pointer");
    }
    return leave(device, wrap(device, type, rank, shape, strides, block, 0, array));
}

kcc_status kcc_wrap_vulkan(kcc_device *device, kcc_type type, int rank, const int64_t *shape, const int64_t *strides,
                           uint64_t buffer, uint64_t offset, kcc_array *array) {
    TRY(enter_to_make(device, array));
    if (device->target != VULKAN || !buffer) {
        return leave(device, fail(device, KCC_BAD_ARGUMENT, "this needs a Vulkan device, and a buffer of its"));
    }
    Block block = {buffer_address(vulkan_of(device), buffer), 0, buffer, 0, NULL};
    return leave(device, wrap(device, type, rank, shape, strides, block, offset, array));
}

void kcc_free(kcc_array *array) {
    if (!array) return;
    release(array->memory);
    array->memory = NULL;
}

static kcc_device *device_of(const kcc_array *array) { return array && array->memory ? array->memory->device : NULL; }

static kcc_status check_usable(kcc_device *device, const kcc_array *array, int is_written) {
    const char *flaw = find_flaw(device, array);
    if (!flaw && is_written && overlaps_itself(array)) flaw = "is written, but its elements overlap";
    return flaw ? fail(device, KCC_BAD_ARGUMENT, "the array %s", flaw) : KCC_OK;
}

/* To the array from `in`, or else from the array to `out`. */
static kcc_status exchange(kcc_device *device, const kcc_array *array, const void *in, void *out, size_t size) {
    TRY(check_usable(device, array, !out));
    if ((uint64_t)count_bytes(array) != size || (size && !in && !out)) {
        return fail(device, KCC_BAD_ARGUMENT, "the array needs %" PRId64 " bytes on the host", count_bytes(array));
    }
    if (!in) TRY(synchronize(device));
    if (!size) return KCC_OK;
    kcc_array packed = *array;
    int is_copy = !is_contiguous(array);
    if (is_copy) {
        TRY(in ? new_array(device, array->type, array->rank, array->shape, &packed)
               : duplicate(device, array, &packed));
    }
    kcc_status status = in ? device->driver->upload(device, packed.memory->block, packed.address, in, size)
                           : device->driver->download(device, packed.memory->block, packed.address, out, size);
    if (!status && is_copy && in) status = transfer(device, COPYING, *array, packed);
    if (is_copy) release(packed.memory);
    return status;
}

kcc_status kcc_write(const kcc_array *array, const void *data, size_t size) {
    kcc_device *device = device_of(array);
    TRY(enter(device));
    return leave(device, exchange(device, array, data, NULL, size));
}

kcc_status kcc_read(const kcc_array *array, void *data, size_t size) {
    kcc_device *device = device_of(array);
    TRY(enter(device));
    return leave(device, exchange(device, array, NULL, data, size));
}

kcc_status kcc_fill(const kcc_array *array, const void *element) {
    kcc_device *device = device_of(array);
    TRY(enter(device));
    kcc_status status = check_usable(device, array, 1);
    return leave(device, status ? status : fill_array(device, array, element));
}

kcc_status kcc_copy(const kcc_array *target, const kcc_array *source) {
    kcc_device *device = device_of(target);
    TRY(enter(device));
    kcc_status status = check_usable(device, target, 1);
    if (!status) status = check_usable(device, source, 0);
    if (!status && (target->type != source->type || target->rank != source->rank)) {
        status = fail(device, KCC_BAD_ARGUMENT, "a copy needs two arrays of one type and shape");
    }
    return leave(device, status ? status : copy_array(device, COPYING, target, source));
}
