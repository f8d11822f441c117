/* Copies, fills and sums between arrays on one device. A GPU's strided ones are kernels. */

enum { COPYING, ADDING, KERNEL_RANK = 4 };

static void *host_pointer(uint64_t address) { return (void *)(uintptr_t)address; }

/* It is not cleared. */
static kcc_status new_array(kcc_device *device, int type, int rank, const int64_t *shape, kcc_array *array) {
    set_layout(array, type, rank, shape);
    array->memory = NULL;
    TRY(allocate(device, count_bytes(array), &array->memory));
    array->address = array->memory->address;
    return KCC_OK;
}

/* Leaves out the axes of length 1, and joins neighbours that both arrays step through evenly. */
static void join_axes(kcc_array *a, kcc_array *b) {
    int rank = 0;
    for (int axis = 0; axis < a->rank; axis++) {
        int64_t extent = a->shape[axis], first = a->strides[axis], second = b->strides[axis];
        if (extent == 1) continue;
        if (rank && a->strides[rank - 1] == times(extent, first) && b->strides[rank - 1] == times(extent, second)) {
            extent *= a->shape[--rank];
        }
        a->shape[rank] = b->shape[rank] = extent;
        a->strides[rank] = first;
        b->strides[rank++] = second;
    }
    a->rank = b->rank = rank;
}

static inline void copy_cells(char *to, int64_t into, const char *from, int64_t out_of, int64_t length, size_t size) {
    for (int64_t k = 0; k < length; k++) memcpy(to + k * into, from + k * out_of, size);
}

static void transfer_on_host(int action, const kcc_array *target, const kcc_array *source) {
    int64_t length = target->rank ? target->shape[0] : 1, size = size_of(target->type);
    int64_t into = target->rank ? target->strides[0] : 0, out_of = target->rank ? source->strides[0] : 0;
    char *to = (char *)host_pointer(target->address);
    const char *from = (const char *)host_pointer(source->address);
    if (action == ADDING) {
        for (int64_t k = 0; k < length; k++) {
            void *cell = to + k * into;
            const void *term = from + k * out_of;
            if (target->type == KCC_F32) *(float *)cell += *(const float *)term;
            else *(double *)cell += *(const double *)term;
        }
        return;
    }
    /* With a constant size, each `memcpy` compiles to one move. */
    switch (size) {
    case 1: copy_cells(to, into, from, out_of, length, 1); break;
    case 2: copy_cells(to, into, from, out_of, length, 2); break;
    case 4: copy_cells(to, into, from, out_of, length, 4); break;
    case 8: copy_cells(to, into, from, out_of, length, 8); break;
    default: copy_cells(to, into, from, out_of, length, (size_t)size);
    }
}

static kcc_status transfer_by_kernel(kcc_device *device, int action, kcc_array target, kcc_array source) {
    int64_t size = size_of(target.type);
    const Program *program = action == ADDING ? package.adds[size / 8] : package.copies[size / 2];
    const Frame *frame = &device->frames[device->depth];
    for (int axis = KERNEL_RANK - 1, own = target.rank - 1; axis >= 0; axis--, own--) {
        frame->facts[axis].i = source.shape[axis] = target.shape[axis] = own < 0 ? 1 : target.shape[own];
        target.strides[axis] = own < 0 ? 0 : target.strides[own];
        source.strides[axis] = own < 0 ? 0 : source.strides[own];
    }
    target.rank = source.rank = KERNEL_RANK;
    for (int k = 0; k < program->view_count; k++) {
        frame->operands[k].given = program->views[k].array ? &target : &source;
    }
    return run_program(device, program, 0);
}

static kcc_array slice_of(const kcc_array *array, int axis, int64_t index) {
    kcc_array slice = *array;
    slice.address += (uint64_t)index * (uint64_t)array->strides[axis];
    for (slice.rank--; axis < slice.rank; axis++) {
        slice.shape[axis] = array->shape[axis + 1];
        slice.strides[axis] = array->strides[axis + 1];
    }
    return slice;
}

/* They have the same shape and type, and do not overlap. */
static kcc_status transfer(kcc_device *device, int action, kcc_array target, kcc_array source) {
    if (!count_cells(&target)) return KCC_OK;
    join_axes(&target, &source);
    if (action == COPYING && is_contiguous(&target) && is_contiguous(&source)) {
        return device->driver->copy(device, target.memory->block, target.address, source.memory->block, source.address,
                                    (uint64_t)count_bytes(&target));
    }
    int64_t size = size_of(target.type), width = smaller(package.types[target.type].align, 4);
    if (action == COPYING && device->target != CPU && width < size) {
        /* The kernels move at most a word. The largest rank leaves room for this axis. */
        target.shape[target.rank] = source.shape[source.rank] = size / width;
        target.strides[target.rank++] = source.strides[source.rank++] = width;
        target.type = source.type = KCC_U8 + (int)width / 2;
    }
    if (target.rank > (device->target == CPU ? 1 : KERNEL_RANK)) {
        for (int64_t k = 0; k < target.shape[0]; k++) {
            TRY(transfer(device, action, slice_of(&target, 0, k), slice_of(&source, 0, k)));
        }
        return KCC_OK;
    }
    if (device->target != CPU) return transfer_by_kernel(device, action, target, source);
    transfer_on_host(action, &target, &source);
    return KCC_OK;
}

/* A C-contiguous copy. If it fails, it leaves nothing to release. */
static kcc_status duplicate(kcc_device *device, const kcc_array *source, kcc_array *copy) {
    TRY(new_array(device, source->type, source->rank, source->shape, copy));
    kcc_status status = transfer(device, COPYING, *copy, *source);
    if (status) kcc_free(copy);
    return status;
}

static kcc_status copy_array(kcc_device *device, int action, const kcc_array *target, const kcc_array *source) {
    if (memcmp(target->shape, source->shape, (size_t)target->rank * sizeof *target->shape)) {
        fail(device, KCC_BAD_ARGUMENT, "the source of a copy");
        return wrong_shape(device, target->shape, source->shape, target->rank);
    }
    if (!overlap(target, source)) return transfer(device, action, *target, *source);
    kcc_array copy;
    TRY(duplicate(device, source, &copy));
    kcc_status status = transfer(device, action, *target, copy);
    release(copy.memory);
    return status;
}

/* With no element, it fills with zeros. */
static kcc_status fill_array(kcc_device *device, const kcc_array *target, const void *element) {
    const Driver *driver = device->driver;
    uint64_t bytes = (uint64_t)count_bytes(target), size = (uint64_t)size_of(target->type);
    if (!bytes) return KCC_OK;
    if (!element && is_contiguous(target)) return driver->clear(device, target->memory->block, target->address, bytes);
    kcc_array one = *target;
    TRY(allocate(device, (int64_t)size, &one.memory));
    one.address = one.memory->address;
    memset(one.strides, 0, sizeof one.strides);
    kcc_status status = element ? driver->upload(device, one.memory->block, one.address, element, (size_t)size)
                                : driver->clear(device, one.memory->block, one.address, size);
    if (!status) status = transfer(device, COPYING, *target, one);
    release(one.memory);
    return status;
}
