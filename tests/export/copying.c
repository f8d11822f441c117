/* For each size of element, prints an array after a strided copy from an overlapping view, and after a strided fill. */
#include <stdio.h>

#include "sim.h"

static int show(const sim_array *array, size_t size) {
    unsigned char bytes[8 * 16];
    if (sim_read(array, bytes, 8 * size)) return 1;
    for (size_t k = 0; k < 8 * size; k++) printf("%d ", bytes[k]);
    return 0;
}

static int copy_and_fill(sim_device *device, sim_type type) {
    const int64_t eight[] = {8};
    unsigned char bytes[8 * 16];
    sim_array whole, first, spaced;
    if (sim_new(device, type, 1, eight, &whole)) return 1;
    size_t size = (size_t)whole.strides[0];
    for (size_t k = 0; k < sizeof bytes; k++) bytes[k] = (unsigned char)k;
    first = spaced = whole;
    first.shape[0] = spaced.shape[0] = 4;
    spaced.strides[0] *= 2;
    return sim_write(&whole, bytes, 8 * size) || sim_copy(&spaced, &first) || show(&whole, size) ||
           sim_fill(&spaced, bytes + 100) || show(&whole, size);
}

int main(int count, char **words) {
    const sim_type types[] = {SIM_U8, SIM_I16, SIM_F32, SIM_I64, SIM_TRIPLE};
    sim_device *device;
    if (count != 2 || sim_open(words[1], &device)) return 1;
    for (int k = 0; k < 5; k++) {
        if (copy_and_fill(device, types[k])) return fputs(sim_message(device), stderr), 1;
    }
    sim_close(device);
    return 0;
}
