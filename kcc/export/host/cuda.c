/* The `cuda` device, through NVIDIA's driver. It works in the primary context, as the CUDA runtime does. */

enum { CUDA_OUT_OF_MEMORY = 2, CUDA_MAJOR = 75, CUDA_MINOR = 76, CUDA_DYNAMIC_SHARED_BYTES = 8 };

typedef struct CudaFunctions {
    int (*init)(unsigned);
    int (*version)(int *);
    int (*error_name)(int, const char **);
    int (*get_device)(int *, int);
    int (*attribute)(int *, int, int);
    int (*retain_context)(void **, int);
    int (*release_context)(int);
    int (*get_context)(void **);
    int (*set_context)(void *);
    int (*allocate)(uint64_t *, size_t);
    int (*release)(uint64_t);
    int (*upload)(uint64_t, const void *, size_t, void *);
    int (*download)(void *, uint64_t, size_t, void *);
    int (*copy)(uint64_t, uint64_t, size_t, void *);
    int (*fill)(uint64_t, unsigned char, size_t, void *);
    int (*wait)(void *);
    int (*load)(void **, const void *);
    int (*unload)(void *);
    int (*get_function)(void **, void *, const char *);
    int (*set_attribute)(void *, int, int);
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
} CudaFunctions;

static const char CUDA_NAMES[] =
    "cuInit cuDriverGetVersion cuGetErrorName cuDeviceGet cuDeviceGetAttribute cuDevicePrimaryCtxRetain "
    "cuDevicePrimaryCtxRelease_v2 cuCtxGetCurrent cuCtxSetCurrent cuMemAlloc_v2 cuMemFree_v2 cuMemcpyHtoDAsync_v2 "
    "cuMemcpyDtoHAsync_v2 cuMemcpyDtoDAsync_v2 cuMemsetD8Async cuStreamSynchronize cuModuleLoadData cuModuleUnload "
    "cuModuleGetFunction cuFuncSetAttribute cuLaunchKernel";

typedef struct Cuda { CudaFunctions cu; void *library, *context, *previous, *stream; int ordinal; } Cuda;

static Cuda *cuda_of(const kcc_device *device) { return (Cuda *)device->state; }

static kcc_status cuda_check(kcc_device *device, int result, const char *action) {
    const char *name = NULL;
    if (!result) return KCC_OK;
    cuda_of(device)->cu.error_name(result, &name);
    return fail(device, result == CUDA_OUT_OF_MEMORY ? KCC_OUT_OF_MEMORY : KCC_DRIVER_ERROR, "CUDA failed to %s: %s",
                action, name ? name : "an unknown error");
}

static kcc_status cuda_enter(kcc_device *device) {
    Cuda *cuda = cuda_of(device);
    TRY(cuda_check(device, cuda->cu.get_context(&cuda->previous), "find its context"));
    return cuda->previous == cuda->context ? KCC_OK : cuda_check(device, cuda->cu.set_context(cuda->context), "start");
}

/* Another library's choice of device is put back. A thread that had none keeps ours, which spares the next call. */
static void cuda_leave(kcc_device *device) {
    Cuda *cuda = cuda_of(device);
    if (cuda->previous && cuda->previous != cuda->context) cuda->cu.set_context(cuda->previous);
}

static kcc_status cuda_wait(kcc_device *device) {
    return cuda_check(device, cuda_of(device)->cu.wait(cuda_of(device)->stream), "finish its work");
}

static kcc_status cuda_allocate(kcc_device *device, Block *block) {
    return cuda_check(device, cuda_of(device)->cu.allocate(&block->address, (size_t)block->size), "allocate");
}

static void cuda_release(kcc_device *device, Block *block) { cuda_of(device)->cu.release(block->address); }

/* CUDA has read pageable memory by the time that it returns, but the caller's may be pinned. */
static kcc_status cuda_upload(kcc_device *device, const Block *block, uint64_t address, const void *data, size_t size) {
    Cuda *cuda = cuda_of(device);
    TRY(cuda_check(device, cuda->cu.upload(address, data, size, cuda->stream), "upload"));
    return (void)block, device->depth ? KCC_OK : cuda_wait(device);
}

static kcc_status cuda_download(kcc_device *device, const Block *block, uint64_t address, void *data, size_t size) {
    Cuda *cuda = cuda_of(device);
    TRY(cuda_check(device, cuda->cu.download(data, address, size, cuda->stream), "download"));
    return (void)block, cuda_wait(device);
}

static kcc_status cuda_copy(kcc_device *device, const Block *to, uint64_t target, const Block *from, uint64_t source,
                            uint64_t size) {
    Cuda *cuda = cuda_of(device);
    return (void)to, (void)from, cuda_check(device, cuda->cu.copy(target, source, (size_t)size, cuda->stream), "copy");
}

static kcc_status cuda_clear(kcc_device *device, const Block *block, uint64_t address, uint64_t size) {
    Cuda *cuda = cuda_of(device);
    return (void)block, cuda_check(device, cuda->cu.fill(address, 0, (size_t)size, cuda->stream), "clear");
}

static kcc_status cuda_load(kcc_device *device, const Variant *variant, Routine *routine) {
    const CudaFunctions *cu = &cuda_of(device)->cu;
    void *module = host_pointer(routine->object);
    if (!module) TRY(cuda_check(device, cu->load(&module, package.files[variant->file].words), "compile a kernel"));
    routine->object = (uintptr_t)module;
    TRY(cuda_check(device, cu->get_function(&routine->function, module, variant->entry), "find a kernel"));
    if (!variant->workspace ||
        !cu->set_attribute(routine->function, CUDA_DYNAMIC_SHARED_BYTES, (int)variant->workspace)) {
        return KCC_OK;
    }
    return fail(device, KCC_UNAVAILABLE, "%s needs more shared memory than this GPU has", variant->entry);
}

static kcc_status cuda_dispatch(kcc_device *device, const Variant *variant, Routine *routine, void *block, int size,
                                uint32_t points) {
    Cuda *cuda = cuda_of(device);
    uint64_t address = 0;
    void *parameter = variant->is_inline ? block : &address;
    if (!variant->is_inline) TRY(place_block(device, block, size, &address));
    int result = cuda->cu.launch(routine->function, (points - 1) / variant->group_points + 1, 1, 1, variant->group_size,
                                 1, 1, variant->workspace, cuda->stream, &parameter, NULL);
    return cuda_check(device, result, "launch");
}

static void cuda_close(kcc_device *device) {
    Cuda *cuda = cuda_of(device);
    if (cuda && cuda->context) {
        for (int k = 0; k < package.variant_count; k++) {
            if (device->routines[k].object) cuda->cu.unload(host_pointer(device->routines[k].object));
        }
        cuda_leave(device);
        cuda->cu.release_context(cuda->ordinal);
    }
    /* A driver that has started has threads of its own, and so stays loaded. */
    if (cuda && cuda->library && !cuda->cu.launch) close_library(cuda->library);
}

static const Driver CUDA_DRIVER = {"cuda", cuda_enter, cuda_leave, cuda_allocate, cuda_release, cuda_upload,
                                   cuda_download, cuda_copy, cuda_clear, cuda_load, cuda_dispatch, succeed, cuda_wait,
                                   cuda_close};

static kcc_status cuda_open(kcc_device *device, int number) {
    Cuda *cuda = (Cuda *)(device->state = calloc(1, sizeof(Cuda)));
    int major = 0, minor = 0, version = 0;
    if (!cuda) return no_host_memory(device);
    cuda->library = open_library(CUDA_LIBRARY);
    if (!cuda->library) return fail(device, KCC_UNAVAILABLE, "NVIDIA's driver is not installed");
    TRY(find_functions(device, &cuda->cu, CUDA_NAMES, find_symbol, cuda->library));
    if (cuda->cu.init(0) || cuda->cu.get_device(&cuda->ordinal, (int)larger(number, 0))) {
        return fail(device, KCC_UNAVAILABLE, "NVIDIA's driver finds no such GPU");
    }
    cuda->cu.attribute(&major, CUDA_MAJOR, cuda->ordinal);
    cuda->cu.attribute(&minor, CUDA_MINOR, cuda->ordinal);
    cuda->cu.version(&version);
    if (10 * major + minor < 75) return fail(device, KCC_UNAVAILABLE, "this GPU's compute capability is less than 7.5");
    append(&device->features, "%s%s", major >= 8 ? "sm_80 " : "",
           major == 9 && !minor && version >= 12010 ? "sm_90a " : "");
    TRY(cuda_check(device, cuda->cu.retain_context(&cuda->context, cuda->ordinal), "open its context"));
    return cuda_enter(device);
}
