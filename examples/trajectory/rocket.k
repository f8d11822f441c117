// A rocket in a plane, which must come to rest at a goal on little fuel.

const DT = 0.05;
const DRAG = 0.1;

/// Flies from rest at the origin, with one thrust for each step, and adds the flight's cost to `cost`.
kernel fly(thrust: vec2[steps], goal: vec2, cost: mut f32[]) for _ in 0..1 {
    var position = vec2(0.0, 0.0);
    var velocity = vec2(0.0, 0.0);
    var fuel = 0.0;
    for t in 0..steps {
        velocity += DT * (thrust[t] - vec2(0.0, 9.81) - DRAG * length(velocity) * velocity);
        position += DT * velocity;
        fuel += DT * dot(thrust[t], thrust[t]);
    }
    let miss = position - goal;
    cost[] += dot(miss, miss) + dot(velocity, velocity) + 1e-5 * fuel;
}

/// One step of gradient descent.
kernel descend(rate: f32, slope: nograd vec2[steps], thrust: mut vec2[steps]) for t in 0..steps {
    thrust[t] -= rate * slope[t];
}
