// GradBench's parallel problems, written from their mathematical definitions.
// autodiff.py times them.
type real = f64;

// ---- gmm ----
const D = 20;  // only for gmm_beta_fixed

// Q's strictly lower part is packed column by column.
fn packed(r: i32, c: i32, d: i32) -> i32 {
    return c * d - c * (c + 1) / 2 + r - c - 1;
}

/// Per component: Q's diagonal, the constant part of beta, and the Wishart prior (less its lgamma constant, added on the host).
kernel gmm_prep(
    gamma: real, m: real, alpha: real[K], q: real[K, d], l: real[K, nl], diag: mut real[K, d], base: mut real[K],
    out: mut real[],
) for k in 0..K {
    var sq: real = 0;
    var frob: real = 0;
    for j in 0..d {
        let e = exp(q[k, j]);
        diag[k, j] = e;
        sq += q[k, j];
        frob += e * e;
    }
    for j in 0..nl { frob += l[k, j] * l[k, j]; }
    base[k] = alpha[k] + sq;
    out[] += m * sq - 0.5 * gamma * gamma * frob;
}

fn mahalanobis(x: real[d], mu: real[d], diag: real[d], l: real[_]) -> real {
    var total: real = 0;
    for r in 0..d {
        var z = diag[r] * (x[r] - mu[r]);
        for c in 0..r { z += l[packed(r, c, d)] * (x[c] - mu[c]); }
        total += z * z;
    }
    return total;
}

fn logsumexp(v: real[n]) -> real {
    var top: real = -INF;
    for k in 0..n { top = max(top, detach(v[k])); }
    var total: real = 0;
    for k in 0..n { total += exp(v[k] - top); }
    return top + log(total);
}

/// Run-time d and K; beta goes through memory, since a local array cannot have K cells.
kernel gmm_beta(
    x: nograd real[n, d], mu: real[K, d], diag: real[K, d], l: real[K, nl], base: real[K], beta: mut real[K, n],
) for k in 0..K, i in 0..n {
    beta[k, i] = base[k] - 0.5 * mahalanobis(x[i], mu[k], diag[k], l[k]);
}

/// The same with d fixed at build time, and the centred point in a local array.
kernel gmm_beta_fixed(
    x: nograd real[n, D], mu: real[K, D], diag: real[K, D], l: real[K, D * (D - 1) / 2], base: real[K],
    beta: mut real[K, n],
) for k in 0..K, i in 0..n {
    var xc: real[D];
    for j in 0..D { xc[j] = x[i, j] - mu[k, j]; }
    var total: real = 0;
    for r in 0..D {
        var z = diag[k, r] * xc[r];
        for c in 0..r { z += l[k, packed(r, c, D)] * xc[c]; }
        total += z * z;
    }
    beta[k, i] = base[k] - 0.5 * total;
}

kernel gmm_reduce(alpha: real[K], beta: real[K, n], out: mut real[]) for i in 0..n {
    var top: real = -INF;
    for k in 0..K { top = max(top, detach(beta[k, i])); }
    var total: real = 0;
    for k in 0..K { total += exp(beta[k, i] - top); }
    out[] += top + log(total);
    if i == 0 { out[] -= real(n) * logsumexp(alpha); }
}

/// One thread for each point, with a running logsumexp and no beta array.
kernel gmm_fused(
    x: nograd real[n, d], alpha: real[K], mu: real[K, d], diag: real[K, d], l: real[K, nl], base: real[K],
    out: mut real[],
) for i in 0..n {
    var top: real = -INF;
    var total: real = 0;
    for k in 0..K {
        let b = base[k] - 0.5 * mahalanobis(x[i], mu[k], diag[k], l[k]);
        let higher = max(top, detach(b));
        total = total * exp(top - higher) + exp(b - higher);
        top = higher;
    }
    out[] += top + log(total);
    if i == 0 { out[] -= real(n) * logsumexp(alpha); }
}

// ---- ba ----
type rvec2 = vec<real, 2>;
type rvec3 = vec<real, 3>;

fn turn(axis: rvec3, p: rvec3) -> rvec3 {
    let angle2 = dot(axis, axis);
    if angle2 == 0 { return p + cross(axis, p); }
    let angle = sqrt(angle2);
    let u = axis / angle;
    return p * cos(angle) + cross(u, p) * sin(angle) + u * (dot(u, p) * (1 - cos(angle)));
}

fn reproject(cam: real[11], point: rvec3) -> rvec2 {
    let seen = turn(rvec3(cam[0], cam[1], cam[2]), point - rvec3(cam[3], cam[4], cam[5]));
    let flat = seen.xy / seen.z;
    let r2 = dot(flat, flat);
    return flat * (1 + cam[9] * r2 + cam[10] * r2 * r2) * cam[6] + rvec2(cam[7], cam[8]);
}

kernel ba(
    cams: real[n, 11], points: rvec3[m], w: real[p], obs: ivec2[p], feats: nograd rvec2[p], err: mut rvec2[p],
    werr: mut real[p],
) for i in 0..p {
    err[i] = w[i] * (reproject(cams[obs[i].x], points[obs[i].y]) - feats[i]);
    werr[i] = 1 - w[i] * w[i];
}

// The Jacobian's blocks: an adjoint sums over observations, so each observation needs a private copy of its inputs.
@nograd
kernel ba_gather(
    cams: real[n, 11], points: rvec3[m], obs: ivec2[p], own_cam: mut real[p, 11], own_point: mut rvec3[p],
) for i in 0..p {
    for j in 0..11 { own_cam[i, j] = cams[obs[i].x, j]; }
    own_point[i] = points[obs[i].y];
}

kernel ba_each(cam: real[p, 11], point: rvec3[p], w: real[p], feats: nograd rvec2[p], err: mut rvec2[p]) for i in 0..p {
    err[i] = w[i] * (reproject(cam[i], point[i]) - feats[i]);
}

kernel ba_weight(w: real[p], werr: mut real[p]) for i in 0..p {
    werr[i] = 1 - w[i] * w[i];
}

// ---- kmeans ----
fn distance2(a: real[d], b: real[d]) -> real {
    var total: real = 0;
    for j in 0..d { total += (a[j] - b[j]) ** 2; }
    return total;
}

/// As the definition reads.
kernel kmeans(points: nograd real[n, d], centres: real[K, d], cost: mut real[]) for i in 0..n {
    var best: real = INF;
    for k in 0..K { best = min(best, distance2(points[i], centres[k])); }
    cost[] += best;
}

/// Tuned by hand: find the winner without derivatives, then differentiate only its distance.
kernel kmeans_argmin(points: nograd real[n, d], centres: real[K, d], cost: mut real[]) for i in 0..n {
    var best: real = INF;
    var winner = 0;
    for k in 0..K {
        let dist = detach(distance2(points[i], centres[k]));
        if dist < best {
            best = dist;
            winner = k;
        }
    }
    cost[] += distance2(points[i], centres[winner]);
}

// ---- lse ----
kernel lse_max(x: real[n], top: mut real[]) for i in 0..n {
    atomic_max(top[], x[i]);
}

kernel lse_max_nograd(x: nograd real[n], top: mut nograd real[]) for i in 0..n {
    atomic_max(top[], x[i]);
}

kernel lse_sum(x: real[n], top: real[], total: mut real[]) for i in 0..n {
    total[] += exp(x[i] - top[]);
}

kernel lse_end(top: real[], total: real[], out: mut real[]) {
    out[] = top[] + log(total[]);
}

// ---- llsq ----
kernel llsq(n: i32, x: real[m], out: mut real[]) for i in 0..n {
    let t = real(i) * 2 / real(n - 1) - 1;
    var r = sign(t);
    var power: real = 1;
    for j in 0..m {
        r -= x[j] * power;
        power *= t;
    }
    out[] += 0.5 * r * r;
}

// ---- ode ----
const N = 16;  // only for ode_batch
type state = vec<real, N>;

fn slope(x: state, y: state) -> state {
    var z = x;
    @unroll for i in 1..N { z[i] *= y[i - 1]; }
    return z;
}

/// Many small systems, one for each thread, with the size fixed at build time.
kernel ode_batch(steps: i32, x: state[batch], out: mut state[batch]) for b in 0..batch {
    let h = 2 / real(steps);
    var y = state(0);
    for s in 0..steps {
        let k1 = slope(x[b], y);
        let k2 = slope(x[b], y + h / 2 * k1);
        let k3 = slope(x[b], y + h / 2 * k2);
        let k4 = slope(x[b], y + h * k3);
        y += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
    }
    out[b] = y;
}

/// The whole solve in one thread for each system, with a run-time size, and work arrays passed in.
kernel ode_loop(steps: i32, x: real[n, batch], y: mut real[n, batch], k: mut real[4, n, batch]) for b in 0..batch {
    let h = 2 / real(steps);
    for s in 0..steps {
        for i in 0..n { k[0, i, b] = i == 0 ? x[0, b] : x[i, b] * y[i - 1, b]; }
        for i in 0..n { k[1, i, b] = i == 0 ? x[0, b] : x[i, b] * (y[i - 1, b] + h / 2 * k[0, i - 1, b]); }
        for i in 0..n { k[2, i, b] = i == 0 ? x[0, b] : x[i, b] * (y[i - 1, b] + h / 2 * k[1, i - 1, b]); }
        for i in 0..n { k[3, i, b] = i == 0 ? x[0, b] : x[i, b] * (y[i - 1, b] + h * k[2, i - 1, b]); }
        for i in 0..n { y[i, b] = y[i, b] + h / 6 * (k[0, i, b] + 2 * k[1, i, b] + 2 * k[2, i, b] + k[3, i, b]); }
    }
}

// ---- lstm ----
const LAYERS = 4;  // only for lstm_fixed

fn sigmoid(x: real) -> real {
    return 1 / (1 + exp(-x));
}

// w[layer, 0..4] are the weights and w[layer, 4..8] the biases of the forget, in, out and change gates.
fn lstm_cell(w: real[8, _], j: i32, x: real, hidden: real, cell: real) -> (real, real) {
    let kept = cell * sigmoid(x * w[0, j] + w[4, j])
        + sigmoid(hidden * w[1, j] + w[5, j]) * tanh(hidden * w[3, j] + w[7, j]);
    return (sigmoid(x * w[2, j] + w[6, j]) * tanh(kept), kept);
}

/// The weights are diagonal, so each unit of each sequence is a thread. The state is updated in place.
kernel lstm(
    w: real[L, 8, B], extra: real[3, B], seq: nograd real[S, T, B], state: mut real[S, L, 2, B],
    pred: mut real[S, T - 1, B],
) for s in 0..S, j in 0..B {
    for t in 0..T - 1 {
        var x = seq[s, t, j] * extra[0, j];
        for l in 0..L {
            let (hidden, cell) = lstm_cell(w[l], j, x, state[s, l, 0, j], state[s, l, 1, j]);
            state[s, l, 0, j] = hidden;
            state[s, l, 1, j] = cell;
            x = hidden;
        }
        pred[s, t, j] = x * extra[1, j] + extra[2, j];
    }
}

/// The same with the depth fixed at build time, and the state in variables.
kernel lstm_fixed(
    w: real[LAYERS, 8, B], extra: real[3, B], seq: nograd real[S, T, B], state: nograd real[S, LAYERS, 2, B],
    pred: mut real[S, T - 1, B],
) for s in 0..S, j in 0..B {
    var hidden = vec<real, LAYERS>(0);
    var cell = hidden;
    @unroll for l in 0..LAYERS {
        hidden[l] = state[s, l, 0, j];
        cell[l] = state[s, l, 1, j];
    }
    for t in 0..T - 1 {
        var x = seq[s, t, j] * extra[0, j];
        @unroll for l in 0..LAYERS {
            (hidden[l], cell[l]) = lstm_cell(w[l], j, x, hidden[l], cell[l]);
            x = hidden[l];
        }
        pred[s, t, j] = x * extra[1, j] + extra[2, j];
    }
}

kernel lstm_loss(pred: real[S, T, B], seq: nograd real[S, T + 1, B], loss: mut real[]) for s in 0..S, t in 0..T {
    var total: real = 2;
    for j in 0..B { total += exp(pred[s, t, j]); }
    let norm = log(total);
    var score: real = 0;
    for j in 0..B { score += seq[s, t + 1, j] * (pred[s, t, j] - norm); }
    loss[] -= score / (real(S) * real(T) * real(B));
}
