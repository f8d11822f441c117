/* Runs one dispatch: picks its variant, cuts its grid into boxes, and fills an argument block for each. */

enum { MOST_GRID_AXES = 16 };

static int fits_index(const Kernel *kernel, int64_t number) {
    int64_t limit = kernel->index_type == KCC_I32 ? INT32_MAX : INT64_MAX - 1;
    return ~limit <= number && number <= limit;
}

static kcc_status too_long(kcc_device *device, const Kernel *kernel, const char *what, const char *name, int64_t size) {
    return fail(device, KCC_BAD_ARGUMENT, "kernel '%s': %s%s reaches %" PRId64 ", which does not fit an %s",
                kernel->name, what, name, size, kernel->index_type == KCC_I32 ? "i32: mark the kernel @wide" : "i64");
}

/* Of some features, each with a space after it, the first that the device lacks; or null. */
static const char *lacking_feature(const kcc_device *device, const char *features) {
    for (const char *name = features; *name; name += strcspn(name, " ") + 1) {
        char word[80];
        snprintf(word, sizeof word, " %.*s ", (int)strcspn(name, " "), name);
        if (!strstr(device->features.letters, word)) return name;
    }
    return NULL;
}

static int is_dense(const Dispatch *dispatch, const Frame *frame) {
    for (const Field *field = dispatch->fields; field < dispatch->fields + dispatch->field_count; field++) {
        const kcc_array *array = field->kind == FIELD_ADDRESS ? frame->operands[field->source].array : NULL;
        if (!array) continue;
        if (!is_contiguous(array) || count_cells(array) >> 31 || array->address & (field->dense_align - 1u)) return 0;
    }
    return 1;
}

static kcc_status choose(kcc_device *device, const Dispatch *dispatch, const Frame *frame, const Variant **chosen) {
    int dense = is_dense(dispatch, frame);
    const char *lacks = NULL, *target = device->driver->name;
    for (int k = 0; k < dispatch->variant_counts[device->target]; k++) {
        const Variant *variant = *chosen = &dispatch->variants[device->target][k];
        Routine *routine = &device->routines[variant->number];
        int64_t value = variant->when < 0 ? variant->least : frame->nodes[variant->when];
        if ((variant->is_dense && !dense) || value < variant->least || value > variant->most) continue;
        if (!routine->is_known) routine->is_usable = !lacking_feature(device, variant->features);
        routine->is_known = 1;
        if (!routine->is_usable) continue;
        if (!routine->is_loaded) TRY(device->driver->load(device, variant, routine));
        routine->is_loaded = 1;
        return KCC_OK;
    }
    if (*chosen && (lacks = lacking_feature(device, (*chosen)->features)) != NULL) {
        return fail(device, KCC_UNAVAILABLE, "kernel '%s' needs %.*s, which '%s' lacks: use another device",
                    dispatch->kernel, (int)strcspn(lacks, " "), lacks, target);
    }
    return fail(device, KCC_UNAVAILABLE, "kernel '%s' has no code for %s: build it with -t %s", dispatch->kernel,
                target, target);
}

static void fill_block(const kcc_device *device, const Dispatch *dispatch, const Frame *frame, int caller,
                       const int64_t *starts, const int64_t *counts) {
    for (const Field *field = dispatch->fields; field < dispatch->fields + dispatch->field_count; field++) {
        const kcc_array *array = NULL;
        Number number;
        if (field->kind == FIELD_ADDRESS || field->kind == FIELD_STRIDE) array = frame->operands[field->source].array;
        switch (field->kind) {
        case FIELD_STATUS: number.i = (int64_t)device->status->address; break;
        case FIELD_TAG: number.i = (int64_t)caller * package.dispatch_count + dispatch->number; break;
        case FIELD_START: number.i = starts[field->axis]; break;
        case FIELD_COUNT: number.i = counts[field->axis]; break;
        case FIELD_ADDRESS: number.i = array ? (int64_t)array->address : 0; break;
        case FIELD_STRIDE: number.i = array ? array->strides[field->axis] / size_of(array->type) : 0; break;
        case FIELD_NODE: number.i = frame->nodes[field->source]; break;
        default: number = frame->facts[field->source];
        }
        store_number(field->type, (char *)frame->block + field->offset, number);
    }
}

static kcc_status run_dispatch(kcc_device *device, const Kernel *kernel, const Dispatch *dispatch, const Frame *frame,
                               int caller) {
    int64_t starts[MOST_GRID_AXES], counts[MOST_GRID_AXES], lengths[MOST_GRID_AXES], points = 1;
    const int64_t *nodes = frame->nodes;
    const int *grid = dispatch->grid;
    const Variant *variant = NULL;
    int axis;
    for (axis = 0; axis < dispatch->rank; axis++) {
        if (nodes[grid[2 * axis + 1]] <= nodes[grid[2 * axis]]) return KCC_OK;
    }
    for (axis = 0; axis < dispatch->rank; axis++) {
        int64_t start = starts[axis] = nodes[grid[2 * axis]], stop = nodes[grid[2 * axis + 1]];
        if (!fits_index(kernel, larger(~start, stop))) return too_long(device, kernel, "its grid", "", stop);
        points = times(points, lengths[axis] = combine(NODE_SUB, stop, start));
    }
    if (points >> 50) {
        return fail(device, KCC_BAD_ARGUMENT, "kernel '%s': so large a grid would never end", kernel->name);
    }
    TRY(choose(device, dispatch, frame, &variant));

    /* The last axes stay whole if they can. */
    int64_t groups = smaller(device->most_groups, device->most_threads / variant->group_size);
    int64_t most = smaller(times(larger(groups, 1), variant->group_points),
                           device->target == CPU ? INT32_MAX : 1 << 30);
    for (axis = dispatch->rank - 1; axis >= 0 && points > most; axis--) {
        int64_t whole = lengths[axis];
        lengths[axis] = smaller(whole, most);
        points /= whole;
        most = lengths[axis] == whole ? most / whole : 0;
        for (int earlier = 0; !most && earlier < axis; earlier++) lengths[earlier] = 1;
        if (!most) break;
    }
    do {
        int64_t launched = 1;
        for (axis = 0; axis < dispatch->rank; axis++) {
            launched *= counts[axis] =
                smaller(lengths[axis], combine(NODE_SUB, nodes[grid[2 * axis + 1]], starts[axis]));
        }
        if (variant->groups >= 0) {
            launched = smaller(launched, times(larger(nodes[variant->groups], 1), variant->group_points));
        }
        fill_block(device, dispatch, frame, caller, starts, counts);
        TRY(device->driver->dispatch(device, variant, &device->routines[variant->number], frame->block,
                                     dispatch->block_size, (uint32_t)launched));
        for (axis = dispatch->rank - 1; axis >= 0; axis--) {
            if ((starts[axis] += counts[axis]) < nodes[grid[2 * axis + 1]]) break;
            starts[axis] = nodes[grid[2 * axis]];
        }
    } while (axis >= 0);
    return KCC_OK;
}
