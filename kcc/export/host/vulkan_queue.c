/*
 * Work on a Vulkan device. Commands go in batches, with a barrier before each, so they take effect in order.
 * The batches form a ring. Each has its own staging memory, which is free again when the ring comes round to it.
 */

enum { BATCHES = 4, STAGING_BYTES = 4 << 20, MOST_COMMANDS = 64, MOST_WORK = 1 << 26, PUSHED_BYTES = 128 };

typedef struct Batch { void *commands; uint64_t fence; int is_running; } Batch;

typedef struct Vulkan {
    VulkanFunctions vk;
    void *library, *(*find)(void *instance, const char *name);
    kcc_vulkan handles;
    int owns_device, is_discrete, is_software;
    uint32_t constants[2]; /* whether it is lavapipe, and whether it fuses multiply-adds */
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t layout, pool;
    Block staging;
    char *mapped;
    Batch batches[BATCHES];
    int current, commands;
    uint64_t work, staged;
} Vulkan;

static Vulkan *vulkan_of(const kcc_device *device) { return (Vulkan *)device->state; }

static kcc_status vulkan_check(kcc_device *device, int result, const char *action) {
    if (result >= 0) return KCC_OK;
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
        return fail(device, KCC_OUT_OF_MEMORY, "Vulkan has no memory to %s", action);
    }
    return fail(device, KCC_DRIVER_ERROR, "Vulkan failed to %s, with error %d", action, result);
}

/* The first barrier of a batch and the last take in the caller's own work on the queue. */
static void put_barrier(const Vulkan *v, uint32_t before, uint32_t after) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    const uint32_t own = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    v->vk.barrier(v->batches[v->current].commands, own | before, own | after, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static kcc_status finish_batch(kcc_device *device, Batch *batch) {
    Vulkan *v = vulkan_of(device);
    if (!batch->is_running) return KCC_OK;
    TRY(vulkan_check(device, v->vk.wait(v->handles.device, 1, &batch->fence, 1, UINT64_MAX), "finish its work"));
    batch->is_running = 0;
    return vulkan_check(device, v->vk.reset(v->handles.device, 1, &batch->fence), "reset a fence");
}

static kcc_status vulkan_submit(kcc_device *device) {
    Vulkan *v = vulkan_of(device);
    Batch *batch = &v->batches[v->current];
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, NULL, {0}, 1, &batch->commands, {0}};
    if (!v->commands) return KCC_OK;
    put_barrier(v, 0, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT);
    v->commands = 0;
    v->work = v->staged = 0;
    v->current = (v->current + 1) % BATCHES;
    TRY(vulkan_check(device, v->vk.end(batch->commands), "record commands"));
    TRY(vulkan_check(device, v->vk.submit(v->handles.queue, 1, &info, batch->fence), "start its work"));
    batch->is_running = 1;
    return KCC_OK;
}

static kcc_status vulkan_wait(kcc_device *device) {
    TRY(vulkan_submit(device));
    for (int k = 0; k < BATCHES; k++) TRY(finish_batch(device, &vulkan_of(device)->batches[k]));
    return KCC_OK;
}

/* Makes room for a command, and for so many bytes of staging memory. */
static kcc_status next_command(kcc_device *device, uint64_t work, uint64_t staged, void **commands) {
    Vulkan *v = vulkan_of(device);
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                     VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, NULL};
    if (v->commands >= MOST_COMMANDS || v->work >= MOST_WORK || v->staged + staged > STAGING_BYTES) {
        TRY(vulkan_submit(device));
    }
    *commands = v->batches[v->current].commands;
    if (!v->commands) {
        TRY(finish_batch(device, &v->batches[v->current]));
        TRY(vulkan_check(device, v->vk.begin(*commands, &info), "record commands"));
    }
    put_barrier(v, v->commands++ ? 0 : (uint32_t)VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0);
    v->work += work;
    v->staged += staged;
    return KCC_OK;
}

static uint64_t buffer_address(const Vulkan *v, uint64_t buffer) {
    VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer};
    return v->vk.get_address(v->handles.device, &info);
}

static void vulkan_release(kcc_device *device, Block *block) {
    const Vulkan *v = vulkan_of(device);
    v->vk.destroy_buffer(v->handles.device, block->buffer, NULL);
    v->vk.free_memory(v->handles.device, block->allocation, NULL);
    block->buffer = block->allocation = 0;
}

/* In the first kind of memory that has the properties, and has room. */
static kcc_status new_buffer(kcc_device *device, Block *block, uint32_t properties) {
    const Vulkan *v = vulkan_of(device);
    const uint32_t usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                           VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, NULL, 0, block->size, usage, {0}};
    VkMemoryAllocateFlagsInfo flags = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, NULL, VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT, 0};
    VkMemoryRequirements needs = {0, 0, 0};
    int result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (uint32_t type = 0; result && type < v->memory.memoryTypeCount; type++) {
        const VkMemoryType *kind = &v->memory.memoryTypes[type];
        if (~kind->propertyFlags & properties || block->size > v->memory.memoryHeaps[kind->heapIndex].size) continue;
        if (!block->buffer && v->vk.create_buffer(v->handles.device, &info, NULL, &block->buffer)) break;
        v->vk.get_requirements(v->handles.device, block->buffer, &needs);
        VkMemoryAllocateInfo asked = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
        if (needs.memoryTypeBits >> type & 1) {
            result = v->vk.allocate_memory(v->handles.device, &asked, NULL, &block->allocation);
        }
        if (result) block->allocation = 0;
    }
    if (!result) result = v->vk.bind_memory(v->handles.device, block->buffer, block->allocation, 0);
    if (result) vulkan_release(device, block);
    else block->address = buffer_address(v, block->buffer);
    return vulkan_check(device, result, "allocate");
}

/* An integrated GPU's own heap may be a small part of the one memory. A card would crawl in the host's. */
static kcc_status vulkan_allocate(kcc_device *device, Block *block) {
    kcc_status status = new_buffer(device, block, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    return status && !vulkan_of(device)->is_discrete ? new_buffer(device, block, 0) : status;
}

static kcc_status vulkan_copy(kcc_device *device, const Block *to, uint64_t target, const Block *from, uint64_t source,
                              uint64_t size) {
    VkBufferCopy region = {source - from->address, target - to->address, size};
    void *commands;
    TRY(next_command(device, size, 0, &commands));
    vulkan_of(device)->vk.copy(commands, from->buffer, to->buffer, 1, &region);
    return KCC_OK;
}

/* From `in`, or else to `out`. */
static kcc_status stage_bytes(kcc_device *device, const Block *block, uint64_t address, const char *in,
                              char *out, size_t size) {
    Vulkan *v = vulkan_of(device);
    for (size_t done = 0, count; done < size; done += count) {
        void *commands;
        count = size - done < STAGING_BYTES ? size - done : (size_t)STAGING_BYTES;
        TRY(next_command(device, count, count, &commands));
        uint64_t staged = (uint64_t)v->current * STAGING_BYTES + v->staged - count,
                 own = address - block->address + done;
        VkBufferCopy region = {in ? staged : own, in ? own : staged, count};
        v->vk.copy(commands, in ? v->staging.buffer : block->buffer, in ? block->buffer : v->staging.buffer,
                   1, &region);
        if (in) memcpy(v->mapped + staged, in + done, count);
        else {
            TRY(vulkan_wait(device));
            memcpy(out + done, v->mapped + staged, count);
        }
    }
    return KCC_OK;
}

static kcc_status vulkan_upload(kcc_device *device, const Block *block, uint64_t address, const void *data,
                                size_t size) {
    return stage_bytes(device, block, address, (const char *)data, NULL, size);
}

static kcc_status vulkan_download(kcc_device *device, const Block *block, uint64_t address, void *data, size_t size) {
    return stage_bytes(device, block, address, NULL, (char *)data, size);
}

/* Vulkan fills only whole words. */
static kcc_status vulkan_clear(kcc_device *device, const Block *block, uint64_t address, uint64_t size) {
    const uint32_t zero = 0;
    uint64_t head = (uint64_t)smaller((int64_t)((block->address - address) % 4), (int64_t)size),
             tail = (size - head) % 4;
    void *commands;
    TRY(vulkan_upload(device, block, address, &zero, (size_t)head));
    TRY(vulkan_upload(device, block, address + size - tail, &zero, (size_t)tail));
    if (size == head + tail) return KCC_OK;
    TRY(next_command(device, size, 0, &commands));
    vulkan_of(device)->vk.fill(commands, block->buffer, address + head - block->address, size - head - tail, 0);
    return KCC_OK;
}

static kcc_status vulkan_load(kcc_device *device, const Variant *variant, Routine *routine) {
    const Vulkan *v = vulkan_of(device);
    const File *file = &package.files[variant->file];
    const VkSpecializationMapEntry entries[2] = {{0, 0, 4}, {1, 4, 4}};
    VkSpecializationInfo constants = {2, entries, sizeof v->constants, v->constants};
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, file->size, file->words};
    uint32_t flags =
        strstr(variant->features, "subgroups_") ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0;
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, NULL, 0,
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, NULL, flags, VK_SHADER_STAGE_COMPUTE_BIT, 0,
         variant->entry, &constants},
        v->layout, {0}};
    TRY(vulkan_check(device, v->vk.create_module(v->handles.device, &code, NULL, &info.stage.module), "read a kernel"));
    int result = v->vk.create_pipelines(v->handles.device, 0, 1, &info, NULL, &routine->object);
    v->vk.destroy_module(v->handles.device, info.stage.module, NULL);
    return vulkan_check(device, result, "compile a kernel");
}

static kcc_status vulkan_dispatch(kcc_device *device, const Variant *variant, Routine *routine, void *block, int size,
                                  uint32_t points) {
    const Vulkan *v = vulkan_of(device);
    uint32_t groups = (points - 1) / variant->group_points + 1;
    uint64_t address = 0;
    void *commands;
    if (!variant->is_inline) TRY(place_block(device, block, size, &address));
    TRY(next_command(device, (uint64_t)groups * variant->group_size, 0, &commands));
    v->vk.bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE, routine->object);
    if (size) {
        v->vk.push(commands, v->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, address ? 8 : (uint32_t)size,
                   address ? &address : block);
    }
    v->vk.dispatch(commands, groups, 1, 1);
    return KCC_OK;
}
