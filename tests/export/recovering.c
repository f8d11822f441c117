/* Prints what a failed call leaves behind. */
#include <stdio.h>
#include <string.h>

#include "sim.h"

static void make_on_no_device(void) {
    const int64_t shape[] = {1};
    sim_device *device;
    sim_array arrays[3];
    memset(arrays, 0xff, sizeof arrays);
    sim_open("abacus", &device);
    sim_new(device, SIM_F32, 1, shape, &arrays[0]);
    sim_wrap(device, SIM_F32, 1, shape, NULL, NULL, &arrays[1]);
    sim_wrap_vulkan(device, SIM_F32, 1, shape, NULL, 0, 0, &arrays[2]);
    for (int k = 0; k < 3; k++) printf("%d ", !arrays[k].memory);
    sim_close(device);
}

int main(void) {
    const int64_t four[] = {4};
    float data[] = {1, 2, 3, 4};
    int32_t indices[] = {0, 1, 2, 7};
    sim_device *device;
    sim_array first, at, y;
    make_on_no_device();
    if (sim_open("cpu", &device) || sim_wrap(device, SIM_F32, 1, four, NULL, data, &first) ||
        sim_wrap(device, SIM_I32, 1, four, NULL, indices, &at) || sim_new(device, SIM_F32, 1, four, &y)) return 1;
    printf("%d ", sim_hungry(device, 1 << 30, &first, &at, &y) == SIM_FAULT);
    indices[3] = 3;
    printf("%d ", sim_gather(device, &first, &at, &y) == SIM_OK);
    sim_close(device);
    return 0;
}
