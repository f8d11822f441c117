// Decompositions and functions of small matrices.

// The iterations are never differentiated: each has a rule in terms of its own results, so a derivative costs no second
// decomposition, and can be differentiated again.

const _MOST_ROUNDS = 24;  // never reached: the iterations converge quadratically, and NaN stops them

fn _epsilon<T>(like: T) -> T {
    return T(1) + T(1e-10) == T(1) ? T(1.2e-7) : T(2.3e-16);
}

// The factor that, applied twice, brings the entries to where their fourth powers are safe. Usually it is 1.
fn _balance<T, N>(a: mat<T, N, N>) -> T {
    var top = T(0);
    @unroll for i in 0..N {
        @unroll for j in 0..N { top = max(top, abs(a[i, j])); }
    }
    return top > 1e4 || (top < 1e-4 && top > 0) ? rsqrt(top) : T(1);
}

// The cosine and sine of the direction of (x, y), which is along x if both are tiny.
fn _direction<T>(x: T, y: T) -> (T, T) {
    let squared = x * x + y * y;
    if squared < 1e-8 * _epsilon(x) ** 4 { return (x < 0 ? T(-1) : T(1), T(0)); }
    let size = sqrt(squared);
    return (x / size, y / size);
}

// The smaller rotation that makes the symmetric matrix [pp, pq; pq, qq] diagonal. `pq` is not zero.
fn _jacobi<T>(pp: T, qq: T, pq: T) -> (T, T) {
    let ratio = (pp - qq) / (2 * pq);
    let t = copysign(1 / (abs(ratio) + sqrt(ratio * ratio + 1)), ratio);
    let c = rsqrt(t * t + 1);
    return (c, t * c);
}

fn _rotate_rows<T, N>(m: mut mat<T, N, N>, p: i32, q: i32, c: T, s: T) {
    let (first, second) = (m[p], m[q]);
    m[p] = c * first + s * second;
    m[q] = c * second - s * first;
}

// Exchanges two rows and negates one, so that a rotation stays a rotation.
fn _exchange_rows<T, N>(m: mut mat<T, N, N>, p: i32, q: i32, wanted: bool) {
    let (first, second) = (m[p], m[q]);
    m[p] = wanted ? second : first;
    m[q] = wanted ? -first : second;
}

fn _symmetric<T, N>(m: mat<T, N, N>) -> mat<T, N, N> {
    return 0.5 * m + 0.5 * transpose(m);
}

// Where two values meet, the derivative of their vectors has a pole. It is taken as zero there.
fn _over_gap<T>(x: T, gap: T, size: T) -> T {
    return abs(gap) > 16 * _epsilon(size) * size ? x / gap : T(0);
}

// Not zero if two of these values meet, for a `--debug` build to report.
fn _meet<T, N>(values: vec<T, N>, size: T) -> T {
    let columns = outer(vec<T, N>(1), values);
    return sum(select(abs(columns - transpose(columns)) > 16 * _epsilon(size) * size, T(0), T(1))) - N;
}

/// `(u, s, v)` with `a = u @ diag(s) @ transpose(v)`. `u` and `v` are rotations, and `s` falls in size. Only the last
/// of `s` can be negative, as it is when `a` reflects.
fn svd<T: f32 | f64, N>(a: mat<T, N, N>) -> (mat<T, N, N>, vec<T, N>, mat<T, N, N>) {
    let (u, s, v) = _svd(a);
    let meet = _meet(abs(s), s[0]);
    return (_kink(u, meet), s, _kink(v, meet));
}

fn _svd<T, N>(a: mat<T, N, N>) -> (mat<T, N, N>, vec<T, N>, mat<T, N, N>) {
    let balance = _balance(a);
    let epsilon = _epsilon(balance);

    // Rotates pairs of columns until all are orthogonal. They are held as rows, here and in `v` and `u`.
    var b = transpose(a * balance * balance);
    var v = diag(vec<T, N>(1));
    var negligible = T(0);
    @unroll for p in 0..N { negligible += dot(b[p], b[p]) * (epsilon * epsilon); }
    for _ in 0.._MOST_ROUNDS {
        var settled = true;
        @unroll for p in 0..N {
            @unroll for q in p + 1..N {
                let (pp, qq, pq) = (dot(b[p], b[p]), dot(b[q], b[q]), dot(b[p], b[q]));
                if abs(pq) > max(2 * epsilon * sqrt(pp * qq), negligible) {
                    let (c, s) = _jacobi(pp, qq, pq);
                    _rotate_rows(b, p, q, c, s);
                    _rotate_rows(v, p, q, c, s);
                    settled = N == 2;
                }
            }
        }
        if settled { break; }
    }
    @unroll for p in 0..N {
        @unroll for q in p + 1..N {
            let longer = dot(b[q], b[q]) > dot(b[p], b[p]);
            _exchange_rows(b, p, q, longer);
            _exchange_rows(v, p, q, longer);
        }
    }

    // Rotating them onto the axes, unlike normalising them, gives a rotation when some are zero too.
    var r = transpose(b);
    var u = diag(vec<T, N>(1));
    var values = vec<T, N>(0);
    var ceiling = T(INF);
    @unroll for p in 0..N {
        @unroll for q in p + 1..N {
            let (c, s) = _direction(r[p, p], r[q, p]);
            _rotate_rows(r, p, q, c, s);
            _rotate_rows(u, p, q, c, s);
        }
        // Rounding may have put equal values out of order.
        values[p] = abs(r[p, p]) > ceiling ? copysign(ceiling, r[p, p]) : r[p, p];
        ceiling = abs(values[p]);
    }
    return (transpose(u), values / balance / balance, transpose(v));
}

// In the singular bases, the symmetric part of a change turns `u` and `v` together, and the rest turns them apart.
@tangent(_svd)
fn _svd_tangent<T, N>(a: mat<T, N, N>, da: mat<T, N, N>) -> (mat<T, N, N>, vec<T, N>, mat<T, N, N>) {
    let (u, s, v) = _svd(a);
    let change = transpose(u) @ da @ v;
    var (du, ds, dv) = (mat<T, N, N>(0), vec<T, N>(0), mat<T, N, N>(0));
    @unroll for i in 0..N {
        ds[i] = change[i, i];
        @unroll for j in i + 1..N {
            let together = _over_gap(0.5 * (change[i, j] + change[j, i]), s[j] - s[i], s[0]);
            let apart = _over_gap(0.5 * (change[i, j] - change[j, i]), s[j] + s[i], s[0]);
            du[i, j] = together + apart;
            dv[i, j] = together - apart;
            du[j, i] = -du[i, j];
            dv[j, i] = -dv[i, j];
        }
    }
    return (u @ du, ds, v @ dv);
}

@adjoint(_svd)
fn _svd_adjoint<T, N>(a: mat<T, N, N>, gu: mat<T, N, N>, gs: vec<T, N>, gv: mat<T, N, N>) -> mat<T, N, N> {
    let (u, s, v) = _svd(a);
    let (left, right) = (transpose(u) @ gu, transpose(v) @ gv);
    var change = diag(gs);
    @unroll for i in 0..N {
        @unroll for j in i + 1..N {
            let (turn_u, turn_v) = (left[i, j] - left[j, i], right[i, j] - right[j, i]);
            let together = _over_gap(0.5 * (turn_u + turn_v), s[j] - s[i], s[0]);
            let apart = _over_gap(0.5 * (turn_u - turn_v), s[j] + s[i], s[0]);
            change[i, j] = together + apart;
            change[j, i] = together - apart;
        }
    }
    return u @ change @ transpose(v);
}

/// `(r, p)` with `a = r @ p`, for a 2×2 or 3×3 matrix. `r` is the rotation nearest to `a`, and `p` is symmetric.
fn polar<T: f32 | f64, N: 2 | 3>(a: mat<T, N, N>) -> (mat<T, N, N>, mat<T, N, N>) {
    let balance = _balance(a);
    let b = a * balance * balance;
    var r = b;
    if N == 2 {
        let (c, s) = _direction(b[0, 0] + b[1, 1], b[1, 0] - b[0, 1]);
        r = mat<T, N, N>(c, -s, s, c);
    } else {
        r = _nearest_rotation(b);
    }
    return (r, _symmetric(transpose(r) @ a));
}

fn _cofactors<T>(m: mat<T, 3, 3>) -> mat<T, 3, 3> {
    return mat<T, 3, 3>(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

fn _squared_norm<T>(m: mat<T, 3, 3>) -> T {
    return dot(m[0], m[0]) + dot(m[1], m[1]) + dot(m[2], m[2]);
}

// Newton's iteration averages a matrix with its inverse transpose. Giving both the norm of a rotation first makes it
// take one or two rounds near a rotation, and few anywhere. It cannot undo a reflection or a collapse, but `svd` can.
fn _nearest_rotation<T>(a: mat<T, 3, 3>) -> mat<T, 3, 3> {
    var squared = _squared_norm(a);
    if !(dot(a[0], cross(a[1], a[2])) > 0.004 * squared * sqrt(squared)) {
        let (u, s, v) = _svd(a);
        return u @ transpose(v);
    }
    var x = a;
    for _ in 0.._MOST_ROUNDS {
        let cofactors = _cofactors(x);
        x = x * rsqrt(squared * (4 / 3)) + cofactors * rsqrt(_squared_norm(cofactors) * (4 / 3));
        squared = _squared_norm(x);
        if 3 - squared < sqrt(_epsilon(squared)) { break; }
    }
    let cofactors = _cofactors(x);
    return 0.5 * x + cofactors * (0.5 / dot(x[0], cofactors[0]));
}

// The antisymmetric `w` with `w @ p + p @ w = m - transpose(m)`. Only sums of singular values divide here, so equal
// ones are no trouble. In three dimensions its axis solves a system in `trace(p) - p`, which is semi-definite.
fn _spin<T, N>(p: mat<T, N, N>, m: mat<T, N, N>) -> mat<T, N, N> {
    if N == 2 {
        let w = _over_gap(m[1, 0] - m[0, 1], trace(p), abs(p[0, 0]) + abs(p[0, 1]));
        return mat<T, N, N>(0, -w, w, 0);
    } else {
        var size = trace(p);
        var system = diag(vec<T, N>(size)) - p;
        var w = vec<T, N>(m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]);
        if size > 1e8 || (size < 1e-8 && size > 0) {  // or the derivatives of the reciprocals below would not fit
            let scale = detach(1 / size);
            (size, system, w) = (size * scale, system * scale, w * scale);
        }
        @unroll for i in 0..3 {
            let relative = _over_gap(T(1), system[i, i], size);
            @unroll for j in i + 1..3 {
                w[j] -= system[j, i] * relative * w[i];
                system[j] -= system[j, i] * relative * system[i];
            }
            w[i] *= relative;
            system[i] *= relative;
        }
        w.y -= system[1, 2] * w.z;
        w.x -= system[0, 1] * w.y + system[0, 2] * w.z;
        return mat<T, N, N>(0, -w.z, w.y, w.z, 0, -w.x, -w.y, w.x, 0);
    }
}

@tangent(polar)
fn _polar_tangent<T, N>(a: mat<T, N, N>, da: mat<T, N, N>) -> (mat<T, N, N>, mat<T, N, N>) {
    let (r, p) = polar(a);
    let change = transpose(r) @ da;
    let scale = detach(trace(p) > 1e8 ? 1 / trace(p) : T(1));  // or a device may flush the spin of a large matrix
    let spin = _spin(p * scale, change);
    return (r @ spin * scale, _symmetric(change - spin @ (p * scale)));
}

@adjoint(polar)
fn _polar_adjoint<T, N>(a: mat<T, N, N>, gr: mat<T, N, N>, gp: mat<T, N, N>) -> mat<T, N, N> {
    let (r, p) = polar(a);
    let stretch = _symmetric(gp);
    return r @ (stretch + _spin(p, transpose(r) @ gr - stretch @ p));
}

fn _from_lower<T, N>(a: mat<T, N, N>) -> mat<T, N, N> {
    var whole = a;
    @unroll for i in 0..N {
        @unroll for j in i + 1..N { whole[i, j] = a[j, i]; }
    }
    return whole;
}

/// `(w, v)` with `a = v @ diag(w) @ transpose(v)`, for a symmetric `a`, of which only the lower triangle is read. The
/// eigenvalues `w` rise, and `v` is a rotation whose columns are their vectors.
fn eigh<T: f32 | f64, N>(a: mat<T, N, N>) -> (vec<T, N>, mat<T, N, N>) {
    let (w, v) = _eigh(a);
    return (w, _kink(v, _meet(w, max(-w[0], w[N - 1]))));
}

fn _eigh<T, N>(a: mat<T, N, N>) -> (vec<T, N>, mat<T, N, N>) {
    let balance = _balance(_from_lower(a));
    var b = _from_lower(a) * balance * balance;
    var v = diag(vec<T, N>(1));
    var size = T(0);
    @unroll for p in 0..N { size += dot(b[p], b[p]); }
    let negligible = 0.125 * _epsilon(size) * sqrt(size);
    for _ in 0.._MOST_ROUNDS {
        var settled = true;
        @unroll for p in 0..N {
            @unroll for q in p + 1..N {
                let (pp, qq, pq) = (b[p, p], b[q, q], b[p, q]);
                if abs(pq) > negligible {
                    let (c, s) = _jacobi(pp, qq, pq);
                    _rotate_rows(v, p, q, c, s);
                    _rotate_rows(b, p, q, c, s);
                    b[p, p] = pp + pq * (s / c);
                    b[q, q] = qq - pq * (s / c);
                    b[p, q] = 0;
                    b[q, p] = 0;
                    @unroll for k in 0..N {
                        b[k, p] = b[p, k];
                        b[k, q] = b[q, k];
                    }
                    settled = N == 2;
                }
            }
        }
        if settled { break; }
    }
    var w = vec<T, N>(0);
    @unroll for p in 0..N { w[p] = size < INF ? b[p, p] : T(NAN); }
    @unroll for p in 0..N {
        @unroll for q in p + 1..N {
            let (first, second) = (w[p], w[q]);
            _exchange_rows(v, p, q, second < first);
            w[p] = min(first, second);
            w[q] = max(first, second);
        }
    }
    return (w / balance / balance, transpose(v));
}

// Each entry over the gap between its column's eigenvalue and its row's, and a zero diagonal.
fn _over_gaps<T, N>(m: mat<T, N, N>, w: vec<T, N>) -> mat<T, N, N> {
    var result = mat<T, N, N>(0);
    @unroll for i in 0..N {
        @unroll for j in 0..N {
            if i != j { result[i, j] = _over_gap(m[i, j], w[j] - w[i], max(-w[0], w[N - 1])); }
        }
    }
    return result;
}

@tangent(_eigh)
fn _eigh_tangent<T, N>(a: mat<T, N, N>, da: mat<T, N, N>) -> (vec<T, N>, mat<T, N, N>) {
    let (w, v) = _eigh(a);
    let change = transpose(v) @ _from_lower(da) @ v;
    var dw = w;
    @unroll for i in 0..N { dw[i] = change[i, i]; }
    return (dw, v @ _over_gaps(change, w));
}

@adjoint(_eigh)
fn _eigh_adjoint<T, N>(a: mat<T, N, N>, gw: vec<T, N>, gv: mat<T, N, N>) -> mat<T, N, N> {
    let (w, v) = _eigh(a);
    var ga = v @ (diag(gw) + _over_gaps(transpose(v) @ gv, w)) @ transpose(v);
    @unroll for i in 0..N {
        @unroll for j in i + 1..N {
            ga[j, i] += ga[i, j];
            ga[i, j] = 0;
        }
    }
    return ga;
}

// From here on the optimiser chooses what to unroll, since these take any size.

/// The `x` with `a @ x = b`, where `b` is a vector or a matrix. It is not finite if `a` is singular.
fn solve<T: f32 | f64, N, B>(a: mat<T, N, N>, b: B) -> B {
    let must_fit: B = a @ b;  // so that a wrong size is an error at the call
    var (m, x) = (a, b);
    for i in 0..N {
        // Exchanging by selection brings the largest pivot up, with no index that depends on the data.
        for j in i + 1..N {
            let larger = abs(m[j, i]) > abs(m[i, i]);
            for k in i..N { (m[i, k], m[j, k]) = (select(larger, m[j, k], m[i, k]), select(larger, m[i, k], m[j, k])); }
            (x[i], x[j]) = (select(larger, x[j], x[i]), select(larger, x[i], x[j]));
        }
        for j in i + 1..N {
            let factor = m[j, i] / m[i, i];
            for k in i + 1..N { m[j, k] -= factor * m[i, k]; }
            x[j] -= factor * x[i];
        }
    }
    for i in N - 1..-1 step -1 {
        for j in i + 1..N { x[i] -= m[i, j] * x[j]; }
        x[i] /= m[i, i];
    }
    return x;
}

@tangent(solve)
fn _solve_tangent<T, N, B>(a: mat<T, N, N>, b: B, da: mat<T, N, N>, db: B) -> B {
    return solve(a, db - da @ solve(a, b));
}

@adjoint(solve)
fn _solve_adjoint<T, N, B>(a: mat<T, N, N>, b: B, g: B) -> (mat<T, N, N>, B) {
    let (x, gb) = (solve(a, b), solve(transpose(a), g));
    var ga = a;
    for i in 0..N {
        for j in 0..N { ga[i, j] = -sum(gb[i] * x[j]); }
    }
    return (ga, gb);
}

/// The lower-triangular `l` with `a = l @ transpose(l)`, for a symmetric `a`, of which only the lower triangle is
/// read. It holds NaN if `a` has a negative eigenvalue.
fn cholesky<T: f32 | f64, N>(a: mat<T, N, N>) -> mat<T, N, N> {
    var l = mat<T, N, N>(0);
    for j in 0..N {
        for i in j..N {
            var rest = a[i, j];
            for k in 0..j { rest -= l[i, k] * l[j, k]; }
            l[i, j] = i == j ? sqrt(rest) : rest * (1 / l[j, j]);
        }
    }
    return l;
}

@tangent(cholesky)
fn _cholesky_tangent<T, N>(a: mat<T, N, N>, da: mat<T, N, N>) -> mat<T, N, N> {
    let l = cholesky(a);
    var dl = mat<T, N, N>(0);
    for j in 0..N {
        for i in j..N {
            var rest = da[i, j];
            for k in 0..j { rest -= dl[i, k] * l[j, k] + l[i, k] * dl[j, k]; }
            dl[i, j] = (i == j ? 0.5 * rest : rest - l[i, j] * dl[j, j]) * (1 / l[j, j]);
        }
    }
    return dl;
}

@adjoint(cholesky)
fn _cholesky_adjoint<T, N>(a: mat<T, N, N>, g: mat<T, N, N>) -> mat<T, N, N> {
    let l = cholesky(a);
    var (gl, ga) = (g, mat<T, N, N>(0));
    for j in N - 1..-1 step -1 {
        for i in N - 1..j - 1 step -1 {
            let rest = (i == j ? 0.5 * gl[i, j] : gl[i, j]) * (1 / l[j, j]);
            ga[i, j] = rest;
            for k in 0..j { gl[i, k] -= rest * l[j, k]; }
            for k in 0..j + 1 { gl[j, k] -= rest * l[i, k]; }
        }
    }
    return ga;
}

// Smooth functions of singular values and eigenvalues. They use no vectors, so equal values are no trouble.

/// The sum of the signed singular values of a 2×2 or 3×3 matrix, the sum of their squares, and their product.
fn stretch_invariants<T: f32 | f64, N: 2 | 3>(a: mat<T, N, N>) -> vec<T, 3> {
    let (r, p) = polar(a);
    return vec<T, 3>(trace(p), sum(a * a), determinant(a));
}

/// The symmetric square root of a positive-definite 2×2 or 3×3 matrix, of which only the lower triangle is read.
fn symmetric_sqrt<T: f32 | f64, N: 2 | 3>(a: mat<T, N, N>) -> mat<T, N, N> {
    let (r, p) = polar(transpose(cholesky(a)));
    return p;
}

/// The logarithm of such a matrix. Half that of `transpose(f) @ f` is the Hencky strain.
fn symmetric_log<T: f32 | f64, N: 2 | 3>(a: mat<T, N, N>) -> mat<T, N, N> {
    let (one, size) = (diag(vec<T, N>(1)), detach(length(_from_lower(a)) * rsqrt(T(N))));
    var (near, doubling) = (_from_lower(a) / size, T(2));
    for _ in 0.._MOST_ROUNDS {
        if !(length(near - one) > 0.4) { break; }
        (near, doubling) = (symmetric_sqrt(near), 2 * doubling);
    }
    // log(x) = 2 atanh((x - 1) / (x + 1)), whose argument is now at most a quarter.
    let ratio = (near - one) @ inverse(near + one);
    var series = mat<T, N, N>(0);
    for k in (T == f64 ? 15 : 7)..-1 step -1 { series = one / T(2 * k + 1) + ratio @ ratio @ series; }
    return _symmetric(ratio @ series) * doubling + one * log(size);
}

/// The exponential of any square matrix.
fn matrix_exp<T: f32 | f64, N>(a: mat<T, N, N>) -> mat<T, N, N> {
    let one = diag(vec<T, N>(1));
    let halvings = i32(clamp(ceil(log2(length(a))) + 1, 0, 1100));
    let small = a * exp2(-T(halvings));
    var result = one;
    for k in (T == f64 ? 16 : 10)..0 step -1 { result = one + small @ result / T(k); }
    for _ in 0..halvings { result = result @ result; }
    return result;
}

/// `(q, r)` with `a = q @ r`, for a matrix with at least as many rows as columns. `q` has the shape of `a`, and
/// orthonormal columns. `r` is upper-triangular, with no negative number on its diagonal.
fn qr<T: f32 | f64, R, C>(a: mat<T, R, C>) -> (mat<T, R, C>, mat<T, C, C>) {
    // Householder's reflections, on the columns, which are held as rows here.
    var (columns, basis) = (transpose(a), identity<T, R>());
    @unroll for k in 0..C {
        var mirror = columns[k];
        @unroll for i in 0..k { mirror[i] = 0; }
        mirror = normalize(mirror);
        mirror[k] += mirror[k] < 0 ? -1 : 1;
        mirror = normalize(mirror);
        columns -= outer(2 * (columns @ mirror), mirror);
        basis -= outer(2 * (basis @ mirror), mirror);
    }
    var (q, r) = (basis[.., ..C], mat<T, C, C>(0));
    @unroll for i in 0..C {
        let flip = columns[i, i] < 0 ? T(-1) : T(1);
        q[.., i] *= flip;
        @unroll for j in i..C { r[i, j] = flip * columns[j, i]; }
    }
    return (q, r);
}

// Whether `f` is so nearly a cubic from `a` to `b` that its slopes give (f(b) - f(a)) / (b - a) better than its values
// do, and that divided difference. Each end is a position, with the value and the slope there.
fn _divided<T>(a: vec<T, 3>, b: vec<T, 3>, middle: T) -> (bool, T) {
    let is_near = abs(b.x - a.x) <= 0.05 * max(abs(a.x), abs(b.x), 1);
    let is_close = is_near && abs(0.5 * (a.z + b.z) - middle) <= sqrt(_epsilon(middle)) * (abs(a.z) + abs(b.z));
    return (is_close, is_close ? (a.z + 4 * middle + b.z) / 6 : (b.y - a.y) / (b.x - a.x));
}

/// `v @ diag(f(w)) @ transpose(v)`, where `(w, v)` is `eigh(a)`. Its first and second derivatives are right where
/// eigenvalues meet, if `f` is smooth there. `f` may use other values, and gradients reach them.
fn symmetric_map<T: f32 | f64, N>(f: fn(T) -> T, a: mat<T, N, N>) -> mat<T, N, N> {
    let (values, vectors) = _eigh(a);
    let (w, v) = (detach(values), detach(vectors));
    var (ends, slopes, are_close) = (mat<T, N, 3>(0), mat<T, N, N>(0), mat<bool, N, N>(false));
    var (mapped, bends) = (vec<T, N>(0), vec<T, N>(0));
    @unroll for j in 0..N {
        (ends[j], bends[j]) = (vec<T, 3>(w[j], f(w[j]), grad(f)(w[j])), grad(grad(f))(w[j]));
        slopes[j, j] = ends[j].z;
        @unroll for i in 0..j {
            (are_close[i, j], slopes[i, j]) = _divided(ends[i], ends[j], grad(f)(0.5 * (w[i] + w[j])));
            slopes[j, i] = slopes[i, j];
        }
    }
    if !any(are_close) {
        @unroll for i in 0..N { mapped[i] = f(values[i]); }
        return vectors @ diag(mapped) @ transpose(vectors);
    }
    // The vectors have no derivative here. So hold them still, and take the series of Daleckii and Krein in the change
    // of `a`. That change is zero, so only a derivative pays for the series.
    let change = _straight_through(mat<T, N, N>(0), transpose(v) @ _from_lower(a) @ v);
    var series = slopes * change;
    @unroll for i in 0..N {
        @unroll for j in i..N {
            @unroll for k in 0..N {
                let (low, high) = (min(i, k), max(j, k));
                let middle = i + j + k - low - high;
                let bend = low == high || are_close[low, high]
                    ? (bends[i] + bends[j] + bends[k]) / 6
                    : (slopes[middle, high] - slopes[low, middle]) / (w[high] - w[low]);
                series[i, j] += bend * change[i, k] * change[k, j];
            }
            series[j, i] = series[i, j];
        }
    }
    return v @ (diag(ends[.., 1]) + _straight_through(mat<T, N, N>(0), series)) @ transpose(v);
}

/// `u @ diag(f(s)) @ transpose(v)`, where `(u, s, v)` is `svd(a)`, for a 2×2 or 3×3 matrix. Its derivatives are right
/// where singular values meet, as those of `symmetric_map` are.
fn singular_map<T: f32 | f64, N: 2 | 3>(f: fn(T) -> T, a: mat<T, N, N>) -> mat<T, N, N> {
    let (r, p) = polar(a);
    return r @ symmetric_map(f, p);
}

/// The sum of `f` over those singular values, such as an elastic energy. Its derivatives are right likewise.
fn singular_sum<T: f32 | f64, N: 2 | 3>(f: fn(T) -> T, a: mat<T, N, N>) -> T {
    return trace(symmetric_map(f, polar(a)[1]));
}
