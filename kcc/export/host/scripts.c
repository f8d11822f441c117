/* Runs a program's script. Arrays and tables are counted references, and null where they are absent. */

typedef struct Slot { Number number; struct Object *object; } Slot;
typedef struct Entry { int is_used; int64_t key; Slot slot; } Entry;

/* An array, or else a table, whose entries are probed in turn. */
typedef struct Object { int64_t references; kcc_array array; Entry *entries; size_t size, capacity; } Object;

typedef struct Machine {
    kcc_device *device;
    const char *name;
    const Register *registers;
    Slot *slots, *moving;
} Machine;

static void drop(Object *object) {
    if (!object || --object->references) return;
    for (size_t k = 0; k < object->capacity; k++) drop(object->entries[k].slot.object);
    release(object->array.memory);
    free(object->entries);
    free(object);
}

static Slot shared(Slot slot) {
    if (slot.object) slot.object->references++;
    return slot;
}

/* It takes over the value's reference. */
static void assign(Slot *slot, Slot value) {
    drop(slot->object);
    *slot = value;
}

static const Slot NOTHING = {{0}, NULL};

/* A new table, or with an array, one more view of its memory. */
static kcc_status hold(const Machine *machine, int number, const kcc_array *array) {
    Slot slot = {{0}, (Object *)calloc(1, sizeof(Object))};
    if (!slot.object) return no_host_memory(machine->device);
    slot.object->references = 1;
    if (array) slot.object->array = *array, array->memory->references++;
    assign(&machine->slots[number], slot);
    return KCC_OK;
}

/* For an array that has just been made. */
static kcc_status hand_over(const Machine *machine, int number, kcc_array *array) {
    kcc_status status = hold(machine, number, array);
    kcc_free(array);
    return status;
}

static const kcc_array *array_in(const Machine *machine, int number) {
    return number >= 0 && machine->slots[number].object ? &machine->slots[number].object->array : NULL;
}

static Entry *find_entry(Entry *entries, size_t capacity, int64_t key) {
    size_t place = (size_t)((uint64_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    while (entries[place %= capacity].is_used && entries[place].key != key) place++;
    return &entries[place];
}

static kcc_status put_entry(const Machine *machine, Object *table, int64_t key, Slot value) {
    if (2 * table->size >= table->capacity) {
        size_t capacity = 2 * table->capacity + 8;
        Entry *entries = (Entry *)calloc(capacity, sizeof *entries);
        if (!entries) return no_host_memory(machine->device);
        for (size_t k = 0; k < table->capacity; k++) {
            if (table->entries[k].is_used) *find_entry(entries, capacity, table->entries[k].key) = table->entries[k];
        }
        free(table->entries);
        table->entries = entries;
        table->capacity = capacity;
    }
    Entry *entry = find_entry(table->entries, table->capacity, key);
    table->size += !entry->is_used;
    entry->is_used = 1;
    entry->key = key;
    assign(&entry->slot, shared(value));
    return KCC_OK;
}

static kcc_status report(const Machine *machine, const Instruction *instruction) {
    char *values = (char *)machine->moving;
    Text owner = {""};
    append(&owner, "program '%s'", machine->name);
    if (instruction->op == OP_PRINT) TRY(synchronize(machine->device));
    for (int k = 0; k < instruction->arg_count; k++) {
        store_number(instruction->site->types[k], values + 8 * k, machine->slots[instruction->args[k]].number);
    }
    if (instruction->op != OP_PRINT) return describe_fault(machine->device, owner.letters, instruction->site, values);
    print_line(owner.letters, instruction->site, values);
    return KCC_OK;
}

static kcc_status check_indices(const Machine *machine, const Instruction *instruction) {
    for (int k = 0, rank = instruction->arg_count / 2; k < rank; k++) {
        int64_t index = machine->slots[instruction->args[k]].number.i;
        int64_t extent = machine->slots[instruction->args[rank + k]].number.i;
        int is_huge = index < 0 && !is_signed(machine->registers[instruction->args[k]].type);
        if (is_huge || index < times(extent, -instruction->detail) || index >= extent) {
            return report(machine, instruction);
        }
    }
    return KCC_OK;
}

static kcc_status make_view(const Machine *machine, const Instruction *instruction, kcc_array view) {
    int axis = (int)instruction->detail;
    if (instruction->op == OP_UNSQUEEZE) {
        memmove(view.shape + 1, view.shape, (size_t)view.rank * sizeof *view.shape);
        memmove(view.strides + 1, view.strides, (size_t)view.rank++ * sizeof *view.strides);
        view.shape[0] = 1;
        view.strides[0] = 0;
        return hold(machine, instruction->results[0], &view);
    }
    int64_t first = machine->slots[instruction->args[1]].number.i;
    int64_t size = instruction->op == OP_SLICE ? machine->slots[instruction->args[2]].number.i : 1;
    first += first < 0 ? view.shape[axis] : 0;
    if (size < 0 || (size && (first < 0 || first > view.shape[axis] - size))) {
        return fail(machine->device, KCC_FAULT,
                    "program '%s': a view is out of range: build without --unchecked to find it", machine->name);
    }
    view.address += size ? (uint64_t)first * (uint64_t)view.strides[axis] : 0;
    view.shape[axis] = size;
    if (instruction->op == OP_INDEX) view = slice_of(&view, axis, 0);
    return hold(machine, instruction->results[0], &view);
}

static kcc_status read_cell(const Machine *machine, const kcc_array *array, Number *number) {
    kcc_device *device = machine->device;
    uint64_t bits = 0;
    TRY(synchronize(device));
    if (array) {
        TRY(device->driver->download(device, array->memory->block, array->address, &bits,
                                     (size_t)size_of(array->type)));
    }
    *number = load_number(array ? array->type : KCC_I64, &bits);
    return KCC_OK;
}

/* All at once, since a result's register may be an argument's too. */
static kcc_status move_or_duplicate(const Machine *machine, const Instruction *instruction) {
    for (int k = 0; k < instruction->arg_count; k++) machine->moving[k] = shared(machine->slots[instruction->args[k]]);
    for (int k = 0; k < instruction->arg_count; k++) {
        assign(&machine->slots[instruction->results[k]], machine->moving[k]);
    }
    for (int k = 0; instruction->op == OP_DUPLICATE && k < instruction->result_count; k++) {
        const kcc_array *source = array_in(machine, instruction->results[k]);
        kcc_array copy;
        if (!source) continue;
        TRY(duplicate(machine->device, source, &copy));
        TRY(hand_over(machine, instruction->results[k], &copy));
    }
    return KCC_OK;
}

static kcc_status launch_kernel(const Machine *machine, const Instruction *instruction) {
    const Program *program = instruction->program;
    const Frame *frame = &machine->device->frames[machine->device->depth];
    for (int k = 0; k < program->view_count; k++) {
        const kcc_array *array = frame->operands[k].given = array_in(machine, instruction->args[k]);
        for (int axis = 0; array && axis < array->rank; axis++) {
            if (fits_index(program->kernel, array->shape[axis])) continue;
            return too_long(machine->device, program->kernel, "an axis of ", program->views[k].name,
                            array->shape[axis]);
        }
    }
    for (int k = program->view_count; k < instruction->arg_count; k++) {
        frame->facts[k - program->view_count] = machine->slots[instruction->args[k]].number;
    }
    return run_program(machine->device, program, (int)instruction->detail);
}

static kcc_status run_on_arrays(const Machine *machine, const Instruction *instruction) {
    kcc_device *device = machine->device;
    int op = instruction->op, result = instruction->result_count ? instruction->results[0] : 0;
    const kcc_array *first = instruction->arg_count ? array_in(machine, instruction->args[0]) : NULL;
    const kcc_array *second = instruction->arg_count > 1 ? array_in(machine, instruction->args[1]) : NULL;
    int64_t shape[KCC_MAX_RANK] = {0};
    kcc_array made;
    switch (op) {
    case OP_NEW:
        for (int k = 0; k < instruction->arg_count; k++) {
            shape[k] = larger(machine->slots[instruction->args[k]].number.i, 0);
        }
        TRY(new_array(device, machine->registers[result].type, instruction->arg_count, shape, &made));
        return hand_over(machine, result, &made);
    case OP_EXTENT:
        machine->slots[result].number.i = first ? first->shape[instruction->detail] : 0;
        return KCC_OK;
    case OP_READ: return read_cell(machine, first, &machine->slots[result].number);
    case OP_COPY:
    case OP_ADD_TO:
    case OP_CLEAR:
        if (first && second) return copy_array(device, op == OP_COPY ? COPYING : ADDING, first, second);
        return first && op != OP_ADD_TO ? fill_array(device, first, NULL) : KCC_OK;
    }
    if (first) return make_view(machine, instruction, *first);
    assign(&machine->slots[result], NOTHING);
    return KCC_OK;
}

static kcc_status run_block(const Machine *machine, const Instruction *body, int size);

static kcc_status run_for(const Machine *machine, const Instruction *instruction) {
    Slot *slots = machine->slots;
    int type = machine->registers[instruction->results[0]].type, is_rising = instruction->detail > 0;
    int64_t index = slots[instruction->args[0]].number.i, stop = slots[instruction->args[1]].number.i;
    if (!(is_rising ? is_less(type, index, stop) : is_less(type, stop, index))) return KCC_OK;
    uint64_t distance = is_rising ? (uint64_t)stop - (uint64_t)index : (uint64_t)index - (uint64_t)stop;
    for (uint64_t turn = 0; turn <= (distance - 1) / magnitude(instruction->detail); turn++) {
        slots[instruction->results[0]].number = integer(type, (uint64_t)index + turn * (uint64_t)instruction->detail);
        TRY(run_block(machine, instruction->blocks[0], instruction->block_sizes[0]));
        if (!slots[instruction->args[2]].number.i) break;
    }
    return KCC_OK;
}

static kcc_status run_instruction(const Machine *machine, const Instruction *instruction) {
    Slot *slots = machine->slots;
    const int *args = instruction->args, *results = instruction->results;
    Object *table = instruction->arg_count ? slots[args[0]].object : NULL;
    if (instruction->op < OP_SELECT) {
        int last = args[instruction->arg_count - 1];
        slots[results[0]].number = compute(instruction->op, machine->registers[last].type,
                                           machine->registers[results[0]].type, slots[args[0]].number,
                                           slots[last].number);
        return KCC_OK;
    }
    switch (instruction->op) {
    case OP_SELECT: assign(&slots[results[0]], shared(slots[args[slots[args[0]].number.i ? 1 : 2]])); return KCC_OK;
    case OP_MOVE:
    case OP_DUPLICATE: return move_or_duplicate(machine, instruction);
    case OP_FREE:
        for (int k = 0; k < instruction->arg_count; k++) assign(&slots[args[k]], NOTHING);
        return KCC_OK;
    case OP_IF: {
        int arm = !slots[args[0]].number.i;
        return run_block(machine, instruction->blocks[arm], instruction->block_sizes[arm]);
    }
    case OP_FOR: return run_for(machine, instruction);
    case OP_LOOP:
        do TRY(run_block(machine, instruction->blocks[0], instruction->block_sizes[0]));
        while (slots[args[0]].number.i);
        return KCC_OK;
    case OP_TABLE: return hold(machine, results[0], NULL);
    case OP_PUT: return table ? put_entry(machine, table, slots[args[1]].number.i, slots[args[2]]) : KCC_OK;
    case OP_GET: {
        int is_empty = !table || !table->capacity;
        Slot found = is_empty ? NOTHING : find_entry(table->entries, table->capacity, slots[args[1]].number.i)->slot;
        assign(&slots[results[0]], shared(found));
        return KCC_OK;
    }
    case OP_FAULT:
    case OP_PRINT: return report(machine, instruction);
    case OP_CHECK: return check_indices(machine, instruction);
    }
    return run_on_arrays(machine, instruction);
}

static kcc_status run_block(const Machine *machine, const Instruction *body, int size) {
    for (int k = 0; k < size; k++) {
        TRY(body[k].op == OP_LAUNCH ? launch_kernel(machine, &body[k]) : run_instruction(machine, &body[k]));
    }
    return KCC_OK;
}

static kcc_status start_register(const Machine *machine, int number, const Frame *frame) {
    const Register *own = &machine->registers[number];
    Number *value = &machine->slots[number].number;
    if (own->start == START_VIEW && frame->operands[own->source].array) {
        return hold(machine, number, frame->operands[own->source].array);
    }
    if (own->start == START_BITS && own->bits) *value = load_number(own->type, &own->bits);
    if (own->start == START_NODE) *value = integer(own->type, (uint64_t)frame->nodes[own->source]);
    if (own->start == START_FACT) *value = frame->facts[own->source];
    if (own->start == START_FACT && !is_float(own->type)) *value = integer(own->type, (uint64_t)value->i);
    if (own->start == START_TARGET) value->i = own->source == machine->device->target;
    return KCC_OK;
}

static kcc_status run_script(kcc_device *device, const Program *program, const Script *script, const Frame *frame) {
    Slot *slots = (Slot *)calloc((size_t)script->register_count + (size_t)script->most_args + 1, sizeof *slots);
    if (!slots) return no_host_memory(device);
    Machine machine = {device, program->kernel->name, script->registers, slots, slots + script->register_count};
    kcc_status status = KCC_OK;
    for (int k = 0; !status && k < script->register_count; k++) status = start_register(&machine, k, frame);
    if (!status) status = run_block(&machine, script->body, script->size);
    for (int k = 0; k < script->register_count; k++) drop(slots[k].object);
    free(slots);
    return status;
}
