// A hanging cloth, of which only the energy is written. `grad` gives its forces, and `jacobian` how they change.

import "cg.k" as cg;

const WIDTH = 4;                        // particles in a row; the first row is pinned
const SPACING = 0.25;
const DT = 0.02;
const TOLERANCE = 1e-10;                // of the solver: differences magnify its error, so it is small
const GRAVITY = vec3(0, -9.81, 0);
const NEIGHBOURS = [ivec2(1, 0), ivec2(0, 1), ivec2(1, 1), ivec2(-1, 1)];

// The springs from particle i to those after it: their other ends, and their lengths at rest.
fn springs(i: i32, n: i32) yields (i32, f32) {
    for k in 0..4 {
        let (column, j) = (i % WIDTH + NEIGHBOURS[k].x, i + dot(NEIGHBOURS[k], ivec2(1, WIDTH)));
        if column >= 0 && column < WIDTH && j < n { yield (j, SPACING * length(vec2(NEIGHBOURS[k]))); }
    }
}

fn energy(span: vec3, rest: f32, stiffness: f32) -> f32 {
    return stiffness / 2 * (length(span) - rest) ** 2;
}

fn tension(span: vec3, rest: f32, stiffness: f32) -> vec3 {
    return grad(energy)(span, rest, stiffness)[0];
}

fn free(i: i32) -> f32 {
    return i < WIDTH ? 0 : 1;
}

/// Adds to each particle's force. Its mass is 1.
kernel forces(pos: vec3[n], stiffness: f32[], force: mut vec3[n]) for i in 0..n {
    force[i] += free(i) * GRAVITY;
    for (j, rest) in springs(i, n) {
        let pull = tension(pos[j] - pos[i], rest, stiffness[]);
        force[i] += free(i) * pull;
        force[j] -= free(j) * pull;
    }
}

/// Backward Euler, with one step of Newton's method: (1 + DT² K) vel = vel + DT force, for the energy's Hessian K.
program simulate(steps: i32, stiffness: f32[], pos: mut vec3[n], vel: mut vec3[n]) {
    for _ in 0..steps {
        var momentum: vec3[n];
        forces(pos, stiffness, momentum);
        kernel for i in 0..n { momentum[i] = free(i) * vel[i] + DT * momentum[i]; }
        let apply = program(v: vec3[n], y: mut vec3[n]) {
            y = v;
            kernel for i in 0..n {
                for (j, rest) in springs(i, n) {
                    let pull = fn(span: vec3) -> vec3 { return tension(span, rest, stiffness[]); };
                    let change = DT ** 2 * jacobian(pull)(pos[j] - pos[i]) @ (free(j) * v[j] - free(i) * v[i]);
                    y[i] -= free(i) * change;
                    y[j] += free(j) * change;
                }
            }
        };
        cg.solve(apply, momentum, vel, TOLERANCE);
        kernel for i in 0..n { pos[i] += DT * vel[i]; }
    }
}
