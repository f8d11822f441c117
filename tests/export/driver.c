/* Makes one call, with arguments from standard input, and writes every array back to standard output. */
#include <stdio.h>
#include <stdlib.h>

#include "sim.h"

enum { MOST = 1024 };
static sim_device *device;
static sim_array arrays[MOST];
static const sim_array *indices[MOST][SIM_MAX_RANK];
static size_t sizes[MOST];
static int count;

static void check(sim_status status) {
    if (status == SIM_OK) return;
    fprintf(stderr, "%s\n", sim_message(device));
    sim_close(device);
    exit(100 + (int)status);
}

static void take(void *data, size_t size) {
    if (fread(data, 1, size, stdin) != size) abort();
}

static int64_t number(void) {
    int64_t value;
    take(&value, sizeof value);
    return value;
}

static const sim_array *array(void) {
    int64_t shape[SIM_MAX_RANK];
    int type = (int)number(), rank, own;
    void *data;
    if (type < 0) return type == -1 ? NULL : &arrays[number()];
    own = count++, rank = (int)number();
    take(shape, (size_t)rank * sizeof *shape);
    data = malloc(1 + (sizes[own] = (size_t)number()));
    take(data, sizes[own]);
    check(sim_new(device, type, rank, shape, &arrays[own]));
    check(sim_write(&arrays[own], data, sizes[own]));
    free(data);
    for (int axis = 0, axes = (int)number(); axis < axes; axis++) {
        indices[own][axis] = array();
        arrays[own].indices = indices[own];
    }
    return &arrays[own];
}

#include "calls.h"

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    check(sim_open(argv[1], &device));
    check(call(atoi(argv[2])));
    check(sim_synchronize(device));
    for (int k = 0; k < count; k++) {
        void *data = malloc(1 + sizes[k]);
        arrays[k].indices = NULL;
        check(sim_read(&arrays[k], data, sizes[k]));
        fwrite(data, 1, sizes[k], stdout);
        free(data);
    }
    sim_close(device);
    return 0;
}
