import "std/fft.k" as fft;
import "std/optim.k" as optim;
import "std/sparse.k" as sparse;
type real = f32;
type Complex = vec<real, 2>;
type Entry = real;
type Turned = real;
type Square = real;
type Row = real;
type Column = real;

program line(x: Complex[b, n], y: mut Complex[b, n], back: mut Complex[b, n]) {
    fft.fft(x, y);
    fft.ifft(x, back);
}

program plane(x: Complex[b, h, w], y: mut Complex[b, h, w], back: mut Complex[b, h, w]) {
    fft.fft2(x, y);
    fft.ifft2(x, back);
}

program volume(x: Complex[b, d, h, w], y: mut Complex[b, d, h, w], back: mut Complex[b, d, h, w]) {
    fft.fft3(x, y);
    fft.ifft3(x, back);
}

program real_line(x: real[b, n], z: Complex[b, k], y: mut Complex[b, k], back: mut real[b, n]) {
    fft.rfft(x, y);
    fft.irfft(z, back);
}

program real_plane(x: real[b, h, w], z: Complex[b, h, k], y: mut Complex[b, h, k], back: mut real[b, h, w]) {
    fft.rfft2(x, y);
    fft.irfft2(z, back);
}

program real_volume(
    x: real[b, d, h, w], z: Complex[b, d, h, k], y: mut Complex[b, d, h, k], back: mut real[b, d, h, w],
) {
    fft.rfft3(x, y);
    fft.irfft3(z, back);
}

program derivative(x: real[n], y: mut real[n]) {
    var z: Complex[1, n / 2 + 1];
    fft.rfft(unsqueeze(x), z);
    kernel for k in 0..n / 2 + 1 { z[0, k] = fft.product(z[0, k], Complex(0, real(fft.frequency(k, n)))); }
    fft.irfft(z, unsqueeze(y));
}

program assemble(rows: i32[n], columns: i32[n], values: Entry[n], a: mut sparse.Csr<Entry>) {
    sparse.from_triplets(rows, columns, values, a);
}

program products(
    a: sparse.Csr<Entry>, x: Column[_], z: Row[_], ax: mut Row[_], za: mut Column[_], gram: mut sparse.Csr<Square>,
) {
    var turned = sparse.Csr<Turned>(rows = a.columns, columns = a.rows, count = a.count);
    sparse.transpose(a, turned);
    sparse.apply(a, x, ax);
    sparse.apply_transposed(a, z, za);
    sparse.multiply(a, turned, gram);
}

program solve(
    rows: i32[m], columns: i32[m], values: Entry[m], b: Row[n], x: mut Row[n], symmetric: bool, limit: i32 = 0,
    strict: bool = true,
) {
    var a = sparse.Csr<Entry>(rows = n, columns = n, count = m);
    sparse.from_triplets(rows, columns, values, a);
    if symmetric {
        sparse.solve_symmetric(a, b, x, limit = limit, strict = strict);
    } else {
        sparse.solve(a, b, x, limit = limit, strict = strict);
    }
}

program drift(speed: real[n], b: real[n], x: mut real[n]) {
    var none: real[n];
    let apply = kernel(p: real[n], y: mut real[n]) for i in 0..n { y[i] += 2 * p[i] + sin(speed[i]) * p[i - 1]; };
    sparse.bicgstab(apply, none, b, x);
}

@nograd
program fit(steps: i32, goal: vec2[n], x: mut vec2[n], y: mut vec2[n], loss: mut f32[]) {
    let objective = program(at: vec2[n], total: mut f32[]) {
        var bent = at;
        for _ in 0..3 {
            kernel for i in 0..n { bent[i] = sin(bent[i]); }
        }
        kernel for i in 0..n { total[] += dot(bent[i] - goal[i], bent[i] - goal[i]); }
    };
    var adam = optim.Adam<vec2>(n = n, rate = 0.05, decay = 0.1);
    var sgd = optim.Sgd<vec2>(n = n, rate = 0.1, momentum = 0.8);
    var slope: vec2[n];
    for _ in 0..steps {
        optim.gradient(objective, x, slope, loss);
        optim.adam(slope, x, adam);
        optim.gradient(objective, y, slope, loss);
        optim.sgd(slope, y, sgd);
    }
}
