// What the random programs are made of. Their tapes launch the same kernels.

type real = f64;

kernel mix(a: real[n], b: real[n], out: mut real[n]) for i in 0..n {
    out[i] = sin(a[i]) * b[(i + 1) % n] + 0.3;
}

kernel gather(s: real, a: real[n], out: mut real[n]) for i in 0..n {
    out[i] += s * cos(a[i - 1]);
}

kernel squash(out: mut real[n]) for i in 0..n {
    out[i] = 0.7 * out[i] + 0.5 * sin(out[i]);
}

kernel odds(a: real[n], out: mut real[n]) for i in 0..n {
    if i % 2 == 1 { out[i] = cos(a[i] + out[i]); }
}

kernel both(a: mut real[n], out: mut real[n]) for i in 0..n {
    (a[i], out[i]) = (sin(out[i]), a[i] * cos(out[i]));
}

kernel ramp(s: real, out: mut real[n]) for i in 0..n {
    out[i] = s * real(i);
}

kernel total(a: real[n], loss: mut real[]) for i in 0..n {
    loss[] += 0.1 * sin(a[i]);
}

kernel weigh(loss: real[], out: mut real[n]) for i in 0..n {
    out[i] *= cos(loss[]);
}

kernel product(a: real[n], b: real[n], loss: mut real[]) {
    loss[] += sin(a[1]) * cos(b[2]);
}

kernel tick(clock: mut i32[]) {
    clock[] += 1;
}

// It depends on the order of threads, although the sum that `placed` takes does not.
kernel queue(next: mut i32[], order: mut i32[n]) for i in 0..n {
    order[atomic_add(next[], 1)] = i;
}

kernel placed(order: i32[n], a: real[n], out: mut real[n]) for i in 0..n {
    out[order[i]] += 0.2 * sin(a[order[i]]);
}

kernel ruled(a: real[n], out: mut real[n]) for i in 0..n {
    out[i] = exp(sin(a[i] + out[i]));
}

@adjoint(ruled)
kernel ruled_back(a: real[n], out: mut real[n]) for i in 0..n {
    out.grad[i] *= out.result[i] * cos(a[i] + out[i]);
    a.grad[i] += out.grad[i];
}

@tangent(ruled)
kernel ruled_dot(a: real[n], out: mut real[n]) for i in 0..n {
    out.tangent[i] = out.result[i] * cos(a[i] + out[i]) * (a.tangent[i] + out.tangent[i]);
}

// Finds out = 0.25 sin(out) + a. Only its adjoint is a rule.
program fixed(a: real[n], out: mut real[n]) {
    out = 0;
    for _ in 0..3 {
        kernel for i in 0..n {
            for _ in 0..9 { out[i] = 0.25 * sin(out[i]) + a[i]; }
        }
    }
}

@adjoint(fixed)
program fixed_back(a: real[n], out: mut real[n]) {
    kernel for i in 0..n { a.grad[i] += out.grad[i] / (1 - 0.25 * cos(out.result[i])); }
    out.grad = 0;
}
