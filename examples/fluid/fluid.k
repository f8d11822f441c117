// A weakly compressible fluid in two dimensions, by smoothed-particle hydrodynamics. It fills part of a box of width 1.

import "std/grid.k" as grid;

type real = f32;
type Vec = vec<real, 2>;

const GRAVITY = 9.81;
const SOUND = 20;    // its speed, well above the flow's
const RADIUS = 2.5;  // of the smoothing kernel, in spacings

// Wendland's kernel, times a particle's area. `q` is the distance over the radius.
fn weight(q: real) -> real {
    return 7 / (PI * RADIUS ** 2) * (1 - q) ** 4 * (1 + 4 * q);
}

// A density of 1 is that of the fluid at rest. It does not pull.
fn pressure(density: real) -> real {
    return SOUND ** 2 * max(density - 1, 0) / density ** 2;
}

/// Runs for `duration`, from particles that are `spacing` apart.
program simulate(duration: real, spacing: real, viscosity: real[], pos: mut Vec[n], vel: mut Vec[n]) {
    let h = RADIUS * spacing;
    let steps = i32(ceil(duration / (0.3 * spacing / SOUND)));
    let dt = duration / real(steps);
    for _ in 0..steps {
        var g = grid.Grid<real, 2>(n = n, cell = h);
        grid.build(pos, g);
        var density: real[n];
        var pull: Vec[n];
        kernel for i in 0..n {
            for (_, offset) in grid.near(g, pos[i], h) { density[i] += weight(length(offset) / h); }
        }
        kernel for i in 0..n {
            let walls = min(pos[i], 0) + Vec(max(pos[i].x - 1, 0), 0);
            var total = Vec(0, -GRAVITY) - (SOUND / spacing) ** 2 * walls;
            for (j, offset) in grid.near(g, pos[i], h) {
                // The kernel's slope over the distance, which is smooth where particles meet.
                let falloff = 140 / (PI * (RADIUS * h) ** 2) * (1 - length(offset) / h) ** 3;
                let drag = 2 * viscosity[] * (vel[j] - vel[i]) / (density[i] * density[j]);
                total += falloff * (drag - (pressure(density[i]) + pressure(density[j])) * offset);
            }
            pull[i] = total;
        }
        kernel for i in 0..n {
            vel[i] += dt * pull[i];
            pos[i] += dt * vel[i];
        }
    }
}

/// Lets the fluid go from rest, and measures how far it ends from where it was `seen`.
program mismatch(
    duration: real, spacing: real, viscosity: real[], start: nograd Vec[n], seen: nograd Vec[n], loss: mut real[],
) {
    var pos = start;
    var vel: Vec[n];
    simulate(duration, spacing, viscosity, pos, vel);
    kernel for i in 0..n { loss[] += dot(pos[i] - seen[i], pos[i] - seen[i]) / real(n); }
}
