/*
 * Runs a program's steps, in a frame that has its facts and the arrays that were given.
 * A temporary stands in for a derivative that is left out, and for a view that the code cannot take as it is.
 */

static const char *const NOUNS[] = {"value", "gradient", "tangent", "gradient's tangent", "scratch", "indices"};

static kcc_status complain_of_view(kcc_device *device, const Program *program, const View *view, const char *text) {
    return fail(device, KCC_BAD_ARGUMENT, "kernel '%s': the %s of '%s'%s", program->kernel->name, NOUNS[view->role],
                view->name, text);
}

/* Finds which gradients are wanted, and then every expression. */
static void settle(const Program *program, const Frame *frame) {
    const Kernel *kernel = program->kernel;
    Number *wanted = frame->facts + kernel->first_scalar + kernel->scalar_count;
    for (int k = 0; k < kernel->array_count; k++) wanted[k].i = 0;
    for (int k = 0; k < program->view_count; k++) {
        const View *view = &program->views[k];
        if (view->role == GRAD && (frame->operands[k].given || !view->adds)) wanted[view->array].i = 1;
    }
    evaluate(program, frame);
}

static kcc_status stage(kcc_device *device, const View *view, Operand *operand) {
    const kcc_array *given = operand->given;
    operand->array = &operand->temporary;
    if (!view->adds) return duplicate(device, given, &operand->temporary);
    TRY(new_array(device, given->type, given->rank, given->shape, &operand->temporary));
    return fill_array(device, &operand->temporary, NULL);
}

/* Zeros that are only read are one element, repeated. */
static kcc_status stand_in(kcc_device *device, const Program *program, const View *view, const Frame *frame) {
    Operand *operand = &frame->operands[view - program->views];
    kcc_array *array = &operand->temporary;
    int64_t shape[KCC_MAX_RANK] = {0};
    int repeated = view->writes || view->role == SCRATCH ? 0 : view->rank - view->packed;
    for (int axis = 0; axis < view->rank; axis++) {
        shape[axis] = axis < repeated ? 1 : larger(frame->nodes[view->shape[axis]], 0);
        if (!fits_index(program->kernel, shape[axis])) {
            return too_long(device, program->kernel, "an axis of its scratch memory", "", shape[axis]);
        }
    }
    TRY(new_array(device, view->type, view->rank, shape, array));
    operand->array = array;
    if (view->role != SCRATCH) TRY(fill_array(device, array, NULL));
    for (int axis = 0; axis < repeated; axis++) {
        array->shape[axis] = frame->nodes[view->shape[axis]];
        array->strides[axis] = 0;
    }
    return KCC_OK;
}

static kcc_status take_operand(kcc_device *device, const Program *program, const View *view, const Frame *frame) {
    Operand *operand = &frame->operands[view - program->views];
    const kcc_array *given = operand->array = operand->given;
    if (!given) return view->adds || view->role == INDEX ? KCC_OK : stand_in(device, program, view, frame);
    int64_t shape[KCC_MAX_RANK];
    int differs = 0, packed = packed_axes(given);
    for (int axis = 0; axis < view->rank; axis++) {
        differs |= (shape[axis] = frame->nodes[view->shape[axis]]) != given->shape[axis];
    }
    if (differs) {
        return complain_of_view(device, program, view, ""), wrong_shape(device, shape, given->shape, view->rank);
    }
    if (view->writes && packed < given->rank && overlaps_itself(given)) {
        return complain_of_view(device, program, view, " is written, but its elements overlap");
    }
    operand->span = span_of(given);
    return packed < view->packed ? stage(device, view, operand) : KCC_OK;
}

static kcc_status keep_apart(kcc_device *device, const Program *program, const Frame *frame, int first, int second) {
    const View *a = &program->views[first], *b = &program->views[second];
    Operand *x = &frame->operands[first], *y = &frame->operands[second];
    if (!overlap(x->given, y->given)) return KCC_OK;
    int moves_first = a->adds || !a->writes, moves_second = b->adds || !b->writes;
    if (!moves_first && !moves_second) {
        complain_of_view(device, program, a, "");
        append(&device->message, " and the %s of '%s' are both written, but they overlap", NOUNS[b->role], b->name);
        return KCC_BAD_ARGUMENT;
    }
    if (x->array != x->given || y->array != y->given) return KCC_OK;
    return moves_second ? stage(device, b, y) : stage(device, a, x);
}

static kcc_status take_operands(kcc_device *device, const Program *program, const Frame *frame) {
    const Operand *operands = frame->operands;
    for (int k = 0; k < program->view_count; k++) TRY(take_operand(device, program, &program->views[k], frame));
    for (int k = 0; k < program->view_count; k++) {
        for (int other = 0; program->views[k].writes && operands[k].given && other < program->view_count; other++) {
            int is_new = other > k || !program->views[other].writes;
            if (is_new && operands[other].given && spans_meet(operands[k].span, operands[other].span)) {
                TRY(keep_apart(device, program, frame, k < other ? k : other, k < other ? other : k));
            }
        }
    }
    return KCC_OK;
}

static kcc_status run_steps(kcc_device *device, const Program *program, const Frame *frame, int caller) {
    const Operand *operands = frame->operands;
    TRY(take_operands(device, program, frame));
    for (int k = 0; k < program->step_count; k++) {
        const Step *step = &program->steps[k];
        if (step->dispatch) TRY(run_dispatch(device, program->kernel, step->dispatch, frame, caller));
        else if (step->script) TRY(run_script(device, program, step->script, frame));
        else if (!operands[step->target].array) continue;
        else if (step->source < 0) TRY(fill_array(device, operands[step->target].array, NULL));
        else if (operands[step->source].array) {
            TRY(copy_array(device, COPYING, operands[step->target].array, operands[step->source].array));
        }
    }
    /* Sums come last, since they may land in a gradient that the program has turned in place. */
    for (int adds = 0; adds < 2; adds++) {
        for (int k = 0; k < program->view_count; k++) {
            const View *view = &program->views[k];
            if (view->adds != adds || !view->writes || !operands[k].given || operands[k].array == operands[k].given) {
                continue;
            }
            TRY(transfer(device, adds && !view->is_fresh ? ADDING : COPYING, *operands[k].given, *operands[k].array));
        }
    }
    return KCC_OK;
}

/* In the next frame, which `settle` has been given. */
static kcc_status run_settled(kcc_device *device, const Program *program, int caller) {
    const Frame *frame = &device->frames[device->depth++];
    kcc_status status = run_steps(device, program, frame, caller);
    for (int k = 0; k < program->view_count; k++) kcc_free(&frame->operands[k].temporary);
    device->depth--;
    return status;
}

static kcc_status run_program(kcc_device *device, const Program *program, int caller) {
    settle(program, &device->frames[device->depth]);
    return run_settled(device, program, caller);
}
