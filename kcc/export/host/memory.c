/*
 * A device's memory. Work runs in order, so what is freed can be used again at once.
 * Small pieces share slabs, since a Vulkan device may allow only 4,096 allocations.
 */

enum {
    SMALLEST = 256, LARGEST_SMALL = SMALLEST << (SIZE_CLASSES - 1), SLAB_BYTES = 4 << 20, MOST_FREE_BYTES = 1 << 29
};

static int size_class(uint64_t size) {
    int number = 0;
    while ((uint64_t)SMALLEST << number < size) number++;
    return number;
}

static Memory *new_record(kcc_device *device) {
    Memory *memory = (Memory *)calloc(1, sizeof *memory);
    if (!memory) return NULL;
    memory->device = device;
    memory->references = 1;
    memory->next = device->memories;
    if (memory->next) memory->next->previous = memory;
    return device->memories = memory;
}

static void free_record(Memory *memory) {
    kcc_device *device = memory->device;
    if (memory->block && memory->block != &memory->foreign && memory->size > LARGEST_SMALL) {
        device->driver->release(device, memory->block);
        free(memory->block);
    }
    *(memory->previous ? &memory->previous->next : &device->memories) = memory->next;
    if (memory->next) memory->next->previous = memory->previous;
    free(memory);
}

static kcc_status trim_memory(kcc_device *device) {
    if (device->free_large) TRY(device->driver->wait(device));
    while (device->free_large) {
        Memory *memory = device->free_large;
        device->free_large = memory->next_free;
        free_record(memory);
    }
    device->free_bytes = 0;
    return KCC_OK;
}

static kcc_status new_block(kcc_device *device, uint64_t size, Block **made) {
    if (device->free_bytes > MOST_FREE_BYTES) TRY(trim_memory(device));
    Block *block = (Block *)calloc(1, sizeof *block);
    if (!block) return no_host_memory(device);
    block->size = size;
    kcc_status status = device->driver->allocate(device, block);
    if (status == KCC_OUT_OF_MEMORY && device->free_large && !trim_memory(device)) {
        status = device->driver->allocate(device, block);
    }
    if (status) free(block);
    else *made = block;
    return status;
}

static kcc_status place_memory(kcc_device *device, Memory *memory) {
    if (memory->size > LARGEST_SMALL) {
        TRY(new_block(device, memory->size, &memory->block));
        memory->address = memory->block->address;
        return KCC_OK;
    }
    if (!device->slabs || device->slab_used + memory->size > SLAB_BYTES) {
        Block *slab = NULL;
        TRY(new_block(device, SLAB_BYTES, &slab));
        slab->next = device->slabs;
        device->slabs = slab;
        device->slab_used = 0;
    }
    memory->block = device->slabs;
    memory->address = device->slabs->address + device->slab_used;
    device->slab_used += memory->size;
    return KCC_OK;
}

static kcc_status allocate(kcc_device *device, int64_t bytes, Memory **made) {
    if (bytes >= INT64_C(1) << 48) return fail(device, KCC_OUT_OF_MEMORY, "no device has memory for so large an array");
    /* Large sizes go up in eighths of a power of two, so that similar ones match. */
    int number = size_class((uint64_t)bytes);
    uint64_t step = number < SIZE_CLASSES ? (uint64_t)SMALLEST << number : (uint64_t)SMALLEST / 16 << number;
    uint64_t size = ((uint64_t)larger(bytes, 1) + step - 1) / step * step;
    Memory **link = number < SIZE_CLASSES ? &device->free_small[number] : &device->free_large;
    while (*link && (*link)->size != size) link = &(*link)->next_free;
    Memory *memory = *link;
    if (memory) {
        *link = memory->next_free;
        memory->references = 1;
        device->free_bytes -= size > LARGEST_SMALL ? size : 0;
    } else {
        if (!(memory = new_record(device))) return no_host_memory(device);
        memory->size = size;
        kcc_status status = place_memory(device, memory);
        if (status) return free_record(memory), status;
    }
    *made = memory;
    return KCC_OK;
}

static void release(Memory *memory) {
    if (!memory || --memory->references) return;
    kcc_device *device = memory->device;
    if (memory->block == &memory->foreign) {
        free_record(memory);
        return;
    }
    Memory **list = memory->size > LARGEST_SMALL ? &device->free_large : &device->free_small[size_class(memory->size)];
    device->free_bytes += memory->size > LARGEST_SMALL ? memory->size : 0;
    memory->next_free = *list;
    *list = memory;
}

/* Copies an argument block to the device, for the next dispatch. Whatever uses that memory again comes after it. */
static kcc_status place_block(kcc_device *device, const void *block, int size, uint64_t *address) {
    Memory *copy = NULL;
    TRY(allocate(device, size, &copy));
    kcc_status status = device->driver->upload(device, copy->block, *address = copy->address, block, (size_t)size);
    release(copy);
    return status;
}

static void free_all_memory(kcc_device *device) {
    while (device->memories) free_record(device->memories);
    while (device->slabs) {
        Block *slab = device->slabs;
        device->slabs = slab->next;
        device->driver->release(device, slab);
        free(slab);
    }
    memset(device->free_small, 0, sizeof device->free_small);
}
