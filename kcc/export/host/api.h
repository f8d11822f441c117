#include <stddef.h>
#include <stdint.h>
#ifndef __cplusplus
#include <stdbool.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** What a call gives. After any but KCC_OK, `kcc_message` says more, and the device can still be closed. */
typedef enum kcc_status {
    KCC_OK,
    KCC_BAD_ARGUMENT,  /**< A wrong type, shape or overlap. */
    KCC_FAULT,         /**< An index out of range, or a failed assertion. */
    KCC_UNAVAILABLE,   /**< There is no such device, or it lacks a feature, or the package has no code for it. */
    KCC_OUT_OF_MEMORY,
    KCC_DRIVER_ERROR
} kcc_status;

/** The element of an array: one of these, or a struct's constant below. An `f16` or `bf16` is a `uint16_t`. */
typedef int kcc_type;
enum {
    KCC_BOOL, KCC_I8, KCC_I16, KCC_I32, KCC_I64, KCC_U8, KCC_U16, KCC_U32, KCC_U64, KCC_F16, KCC_BF16, KCC_F32, KCC_F64
};

/** One thread at a time may use a device. Its calls take effect in order, and on a GPU they return early. */
typedef struct kcc_device kcc_device;

/**
 * A view of memory on a device. Its axes include an element's, so a `vec3[n]` is `KCC_F32` with shape {n, 3}.
 *
 * For another view of the same memory, copy it, and change `address`, `rank`, `shape` or `strides`. Free only one.
 */
typedef struct kcc_array {
    struct kcc_memory *memory;
    uint64_t address;  /**< Of element 0. */
    kcc_type type;
    int rank;
    int64_t shape[KCC_MAX_RANK];
    int64_t strides[KCC_MAX_RANK];  /**< In bytes. */
    /** For an `indexed` parameter: null, or a pointer for each axis, which is null or an array of indices. */
    const struct kcc_array *const *indices;
} kcc_array;

/** A Vulkan 1.2 device of yours, with `bufferDeviceAddress` and `shaderInt64` switched on. */
typedef struct kcc_vulkan {
    void *instance, *physical_device, *device, *queue;
    uint32_t queue_family;
    const void *features;  /**< The `VkPhysicalDeviceFeatures2`, with its chain, that the device was created with. */
} kcc_vulkan;

/**
 * Opens "cpu", "cuda", "vulkan", one of several such as "cuda:1", or the best with "auto".
 * Even if it fails, it gives a device, to be asked for its message and then closed.
 */
kcc_status kcc_open(const char *name, kcc_device **device);
/** As `kcc_open`. Calls submit to the queue, so no other thread may use that meanwhile. */
kcc_status kcc_open_vulkan(const kcc_vulkan *vulkan, kcc_device **device);
/** Waits for the device, and frees all that was made on it. */
void kcc_close(kcc_device *device);
/** Why the latest call failed. */
const char *kcc_message(const kcc_device *device);

/** Waits for all the work so far, and reports its first fault. On "cpu", each launch does this itself. */
kcc_status kcc_synchronize(kcc_device *device);
/** Starts all the work so far, so that what you then submit to the same Vulkan queue sees its results. */
kcc_status kcc_submit(kcc_device *device);
/** Waits, and sends later work to a `CUstream` or `cudaStream_t` of the device's primary context. */
kcc_status kcc_use_stream(kcc_device *device, void *stream);

/** Makes a C-contiguous array of zeros. */
kcc_status kcc_new(kcc_device *device, kcc_type type, int rank, const int64_t *shape, kcc_array *array);
/** Views your own host memory on "cpu", or device memory on "cuda". With null `strides` it is C-contiguous. */
kcc_status kcc_wrap(kcc_device *device, kcc_type type, int rank, const int64_t *shape, const int64_t *strides,
                    void *data, kcc_array *array);
/** Views a `VkBuffer`, from an offset. It needs the usages for a device address, and for transfers both ways. */
kcc_status kcc_wrap_vulkan(kcc_device *device, kcc_type type, int rank, const int64_t *shape, const int64_t *strides,
                           uint64_t buffer, uint64_t offset, kcc_array *array);
/** Ends an array that was made or wrapped. Work that has been started may still use it. */
void kcc_free(kcc_array *array);

/** Sets every element from the host, in row-major order. `size` is in bytes, and must be the array's. */
kcc_status kcc_write(const kcc_array *array, const void *data, size_t size);
/** The reverse. It synchronises first. */
kcc_status kcc_read(const kcc_array *array, void *data, size_t size);
/** Sets every element to the one that `element` points to. */
kcc_status kcc_fill(const kcc_array *array, const void *element);
/** They have the same device, type and shape, and may overlap. */
kcc_status kcc_copy(const kcc_array *target, const kcc_array *source);
