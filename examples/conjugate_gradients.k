// Conjugate gradients for any operator, differentiated at the solution and not through the iterations.

type real = f32;

/// Solves A x = b, where A is symmetric and positive definite, and `apply(p, y)` sets y to A p.
program solve<T>(apply: kernel(p: T[n], y: mut T[n]), b: T[n], x: mut T[n], tolerance: real = 1e-6) {
    var (r, p, q) = (b, b, b);
    var size: real[];  // of the residual r, squared
    kernel for i in 0..n { size[] += dot(b[i], b[i]); }
    var start = size;
    x = 0;
    for _ in 0..10 * n {
        if size[] <= tolerance ** 2 * start[] { break; }
        var last = size;
        var curvature: real[];
        apply(p, q);
        kernel for i in 0..n { curvature[] += dot(p[i], q[i]); }
        size = 0;
        kernel for i in 0..n {
            x[i] += last[] / curvature[] * p[i];
            r[i] -= last[] / curvature[] * q[i];
            size[] += dot(r[i], r[i]);
        }
        kernel for i in 0..n { p[i] = r[i] + size[] / last[] * p[i]; }
    }
}

// With A z = x.grad, b gets z, and whatever A is made of gets the gradient of -z . A x.
@adjoint(solve)
program solve_back<T>(apply: kernel(p: T[n], y: mut T[n]), b: T[n], x: mut T[n], tolerance: real) {
    var z: T[n];
    solve(apply, x.grad, z, tolerance);
    kernel for i in 0..n { (b.grad[i], z.grad[i], x.grad[i]) = (b.grad[i] + z[i], -z[i], T(0)); }
    apply.grad(x.result, z);
}

@tangent(solve)
program solve_dot<T>(apply: kernel(p: T[n], y: mut T[n]), b: T[n], x: mut T[n], tolerance: real) {
    var y: T[n];
    apply.jvp(x.result, y);
    kernel for i in 0..n { y[i] = b.tangent[i] - y.tangent[i]; }
    solve(apply, y, x.tangent, tolerance);
}
