// The task: each environment's robot must send the ball to its own goal, and stay on its feet.

import "simulator.k";
import "std/quat.k";

const TORSO = 0;
const HEAD = 1;

/// Servo targets at `time`, counted in knots, on straight lines between the knots.
kernel interpolate(
    time: f32, knots: f32[count, motors, envs], targets: mut f32[motors, envs],
) for m in 0..motors, e in 0..envs {
    let before = clamp(i32(time), 0, count - 2);
    targets[m, e] = lerp(knots[before, m, e], knots[before + 1, m, e], time - f32(before));
}

/// Adds a cost for tilting, for sagging, and for being far from the ball, which leads the robot to it.
kernel running_cost(
    weight: f32, pos: vec3[links, envs], quat: vec4[links, envs], loss: mut f32[envs],
) for e in 0..envs {
    let up = quat_rotate(quat[TORSO, e], vec3(0, 0, 1));
    let sag = max(0.25 - pos[TORSO, e].z, 0);
    let gap = length(pos[-1, e] - pos[HEAD, e]);
    loss[e] += weight * (2 * (1 - up.z) + 20 * sag * sag + 0.1 * gap);
}

/// Adds the squared distance from the ball, which is the last link, to the goal.
kernel final_cost(pos: vec3[links, envs], goal: vec2[envs], loss: mut f32[envs]) for e in 0..envs {
    let miss = pos[-1, e].xy - goal[e];
    loss[e] += dot(miss, miss);
}

/// A step of Adam. Contacts make some gradients huge, so each is first limited to a few times its usual size.
@nograd
kernel descend(
    rate: f32[], count: f32[], gradient: f32[n], mean: mut f32[n], square: mut f32[n], x: mut f32[n],
) for i in 0..n {
    let limit = count[] > 3 ? 4 * sqrt(square[i] / (1 - 0.95 ** (count[] - 1))) + 1e-4 : INF;
    let g = clamp(gradient[i], -limit, limit);
    mean[i] = lerp(mean[i], g, 0.3);
    square[i] = lerp(square[i], g * g, 0.05);
    x[i] -= rate[] * mean[i] / (1 - 0.7 ** count[]) / (sqrt(square[i] / (1 - 0.95 ** count[])) + 1e-6);
}
