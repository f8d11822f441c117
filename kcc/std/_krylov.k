// The solvers of `sparse.k`. They keep their scalars on the device, and so wait for it only to learn whether to go on.

struct _Stop { tolerance: f32, limit: i32, strict: bool }

fn _ratio<T>(a: T, b: T) -> T {
    return b == 0 ? 0 : a / b;
}

// Both methods improve `x`, whose residual is `r`, until `size`, the residual's square, is at most `goal`.
program _conjugate_gradients<V, T>(
    apply: kernel(p: V[n], y: mut V[n]), weights: V[n], goal: T[], limit: i32, r: mut V[n], x: mut V[n], size: mut T[],
) {
    var p: V[n];
    // The residual is looked at once in a round of iterations. Those after the last that was needed change nothing.
    let round = _on_cpu() ? 2 : 8;
    // For each iteration: the residual's square, its product with the weighted residual, and the curvature along `p`.
    var sums: T[round + 1, 3];
    var left: i32[];
    kernel for i in 0..n {
        p[i] = weights[i] * r[i];
        sums[0, 1] += dot(r[i], weights[i] * r[i]);
    }
    kernel { (sums[0, 0], left[]) = (size[], limit); }
    while true {
        for k in 0..round {
            let (state, curvature, next) = (sums[k, ..2], sums[k, 2..], sums[k + 1, ..2]);
            var q: V[n];
            apply(p, q);
            kernel for i in 0..n { curvature[0] += dot(p[i], q[i]); }
            kernel for i in 0..n {
                let length = k < left[] && state[0] > goal[] ? state[1] / curvature[0] : 0;
                let rest = r[i] - length * q[i];
                (x[i], r[i]) = (x[i] + length * p[i], rest);
                next[0] += dot(rest, rest);
                next[1] += dot(rest, weights[i] * rest);
            }
            kernel for i in 0..n { p[i] = weights[i] * r[i] + _ratio(next[1], state[1]) * p[i]; }
        }
        kernel {
            (size[], left[], sums[0]) = (sums[round, 0], left[] - round, sums[round]);
            for k in 1..round + 1 { sums[k] = [0, 0, 0]; }
        }
        if !((size[] > goal[]) & (left[] > 0)) { break; }
    }
}

// BiCGSTAB (van der Vorst, 1992). If the residual becomes orthogonal to its shadow, it starts again from where it is.
program _stabilised<V, T>(
    apply: kernel(p: V[n], y: mut V[n]), weights: V[n], goal: T[], limit: i32, r: mut V[n], x: mut V[n], size: mut T[],
) {
    var (shadow, p) = (r, r);
    var scaled: V[n];
    var state: T[3];  // the residual's square, its product with the shadow, and the shadow's square
    var left: i32[];
    kernel { (state, left[]) = ([size[], size[], size[]], limit); }
    while (state[0] > goal[]) & (left[] > 0) {
        var v: V[n];
        var t: V[n];
        var sums: T[5];
        let (along, stabiliser, next) = (sums[..1], sums[1..3], sums[3..]);
        let alpha = fn() -> T { return _ratio(state[1], along[0]); };
        let omega = fn() -> T { return _ratio(stabiliser[0], stabiliser[1]); };
        let is_lost = fn() -> bool {
            return !(abs(next[1]) > _epsilon(next[1]) * sqrt(next[0]) * sqrt(state[2])) || alpha() == 0 || omega() == 0;
        };
        kernel for i in 0..n { scaled[i] = weights[i] * p[i]; }
        apply(scaled, v);
        kernel for i in 0..n { along[0] += dot(shadow[i], v[i]); }
        kernel for i in 0..n {
            x[i] += alpha() * scaled[i];
            r[i] -= alpha() * v[i];
            scaled[i] = weights[i] * r[i];
        }
        apply(scaled, t);
        kernel for i in 0..n {
            stabiliser[0] += dot(t[i], r[i]);
            stabiliser[1] += dot(t[i], t[i]);
        }
        kernel for i in 0..n {
            x[i] += omega() * scaled[i];
            r[i] -= omega() * t[i];
            next[0] += dot(r[i], r[i]);
            next[1] += dot(shadow[i], r[i]);
        }
        kernel for i in 0..n {
            if is_lost() {
                (shadow[i], p[i]) = (r[i], r[i]);
            } else {
                p[i] = r[i] + next[1] / state[1] * (alpha() / omega()) * (p[i] - omega() * v[i]);
            }
        }
        kernel {
            state = is_lost() ? [next[0], next[0], next[0]] : [next[0], next[1], state[2]];
            left[] -= 1;
        }
    }
    size = state[0];
}

// It is that of `f64` where `kcc gradcheck` has widened the floats.
fn _epsilon<T>(like: T) -> T {
    return T(1) + T(1e-10) == T(1) ? T(1.2e-7) : T(2.3e-16);
}

// It solves for `x` over the size of `b`, so that no square overflows or underflows.
program _iterate<V, T, SYMMETRIC>(
    like: T, apply: kernel(p: V[n], y: mut V[n]), diagonal: V[n], b: V[n], x: mut V[n], stop: _Stop,
) {
    assert(stop.tolerance >= 0 && stop.limit >= 0, "a solver's tolerance and limit cannot be negative");
    let tolerance = stop.tolerance > 0 ? T(stop.tolerance) : _epsilon(like) > 1e-10 ? 1e-6 : 1e-12;
    let limit = stop.limit > 0 ? stop.limit : i32(10 * f32(n) * f32(sum(V(1))) + 100);
    var scale: T[];
    var goal: T[];
    var size: T[];
    var weights: V[n];
    var r: V[n];
    let residual = program(r: mut V[n], size: mut T[]) {
        apply(x, r);
        kernel for i in 0..n {
            r[i] = b[i] / scale[] - r[i];
            size[] += dot(r[i], r[i]);
        }
    };
    kernel for i in 0..n { atomic_max(scale[], sum(abs(b[i])) / sum(V(1))); }
    var is_zero: bool[];
    kernel { (is_zero[], scale[]) = (scale[] == 0, scale[] == 0 ? 1 : scale[]); }
    kernel for i in 0..n {
        weights[i] = select(diagonal[i] == 0, V(1), 1 / diagonal[i]);
        x[i] = is_zero[] ? V(0) : x[i] / scale[];
        goal[] += dot(tolerance * (b[i] / scale[]), tolerance * (b[i] / scale[]));
    }
    residual(r, size);
    if SYMMETRIC == 1 {
        _conjugate_gradients(apply, weights, goal, limit, r, x, size);
    } else {
        _stabilised(apply, weights, goal, limit, r, x, size);
    }
    // The residual that the iteration keeps can fall while the true one does not, as when the matrix is singular.
    var true_size: T[];
    if stop.strict {
        r = 0;
        residual(r, true_size);
    }
    kernel for i in 0..n {
        x[i] *= scale[];
        let is_solved = size[] <= goal[] && true_size[] <= goal[] * max(4, 0.01 / tolerance ** 2);
        assert(
            is_solved || !stop.strict,
            "the solver did not converge: the system may be singular, or need a higher limit",
        );
    }
}

program _solve<V, SYMMETRIC>(apply: kernel(p: V[n], y: mut V[n]), diagonal: V[n], b: V[n], x: mut V[n], stop: _Stop) {
    _iterate(sum(V(0)), apply, diagonal, b, x, stop, SYMMETRIC = SYMMETRIC);
}

// With Aᵀ z = x.grad, b gets z, and whatever A is made of gets the gradient of -z . A x.
@adjoint(_solve)
program _solve_adjoint<V, SYMMETRIC>(
    apply: kernel(p: V[n], y: mut V[n]), diagonal: V[n], b: V[n], x: mut V[n], stop: _Stop,
) {
    var z: V[n];
    if SYMMETRIC == 1 {
        _solve<V, 1>(apply, diagonal, x.grad, z, stop);
    } else {
        let transposed = program(p: V[n], y: mut V[n]) {
            var (seed, zero, product) = (p, y, y);
            _pullback(apply, zero, product, y, seed);
        };
        _solve<V, 0>(transposed, diagonal, x.grad, z, stop);
    }
    var product: V[n];
    kernel for i in 0..n { (b.grad[i], product.grad[i], x.grad[i]) = (b.grad[i] + z[i], -z[i], V(0)); }
    apply.grad(x.result, product);
}

@tangent(_solve)
program _solve_tangent<V, SYMMETRIC>(
    apply: kernel(p: V[n], y: mut V[n]), diagonal: V[n], b: V[n], x: mut V[n], stop: _Stop,
) {
    var y: V[n];
    apply.jvp(x.result, y);
    kernel for i in 0..n { (y[i], x.tangent[i]) = (b.tangent[i] - y.tangent[i], V(0)); }
    _solve<V, SYMMETRIC>(apply, diagonal, y, x.tangent, stop);
}
