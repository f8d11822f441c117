// Fourier transforms of any length, with NumPy's signs and scales. A complex number is a vector of two floats. The
// first axis is a batch, so pass one signal as `unsqueeze(x)`.

import "_fourier.k";

/// Sets each row of `y` to the transform of that row of `x`.
program fft<T: f32 | f64>(x: vec<T, 2>[b, n], y: mut vec<T, 2>[b, n]) {
    _transform<T, 1>(unsqueeze(unsqueeze(x)), unsqueeze(unsqueeze(y)), 3, -1, 1);
}

/// The inverse of `fft`. It divides by `n`.
program ifft<T: f32 | f64>(x: vec<T, 2>[b, n], y: mut vec<T, 2>[b, n]) {
    _transform<T, 1>(unsqueeze(unsqueeze(x)), unsqueeze(unsqueeze(y)), 3, 1, 1 / T(n));
}

/// As `fft`, in two dimensions.
program fft2<T: f32 | f64>(x: vec<T, 2>[b, h, w], y: mut vec<T, 2>[b, h, w]) {
    _transform<T, 2>(unsqueeze(x), unsqueeze(y), 3, -1, 1);
}

/// The inverse of `fft2`.
program ifft2<T: f32 | f64>(x: vec<T, 2>[b, h, w], y: mut vec<T, 2>[b, h, w]) {
    _transform<T, 2>(unsqueeze(x), unsqueeze(y), 3, 1, 1 / (T(h) * T(w)));
}

/// As `fft`, in three dimensions.
program fft3<T: f32 | f64>(x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w]) {
    _transform<T, 3>(x, y, 3, -1, 1);
}

/// The inverse of `fft3`.
program ifft3<T: f32 | f64>(x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w]) {
    _transform<T, 3>(x, y, 3, 1, 1 / (T(d) * T(h) * T(w)));
}

/// The transform of real rows. The frequencies that it leaves out are the conjugates of these.
program rfft<T: f32 | f64>(x: T[b, n], y: mut vec<T, 2>[b, n / 2 + 1]) {
    _from_real<T, 1>(unsqueeze(unsqueeze(x)), unsqueeze(unsqueeze(y)));
}

/// The inverse of `rfft`. It ignores the imaginary parts that a real signal cannot have.
program irfft<T: f32 | f64>(x: vec<T, 2>[b, n / 2 + 1], y: mut T[b, n]) {
    _to_real<T, 1>(unsqueeze(unsqueeze(x)), unsqueeze(unsqueeze(y)), 1 / T(n));
}

/// As `rfft`, in two dimensions.
program rfft2<T: f32 | f64>(x: T[b, h, w], y: mut vec<T, 2>[b, h, w / 2 + 1]) {
    _from_real<T, 2>(unsqueeze(x), unsqueeze(y));
}

/// The inverse of `rfft2`.
program irfft2<T: f32 | f64>(x: vec<T, 2>[b, h, w / 2 + 1], y: mut T[b, h, w]) {
    _to_real<T, 2>(unsqueeze(x), unsqueeze(y), 1 / (T(h) * T(w)));
}

/// As `rfft`, in three dimensions.
program rfft3<T: f32 | f64>(x: T[b, d, h, w], y: mut vec<T, 2>[b, d, h, w / 2 + 1]) {
    _from_real<T, 3>(x, y);
}

/// The inverse of `rfft3`.
program irfft3<T: f32 | f64>(x: vec<T, 2>[b, d, h, w / 2 + 1], y: mut T[b, d, h, w]) {
    _to_real<T, 3>(x, y, 1 / (T(d) * T(h) * T(w)));
}

/// The product of two complex numbers.
fn product<T: f32 | f64>(a: vec<T, 2>, b: vec<T, 2>) -> vec<T, 2> {
    return _times(a, b);
}

/// The cycles that cell `k` of a transform of length `n` makes over the whole signal. Those of the upper half are
/// negative.
fn frequency(k: i32, n: i32) -> i32 {
    return k < n - n / 2 ? k : k - n;
}

program _from_real<T, AXES>(x: T[b, d, h, w], y: mut vec<T, 2>[b, d, h, w / 2 + 1]) {
    assert(w > 0, "a real transform needs at least one sample");
    var signal: vec<T, 2>[b, d, h, w];
    var rows: vec<T, 2>[b, d, h, w];
    kernel for i in 0..b, j in 0..d, k in 0..h, l in 0..w { signal[i, j, k, l] = vec<T, 2>(x[i, j, k, l], 0); }
    _transform<T, 1>(signal, rows, 3, -1, 1);
    _transform<T, AXES - 1>(rows[.., .., .., ..w / 2 + 1], y, 2, -1, 1);
}

program _to_real<T, AXES>(x: vec<T, 2>[b, d, h, w / 2 + 1], y: mut T[b, d, h, w], scale: T) {
    assert(w > 0, "a real transform needs at least one sample");
    var rows: vec<T, 2>[b, d, h, w];
    var signal: vec<T, 2>[b, d, h, w];
    _transform<T, AXES - 1>(x, rows[.., .., .., ..w / 2 + 1], 2, 1, 1);
    // A frequency that is left out adds as much to the real part as its conjugate does.
    kernel for i in 0..b, j in 0..d, k in 0..h, l in 1..(w + 1) / 2 { rows[i, j, k, l] *= 2; }
    _transform<T, 1>(rows, signal, 3, 1, scale);
    kernel for i in 0..b, j in 0..d, k in 0..h, l in 0..w { y[i, j, k, l] = signal[i, j, k, l].x; }
}
