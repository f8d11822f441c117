// Gradient descent inside a program. The parameters are an array of floats, vectors or matrices.

/// The state of gradient descent with momentum, for `n` parameters of type `V`.
bundle Sgd<V> { rate: f32, momentum: f32 = 0, _velocity: V[n] }

/// The state of Adam (Kingma and Ba, 2015), for `n` parameters of type `V`. `decay` shrinks the parameters as AdamW
/// does.
bundle Adam<V> {
    rate: f32 = 1e-3,
    beta1: f32 = 0.9,
    beta2: f32 = 0.999,
    epsilon: f32 = 1e-8,
    decay: f32 = 0,
    _mean: V[n],
    _square: V[n],
    _steps: i32[],
}

/// Launches `objective(x, loss)` with a zeroed `loss`, and sets `slope` to the gradient of the loss in `x`. This is not
/// differentiated again, so under `kcc grad` the program that calls it needs `@nograd`.
program gradient<V, T>(objective: kernel(x: V[n], loss: mut T[]), x: V[n], slope: mut V[n], loss: mut T[]) {
    var at = x;
    var total: T[];
    var seed: T[];
    var found: V[n];
    seed = 1;
    _pullback(objective, at, total, found, seed);
    (slope, loss) = (found, total);
}

/// Takes one step down `slope`, as PyTorch's `SGD` does.
program sgd<V>(slope: V[n], x: mut V[n], state: mut Sgd<V>) {
    assert(state.rate > 0, "an optimiser's `rate` must be positive");
    kernel for i in 0..n {
        state._velocity[i] = V(state.momentum) * state._velocity[i] + slope[i];
        x[i] -= V(state.rate) * state._velocity[i];
    }
}

/// Takes one step down `slope`, as PyTorch's `AdamW` does.
program adam<V>(slope: V[n], x: mut V[n], state: mut Adam<V>) {
    assert(state.rate > 0, "an optimiser's `rate` must be positive");
    state._steps[] += 1;
    kernel for i in 0..n {
        let betas = vec2(state.beta1, state.beta2);
        let shares = -expm1(log(betas) * f32(state._steps[]));  // of the means that is not their zero start
        let mean = lerp(slope[i], state._mean[i], V(betas.x));
        let square = lerp(slope[i] * slope[i], state._square[i], V(betas.y));
        (state._mean[i], state._square[i]) = (mean, square);
        let step = mean / V(shares.x) / (sqrt(square / V(shares.y)) + V(state.epsilon));
        x[i] -= V(state.rate) * (step + V(state.decay) * x[i]);
    }
}
