/* The drivers' libraries, which are loaded only when their devices are asked for. */

#if defined(_WIN32)
static const char CUDA_LIBRARY[] = "nvcuda.dll", VULKAN_LIBRARY[] = "vulkan-1.dll";
#elif defined(__APPLE__)
static const char CUDA_LIBRARY[] = "libcuda.dylib", VULKAN_LIBRARY[] = "libvulkan.1.dylib";
#else
static const char CUDA_LIBRARY[] = "libcuda.so.1", VULKAN_LIBRARY[] = "libvulkan.so.1";
#endif

/* Fills a struct that has only pointers to functions, from their names with spaces between them. */
static kcc_status find_functions(kcc_device *device, void *functions, const char *names,
                                 void *(*find)(void *where, const char *name), void *where) {
    for (char *next = (char *)functions; *names; next += sizeof(void *)) {
        char name[80] = {0};
        size_t length = strcspn(names, " ");
        void *found = find(where, (const char *)memcpy(name, names, length));
        if (!found) return fail(device, KCC_UNAVAILABLE, "the driver has no %s; update it", name);
        memcpy(next, &found, sizeof found);
        names += length + (names[length] == ' ');
    }
    return KCC_OK;
}

/* For what a driver has no need to do. */
static kcc_status succeed(kcc_device *device) { return (void)device, KCC_OK; }
static void do_nothing(kcc_device *device) { (void)device; }
