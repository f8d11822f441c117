// A triangle of two loops with constant bounds. Unrolled whole, its adjoint would grow with the square of D.
const D = 64;

kernel quad(x: nograd f64[n, D], q: f64[K, D, D], y: mut f64[K, n]) for k in 0..K, i in 0..n {
    var v: f64[D];
    for j in 0..D { v[j] = x[i, j]; }
    var total: f64 = 0;
    for r in 0..D {
        var z: f64 = 0;
        for c in 0..r { z += q[k, r, c] * v[c]; }
        total += z * z;
    }
    y[k, i] = total;
}
