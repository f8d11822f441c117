/* Finds the thrusts that bring a rocket to rest at a goal. The one argument is a device's name, such as "cpu". */
#include <stdio.h>

#include "rocket.h"

#define TRY(call) do { if ((call) != ROCKET_OK) return 1; } while (0)

static int optimise(rocket_device *device) {
    const int64_t shape[] = {40, 2};
    const float goal[] = {3, 2}, zero = 0, one = 1;
    rocket_array thrust, d_thrust, cost, d_cost;
    TRY(rocket_new(device, ROCKET_F32, 2, shape, &thrust));
    TRY(rocket_new(device, ROCKET_F32, 2, shape, &d_thrust));
    TRY(rocket_new(device, ROCKET_F32, 0, NULL, &cost));
    TRY(rocket_new(device, ROCKET_F32, 0, NULL, &d_cost));

    for (int step = 0; step <= 100; step++) {
        if (step % 20 == 0) {
            float found;
            TRY(rocket_fill(&cost, &zero));
            TRY(rocket_fly(device, &thrust, goal, &cost));
            TRY(rocket_read(&cost, &found, sizeof found));
            printf("step %d: cost %.4f\n", step, found);
        }
        TRY(rocket_fill(&d_thrust, &zero));
        TRY(rocket_fill(&d_cost, &one));
        TRY(rocket_fly_adjoint(device, &thrust, goal, &cost, &d_thrust, &d_cost));
        TRY(rocket_descend(device, 2, &d_thrust, &thrust));
    }
    TRY(rocket_synchronize(device));
    return 0;
}

int main(int argc, char **argv) {
    rocket_device *device;
    int failed = rocket_open(argc > 1 ? argv[1] : "auto", &device) != ROCKET_OK || optimise(device);
    if (failed) fprintf(stderr, "%s\n", rocket_message(device));
    rocket_close(device);
    return failed;
}
