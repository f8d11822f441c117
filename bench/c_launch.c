/* Includes the export's source, to watch one launch reach the driver, and then repeat that very call. */
#include "sim.c"

enum { ROUNDS = 200, LAUNCHES = 200 };
static CudaFunctions driver;
static struct { void *function; unsigned groups, threads, shared; void *stream; char block[4096]; } seen;
static size_t block_size;

static int watch(void *function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned ty, unsigned tz,
                 unsigned shared, void *stream, void **parameters, void **extra) {
    size_t offset;
    int (*parameter_info)(void *, size_t, size_t *, size_t *) = dlsym(dlopen(CUDA_LIBRARY, RTLD_NOW), "cuFuncGetParamInfo");
    parameter_info(function, 0, &offset, &block_size);
    seen.function = function, seen.groups = x, seen.threads = threads, seen.shared = shared, seen.stream = stream;
    memcpy(seen.block, parameters[0], block_size);
    return driver.launch(function, x, y, z, threads, ty, tz, shared, stream, parameters, extra);
}

int main(void) {
    const int64_t shape[] = {256};
    double best[2] = {1e9, 1e9};
    void *block = seen.block;
    sim_device *device;
    sim_array x, y;
    int failed = sim_open("cuda", &device) || sim_new(device, SIM_F32, 1, shape, &x) || sim_new(device, SIM_F32, 1, shape, &y);
    if (!failed) {
        driver = cuda_of(device)->cu;
        cuda_of(device)->cu.launch = watch;
        failed = sim_saxpy(device, 2, &x, &y);
        cuda_of(device)->cu = driver;
    }
    for (int round = 0; round < 2 * ROUNDS && !failed; round++) {
        int64_t start = nanoseconds();
        for (int k = 0; k < LAUNCHES; k++) {
            failed |= round % 2 ? (int)sim_saxpy(device, 2, &x, &y)
                : driver.launch(seen.function, seen.groups, 1, 1, seen.threads, 1, 1, seen.shared, seen.stream, &block, NULL);
        }
        best[round % 2] = fmin(best[round % 2], 1e-3 * (double)(nanoseconds() - start) / LAUNCHES);
        failed |= sim_synchronize(device);
    }
    if (failed) fprintf(stderr, "%s\n", sim_message(device));
    else printf("a launch from C: %.2f us; cuLaunchKernel: %.2f us; ratio %.2f\n", best[1], best[0], best[1] / best[0]);
    sim_close(device);
    return failed;
}
