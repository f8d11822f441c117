/* Opens a Vulkan device, or adopts the caller's, and finds its features. */

enum { ANY_GPU = -1, MOST_LISTED = 256 };

/* Each struct of features, and the extension that it needs. */
static const struct { uint32_t type; const char *extension; } FEATURE_STRUCTS[] = {
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, NULL},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, NULL},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, NULL},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES, "VK_EXT_subgroup_size_control"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT, "VK_EXT_shader_atomic_float"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, "VK_KHR_cooperative_matrix"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR, "VK_KHR_shader_bfloat16"},
    /* Only a caller's device may have these. */
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, NULL},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, NULL},
};
enum { OWN_STRUCTS = 7 };

/* Each feature's struct, its place there, and its name: that in the manifest, or else Vulkan's own. */
static const struct { int kind, place; const char *name; } SWITCHES[] = {
    {0, 39, "f64"}, {0, 40, "shaderInt64"}, {0, 41, "int16"}, {1, 0, "storage16"}, {2, 2, "storage8"},
    {2, 5, "atomic64"}, {2, 6, "shared_atomic64"}, {2, 7, "shaderFloat16"}, {2, 8, "int8"},
    {2, 38, "bufferDeviceAddress"}, {2, 41, "vulkanMemoryModel"}, {2, 42, "vulkanMemoryModelDeviceScope"},
    {3, 1, "computeFullSubgroups"}, {4, 1, "atomic_add_f32"}, {4, 3, "atomic_add_f64"},
    {4, 5, "shared_atomic_add_f32"}, {4, 7, "shared_atomic_add_f64"}, {5, 0, "cooperativeMatrix"},
    {6, 0, "shaderBFloat16Type"}, {6, 2, "shaderBFloat16CooperativeMatrix"}, {7, 8, "computeFullSubgroups"},
    {8, 0, "bufferDeviceAddress"},
};

static VkPhysicalDeviceProperties properties_of(const Vulkan *v, void *hardware, void *more) {
    VkPhysicalDeviceProperties2 found;
    memset(&found, 0, sizeof found);
    found.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
    found.pNext = more;
    v->vk.get_properties(hardware, &found);
    return found.properties;
}

static void note_switches(kcc_device *device, const void *chain) {
    while (chain) {
        /* A caller's struct may be shorter than a `Features`. */
        const char *bytes = (const char *)chain;
        for (int k = 0; k < COUNT(SWITCHES); k++) {
            int is_own = load_number(KCC_U32, bytes).i == FEATURE_STRUCTS[SWITCHES[k].kind].type;
            if (!is_own || !load_number(KCC_U32, bytes + offsetof(Features, has) + 4 * SWITCHES[k].place).i) continue;
            append(&device->features, "%s ", SWITCHES[k].name);
        }
        memcpy(&chain, bytes + offsetof(Features, pNext), sizeof chain);
    }
}

static void note_matrices(kcc_device *device) {
    const Vulkan *v = vulkan_of(device);
    const struct { const char *name, *needs; uint32_t depth, operand, sum; } shapes[] = {
        {"matrix_f16", "shaderFloat16 ", 16, VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR},
        {"matrix_bf16", "shaderBFloat16Type shaderBFloat16CooperativeMatrix ", 16, VK_COMPONENT_TYPE_BFLOAT16_KHR,
         VK_COMPONENT_TYPE_FLOAT32_KHR},
        {"matrix_i8", "int8 ", 32, VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR},
    };
    VkCooperativeMatrixPropertiesKHR offers[MOST_LISTED];
    int (*list)(void *, uint32_t *, VkCooperativeMatrixPropertiesKHR *) = NULL;
    uint32_t count = MOST_LISTED;
    if (find_functions(device, &list, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", v->find,
                       v->handles.instance)) return;
    memset(offers, 0, sizeof offers);
    for (int k = 0; k < MOST_LISTED; k++) offers[k].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
    if (list(v->handles.physical_device, &count, offers) < 0) return;
    for (const VkCooperativeMatrixPropertiesKHR *x = offers; x < offers + count; x++) {
        if (x->MSize != 16 || x->NSize != 16 || x->scope != VK_SCOPE_SUBGROUP_KHR || x->saturatingAccumulation) {
            continue;
        }
        for (int k = 0; k < COUNT(shapes) && x->AType == x->BType && x->CType == x->ResultType; k++) {
            int matches = x->KSize == shapes[k].depth && x->AType == shapes[k].operand && x->CType == shapes[k].sum;
            if (matches && !lacking_feature(device, shapes[k].needs)) append(&device->features, "%s ", shapes[k].name);
        }
    }
}

static void note_properties(kcc_device *device) {
    Vulkan *v = vulkan_of(device);
    Text *features = &device->features;
    VkPhysicalDeviceVulkan12Properties v12 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, NULL, 0, {0}, 0, 0, {0}};
    VkPhysicalDeviceSubgroupProperties lanes = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, &v12, 0, 0, 0, 0};
    VkPhysicalDeviceProperties basic = properties_of(v, v->handles.physical_device, &lanes);
    const uint32_t ops = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    int has_subgroups = !lacking_feature(device, "computeFullSubgroups ") && !(~lanes.supportedOperations & ops) &&
                        lanes.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT && lanes.subgroupSize >= 8;
    v->is_discrete = basic.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    v->is_software = basic.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    v->constants[0] = v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
    device->most_groups = basic.limits.maxComputeWorkGroupCount[0];
    device->most_threads = v->is_discrete || v->is_software ? 1 << 26 : 1 << 22;
    for (uint32_t size = 32; size <= 1024; size *= 2) {
        int fits = size <= basic.limits.maxComputeWorkGroupInvocations &&
                   size <= basic.limits.maxComputeWorkGroupSize[0];
        if (size >= 256 && fits) append(features, "group_%u ", size);
        if (size <= 128 && has_subgroups && lanes.subgroupSize <= size) append(features, "subgroups_%u ", size);
    }
    for (uint32_t size = 32; size <= basic.limits.maxComputeSharedMemorySize / 1024 && size <= 256; size += 16) {
        append(features, "shared_%uk ", size);
    }
    if (v12.shaderSignedZeroInfNanPreserveFloat32) append(features, "ieee_f32 ");
    if (v12.shaderSignedZeroInfNanPreserveFloat64) append(features, "ieee_f64 ");
    if (v12.driverID != VK_DRIVER_ID_MOLTENVK) append(features, "address_arithmetic ");
    if (!v->constants[0]) append(features, "many_barriers deep_nesting ");
    if (lanes.subgroupSize == 32 &&
        !lacking_feature(device, "subgroups_32 cooperativeMatrix vulkanMemoryModel vulkanMemoryModelDeviceScope ")) {
        note_matrices(device);
    }
    v->vk.get_memory(v->handles.physical_device, &v->memory);
}

/* Cards come first, and software last. */
static kcc_status choose_hardware(kcc_device *device, int number) {
    Vulkan *v = vulkan_of(device);
    void *all[MOST_LISTED];
    uint32_t count = MOST_LISTED;
    int skipped = 0;
    if (v->vk.list_devices(v->handles.instance, &count, all) < 0) count = 0;
    for (int rank = 0; rank < (number == ANY_GPU ? 2 : 3); rank++) {
        for (uint32_t k = 0; k < count; k++) {
            VkPhysicalDeviceProperties basic = properties_of(v, all[k], NULL);
            int own = basic.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
                ? 0 : 1 + (basic.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU);
            if (own != rank || basic.apiVersion < VK_API_VERSION_1_2 || skipped++ < number) continue;
            v->handles.physical_device = all[k];
            return KCC_OK;
        }
    }
    return fail(device, KCC_UNAVAILABLE, "no driver offers such a Vulkan 1.2 device");
}

/* One that computes, and if it can be had, that does not also draw the desktop. */
static uint32_t choose_family(const Vulkan *v) {
    VkQueueFamilyProperties families[MOST_LISTED];
    uint32_t count = MOST_LISTED, chosen = 0;
    v->vk.list_families(v->handles.physical_device, &count, families);
    for (uint32_t k = 0; k < count; k++) {
        if (!(families[k].queueFlags & VK_QUEUE_COMPUTE_BIT)) continue;
        if (!(families[k].queueFlags & VK_QUEUE_GRAPHICS_BIT)) return k;
        chosen = k;
    }
    return chosen;
}

/* Links the structs that the hardware knows, and gives how many extensions they need. */
static uint32_t chain_features(const Vulkan *v, Features *structs, const char **extensions) {
    uint32_t count = 0, needed = 0;
    v->vk.list_extensions(v->handles.physical_device, NULL, &count, NULL);
    VkExtensionProperties *offered = (VkExtensionProperties *)calloc(count + 1, sizeof *offered);
    if (!offered || v->vk.list_extensions(v->handles.physical_device, NULL, &count, offered) < 0) count = 0;
    memset(structs, 0, OWN_STRUCTS * sizeof *structs);
    for (int kind = 0, last = 0; kind < OWN_STRUCTS; kind++) {
        const char *name = FEATURE_STRUCTS[kind].extension;
        uint32_t k = 0;
        while (name && k < count && strcmp(offered[k].extensionName, name)) k++;
        structs[kind].sType = FEATURE_STRUCTS[kind].type;
        if (!kind || (name && k == count)) continue;
        if (name) extensions[needed++] = name;
        structs[last].pNext = &structs[kind];
        last = kind;
    }
    free(offered);
    return needed;
}

static kcc_status create_device(kcc_device *device) {
    Vulkan *v = vulkan_of(device);
    Features structs[OWN_STRUCTS], offered[OWN_STRUCTS];
    const char *extensions[OWN_STRUCTS];
    const float priority = 1;
    uint32_t count = chain_features(v, structs, extensions);
    v->vk.get_features(v->handles.physical_device, structs);
    memcpy(offered, structs, sizeof offered);
    for (int kind = 0; kind < OWN_STRUCTS; kind++) memset(structs[kind].has, 0, sizeof structs[kind].has);
    for (int k = 0; k < COUNT(SWITCHES) && SWITCHES[k].kind < OWN_STRUCTS; k++) {
        structs[SWITCHES[k].kind].has[SWITCHES[k].place] = offered[SWITCHES[k].kind].has[SWITCHES[k].place];
    }
    note_switches(device, structs);
    v->handles.queue_family = choose_family(v);
    VkDeviceQueueCreateInfo queue = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, v->handles.queue_family, 1, &priority};
    VkDeviceCreateInfo info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, structs, 0, 1, &queue, {0}, count, extensions, NULL};
    void *made = NULL;
    TRY(vulkan_check(device, v->vk.create_device(v->handles.physical_device, &info, NULL, &made), "open the device"));
    v->vk.get_queue(v->handles.device = made, v->handles.queue_family, 0, &v->handles.queue);
    return KCC_OK;
}

static kcc_status create_instance(kcc_device *device) {
    Vulkan *v = vulkan_of(device);
    VkApplicationInfo application = {0, NULL, NULL, 0, NULL, 0, VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, NULL, 0, &application, {0}};
    int (*create)(const VkInstanceCreateInfo *, const void *, void **) = NULL;
    void *made = NULL;
    TRY(find_functions(device, &create, "vkCreateInstance", v->find, NULL));
    if (create(&info, NULL, &made)) return fail(device, KCC_UNAVAILABLE, "no Vulkan driver is installed");
    v->handles.instance = made;
    return KCC_OK;
}

static kcc_status create_ring(kcc_device *device) {
    Vulkan *v = vulkan_of(device);
    void *handle = v->handles.device, *mapped = NULL;
    const uint32_t visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSHED_BYTES};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, {0}, 1, &range};
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, v->handles.queue_family};
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL, 0};
    TRY(vulkan_check(device, v->vk.create_layout(handle, &layout, NULL, &v->layout), "make a pipeline layout"));
    TRY(vulkan_check(device, v->vk.create_pool(handle, &pool, NULL, &v->pool), "make a command pool"));
    for (Batch *batch = v->batches; batch < v->batches + BATCHES; batch++) {
        VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, v->pool, 0, 1};
        TRY(vulkan_check(device, v->vk.allocate_commands(handle, &commands, &batch->commands),
                         "make a command buffer"));
        TRY(vulkan_check(device, v->vk.create_fence(handle, &fence, NULL, &batch->fence), "make a fence"));
    }
    v->staging.size = BATCHES * STAGING_BYTES;
    if (new_buffer(device, &v->staging, visible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT)) {
        TRY(new_buffer(device, &v->staging, visible));
    }
    TRY(vulkan_check(device, v->vk.map_memory(handle, v->staging.allocation, 0, v->staging.size, 0, &mapped),
                     "map memory"));
    v->mapped = (char *)mapped;
    return KCC_OK;
}

/* Whether `Fma` rounds once. The square of 1 + e has a term e * e, which is lost if the product is rounded. */
static kcc_status probe_fusing(kcc_device *device, int type, uint32_t *fuses) {
    const Variant *probe = package.probes[type == KCC_F64];
    Routine *routine = &device->routines[probe->number];
    double e = ldexp(1, type == KCC_F64 ? -30 : -15);
    uint64_t cell = 0;
    Memory *memory = NULL;
    store_number(type, &cell, real(type, 1 + e));
    TRY(vulkan_load(device, probe, routine));
    TRY(allocate(device, sizeof cell, &memory));
    TRY(vulkan_upload(device, memory->block, memory->address, &cell, sizeof cell));
    TRY(vulkan_dispatch(device, probe, routine, &memory->address, sizeof memory->address, 1));
    TRY(vulkan_download(device, memory->block, memory->address, &cell, sizeof cell));
    release(memory);
    *fuses &= load_number(type, &cell).f == 2 * e + e * e;
    return KCC_OK;
}

static kcc_status vulkan_open(kcc_device *device, int number, const kcc_vulkan *given) {
    Vulkan *v = (Vulkan *)(device->state = calloc(1, sizeof(Vulkan)));
    if (!v) return no_host_memory(device);
    if (!(v->library = open_library(VULKAN_LIBRARY))) {
        return fail(device, KCC_UNAVAILABLE, "the Vulkan loader is not installed");
    }
    TRY(find_functions(device, &v->find, "vkGetInstanceProcAddr", find_symbol, v->library));
    if (given) v->handles = *given;
    else v->owns_device = 1;
    if (!given) TRY(create_instance(device));
    TRY(find_functions(device, &v->vk, VULKAN_NAMES, v->find, v->handles.instance));
    if (given) note_switches(device, given->features);
    else {
        TRY(choose_hardware(device, number));
        TRY(create_device(device));
    }
    if (lacking_feature(device, "shaderInt64 bufferDeviceAddress ")) {
        return fail(device, KCC_UNAVAILABLE, "the Vulkan device needs shaderInt64 and bufferDeviceAddress");
    }
    note_properties(device);
    TRY(create_ring(device));
    /* A processor's quotients and roots need no correction. */
    uint32_t fuses = !v->is_software;
    if (fuses) TRY(probe_fusing(device, KCC_F32, &fuses));
    if (fuses && !lacking_feature(device, "f64 ")) TRY(probe_fusing(device, KCC_F64, &fuses));
    v->constants[1] = fuses;
    return KCC_OK;
}

static void vulkan_close(kcc_device *device) {
    Vulkan *v = vulkan_of(device);
    if (!v) return;
    void *handle = v->handles.device;
    if (v->layout) {
        for (int k = 0; k < package.variant_count; k++) {
            v->vk.destroy_pipeline(handle, device->routines[k].object, NULL);
        }
        for (int k = 0; k < BATCHES; k++) v->vk.destroy_fence(handle, v->batches[k].fence, NULL);
        vulkan_release(device, &v->staging);
        v->vk.destroy_pool(handle, v->pool, NULL);
        v->vk.destroy_layout(handle, v->layout, NULL);
    }
    if (v->owns_device && handle) v->vk.destroy_device(handle, NULL);
    if (v->owns_device && v->vk.destroy_instance) v->vk.destroy_instance(v->handles.instance, NULL);
    if (v->library) close_library(v->library);
}

static const Driver VULKAN_DRIVER = {"vulkan", succeed, do_nothing, vulkan_allocate, vulkan_release, vulkan_upload,
                                     vulkan_download, vulkan_copy, vulkan_clear, vulkan_load, vulkan_dispatch,
                                     vulkan_submit, vulkan_wait, vulkan_close};
