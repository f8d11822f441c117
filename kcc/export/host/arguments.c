/* Checks a caller's arguments against a kernel, and binds its dimensions. */

static kcc_status complain(kcc_device *device, const Kernel *kernel, const Parameter *parameter, int role) {
    fail(device, KCC_BAD_ARGUMENT, "kernel '%s': ", kernel->name);
    if (role != VALUE) append(&device->message, "the %s of ", NOUNS[role]);
    append(&device->message, "argument '%s' (%s)", parameter->name, parameter->declared);
    return KCC_BAD_ARGUMENT;
}

static kcc_status check_array(kcc_device *device, const Kernel *kernel, const Parameter *parameter, int role,
                              const kcc_array *array) {
    int type = role == INDEX ? kernel->index_type : role == VALUE ? parameter->type : parameter->gradient_type;
    int rank = role == INDEX ? 1 : parameter->rank + parameter->element_rank;
    const char *flaw = find_flaw(device, array);
    if (!flaw && array->indices && parameter->indexing < 0) flaw = "has indices, but is not declared `indexed`";
    if (!flaw && array->type == type && array->rank == rank) return KCC_OK;
    complain(device, kernel, parameter, role);
    if (flaw) append(&device->message, " %s", flaw);
    else if (array->type != type) {
        append(&device->message, " needs type %s, but got %s", package.types[type].name,
               package.types[array->type].name);
    } else append(&device->message, " needs %d %s, but got %d", rank, rank == 1 ? "axis" : "axes", array->rank);
    return KCC_BAD_ARGUMENT;
}

static const kcc_array *indices_of(const Parameter *parameter, const kcc_array *array, int axis) {
    return array->indices && axis < parameter->rank ? array->indices[axis] : NULL;
}

/* As the kernel sees it. */
static int64_t visible_extent(const Parameter *parameter, const kcc_array *array, int axis) {
    const kcc_array *indices = indices_of(parameter, array, axis);
    return indices ? indices->shape[0] : array->shape[axis];
}

static kcc_status bind_array(kcc_device *device, const Kernel *kernel, const Parameter *parameter,
                             const kcc_array *array, Number *facts) {
    TRY(check_array(device, kernel, parameter, VALUE, array));
    for (int axis = 0; axis < parameter->rank; axis++) {
        const kcc_array *indices = indices_of(parameter, array, axis);
        if (indices) TRY(check_array(device, kernel, parameter, INDEX, indices));
        int64_t longest = larger(array->shape[axis], visible_extent(parameter, array, axis));
        if (!fits_index(kernel, longest)) return too_long(device, kernel, "an axis of ", parameter->name, longest);
        if (parameter->indexing < 0) continue;
        facts[parameter->indexing + 2 * axis].i = indices != NULL;
        facts[parameter->indexing + 2 * axis + 1].i = array->shape[axis];
    }
    return KCC_OK;
}

static kcc_status bind_facts(kcc_device *device, const Kernel *kernel, const kcc_array *const *arrays,
                             const void *const *values, Number *facts) {
    for (int k = 0; k < kernel->array_count; k++) TRY(bind_array(device, kernel, &kernel->arrays[k], arrays[k], facts));
    for (int k = 0; k < kernel->dimension_count; k++) {
        const Dimension *dimension = &kernel->dimensions[k];
        const Parameter *parameter = &kernel->arrays[dimension->array];
        facts[k].i = visible_extent(parameter, arrays[dimension->array], dimension->axis) - dimension->offset;
        if (facts[k].i >= 0) continue;
        complain(device, kernel, parameter, VALUE);
        append(&device->message, " is too short: %s would be %" PRId64, dimension->name, facts[k].i);
        return KCC_BAD_ARGUMENT;
    }
    for (int k = 0; k < kernel->scalar_count; k++) {
        const Scalar *scalar = &kernel->scalars[k];
        const char *value = (const char *)values[scalar->value];
        if (!value) {
            return fail(device, KCC_BAD_ARGUMENT, "kernel '%s': argument '%s' is null", kernel->name, scalar->name);
        }
        Number number = load_number(scalar->rounds ? KCC_F32 : scalar->type, value + scalar->offset);
        facts[kernel->first_scalar + k] = scalar->rounds ? real(scalar->type, number.f) : number;
    }
    return KCC_OK;
}

static kcc_status check_shape(kcc_device *device, const Kernel *kernel, const Parameter *parameter,
                              const kcc_array *array, const int64_t *nodes) {
    int64_t needed[KCC_MAX_RANK], given[KCC_MAX_RANK];
    int differs = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        differs |= (needed[axis] = nodes[parameter->shape[axis]]) !=
                   (given[axis] = visible_extent(parameter, array, axis));
    }
    if (!differs) return KCC_OK;
    return complain(device, kernel, parameter, VALUE), wrong_shape(device, needed, given, array->rank);
}

static kcc_status check_derivative(kcc_device *device, const Kernel *kernel, const Parameter *parameter, int role,
                                   const kcc_array *array, const kcc_array *value) {
    TRY(check_array(device, kernel, parameter, role, array));
    if (!memcmp(array->shape, value->shape, (size_t)value->rank * sizeof *value->shape)) return KCC_OK;
    return complain(device, kernel, parameter, role), wrong_shape(device, value->shape, array->shape, value->rank);
}

/* One member of each struct in an array. Its extents are all constants, and so can be read before the launch's are. */
static const kcc_array *member_of(const Program *program, const View *view, const kcc_array *array, kcc_array *member) {
    *member = *array;
    member->address += (uint64_t)view->offset;
    member->type = view->type;
    for (int k = 0; k < view->member_rank; k++, member->rank++) {
        member->shape[member->rank] = program->nodes[view->shape[member->rank]].left;
        member->strides[member->rank] = view->member_strides[k];
    }
    return member;
}

static kcc_status bind_and_run(kcc_device *device, const Program *program, int roles, const kcc_array *const *arrays,
                               const void *const *values) {
    const Kernel *kernel = program->kernel;
    const Frame *frame = &device->frames[0];
    int count = kernel->array_count;
    TRY(bind_facts(device, kernel, arrays, values, frame->facts));
    for (int k = count; k < roles * count; k++) {
        const Parameter *parameter = &kernel->arrays[k % count];
        if (arrays[k]) TRY(check_derivative(device, kernel, parameter, k / count, arrays[k], arrays[k % count]));
    }
    for (int k = 0; k < program->view_count; k++) {
        const View *view = &program->views[k];
        const kcc_array *array = view->role < roles ? arrays[view->role * count + view->array] : NULL;
        if (view->role == INDEX) array = indices_of(&kernel->arrays[view->array], arrays[view->array], view->axis);
        frame->operands[k].given =
            array && view->is_member ? member_of(program, view, array, &frame->operands[k].member) : array;
    }
    settle(program, frame);
    for (int k = 0; k < count; k++) TRY(check_shape(device, kernel, &kernel->arrays[k], arrays[k], frame->nodes));
    kcc_status status = run_settled(device, program, 0);
    /* Even if a later step failed: the next call must not inherit the fault. */
    if (device->target == CPU) TRY(synchronize(device));
    return status;
}
