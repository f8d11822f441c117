// Values between the cells of an array, noise, and random points. A position is in cells, so `x[i, j]` lies at
// `(i, j)`. The cells may be floats, vectors or matrices.

import "random.k" as random;

/// A border: past its edge, an array repeats its last cell.
const CLAMP = 0;

/// A border: an array goes on from its other edge.
const WRAP = 1;

/// A border: an array is reflected at its edge, so that `x[-1]` is `x[0]`.
const MIRROR = 2;

/// A border: an array is zero past its edge.
const ZERO = 3;

// The cells around a position on one axis, and their weights. A cell that counts as zero is -1.
struct _Taps<T, N> { cells: vec<i32, N>, weights: vec<T, N> }

fn _taps<T, N>(at: T, n: i32, border: i32) -> _Taps<T, N> {
    assert(
        u32(border) <= ZERO && (n > 0 || border == ZERO),
        "an array to sample needs a cell, and one of the four borders",
    );
    let t = isinf(at) ? 0 : fract(at);
    var taps = _Taps<T, N>(vec<i32, N>(0), vec<T, N>(0));
    if N == 2 {
        taps = _Taps<T, N>(ivec2(0, 1), vec<T, 2>(1 - t, t));
    } else {
        let doubled = vec<T, 4>(-t * (1 - t) ** 2, 2 + t * t * (3 * t - 5), t * (1 + t * (4 - 3 * t)), t * t * (t - 1));
        taps = _Taps<T, N>(ivec4(-1, 0, 1, 2), 0.5 * doubled);
    }
    let cells = taps.cells + i32(clamp(floor(at), -0x1p30, 0x1p30));
    let folded = cells % (border == MIRROR ? 2 * n : n);
    taps.cells = border == CLAMP ? clamp(cells, 0, n - 1)
        : border == WRAP ? folded
        : border == MIRROR ? min(folded, 2 * n - 1 - folded)
        : select(cells < n, cells, -1);
    return taps;
}

fn _blend<V, T, N>(taps: _Taps<T, N>, cell: fn(i32) -> V) -> V {
    var total = V(0);
    @unroll for k in 0..N { total += V(taps.weights[k]) * (taps.cells[k] < 0 ? V(0) : cell(taps.cells[k])); }
    return total;
}

fn _line<V, T, N>(x: V[n], at: T, border: i32) -> V {
    return _blend(_taps<T, N>(at, i32(n), border), fn(i: i32) -> V { return x[i]; });
}

fn _plane<V, T, N>(x: V[h, w], at: vec<T, 2>, border: i32) -> V {
    let across = _taps<T, N>(at.y, i32(w), border);
    return _blend(_taps<T, N>(at.x, i32(h), border), fn(i: i32) -> V {
        return _blend(across, fn(j: i32) -> V { return x[i, j]; });
    });
}

fn _volume<V, T, N>(x: V[d, h, w], at: vec<T, 3>, border: i32) -> V {
    let (down, across) = (_taps<T, N>(at.y, i32(h), border), _taps<T, N>(at.z, i32(w), border));
    return _blend(_taps<T, N>(at.x, i32(d), border), fn(i: i32) -> V {
        return _blend(down, fn(j: i32) -> V {
            return _blend(across, fn(k: i32) -> V { return x[i, j, k]; });
        });
    });
}

/// Interpolates linearly. Gradients reach the cells and the position.
fn linear<V, T: f32 | f64>(x: V[_], at: T, border: i32 = CLAMP) -> V {
    return _line<V, T, 2>(x, at, border);
}

/// As `linear`, in two dimensions.
fn linear2<V, T: f32 | f64>(x: V[_, _], at: vec<T, 2>, border: i32 = CLAMP) -> V {
    return _plane<V, T, 2>(x, at, border);
}

/// As `linear`, in three dimensions.
fn linear3<V, T: f32 | f64>(x: V[_, _, _], at: vec<T, 3>, border: i32 = CLAMP) -> V {
    return _volume<V, T, 2>(x, at, border);
}

/// Interpolates by a Catmull–Rom spline, which passes through the cells and has a continuous slope.
fn cubic<V, T: f32 | f64>(x: V[_], at: T, border: i32 = CLAMP) -> V {
    return _line<V, T, 4>(x, at, border);
}

/// As `cubic`, in two dimensions.
fn cubic2<V, T: f32 | f64>(x: V[_, _], at: vec<T, 2>, border: i32 = CLAMP) -> V {
    return _plane<V, T, 4>(x, at, border);
}

/// As `cubic`, in three dimensions.
fn cubic3<V, T: f32 | f64>(x: V[_, _, _], at: vec<T, 3>, border: i32 = CLAMP) -> V {
    return _volume<V, T, 4>(x, at, border);
}

// Each bit of the result depends on every bit of the argument.
fn _mixed(bits: u32) -> u32 {
    var x = (bits ^ bits >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    return x ^ x >> 16;
}

/// Perlin's gradient noise, in one to four dimensions. It lies between -1 and 1, is zero at whole positions, and has
/// continuous second derivatives. With a positive `period`, it repeats that often along each axis.
fn perlin<S, T: f32 | f64, N: 1 | 2 | 3 | 4>(seed: S, at: vec<T, N>, period: i32 = 0) -> T {
    let (cell, t) = (vec<i32, N>(floor(at)), fract(at));
    let fade = t * t * t * (10 + t * (6 * t - 15));
    var total = T(0);
    @unroll for corner in 0..1 << N {
        var (bits, weight, slope) = (_mixed(u32(seed) ^ _mixed(u32(u64(seed) >> 32) + 1)), T(1), T(0));
        @unroll for axis in 0..N {
            let i = cell[axis] + (corner >> axis & 1);
            bits = _mixed(bits + u32(period > 0 ? i % period : i));
            weight *= corner >> axis & 1 == 1 ? fade[axis] : 1 - fade[axis];
        }
        @unroll for axis in 0..N { slope += (T(bits >> 8 * axis & 255) - 127.5) * (t[axis] - T(corner >> axis & 1)); }
        total += weight * slope;
    }
    return total * (2 / (127.5 * N));
}

/// A swirling field with no divergence, in two or three dimensions: the curl of such noise.
fn curl<S, T: f32 | f64, N: 2 | 3>(seed: S, at: vec<T, N>, period: i32 = 0) -> vec<T, N> {
    let slope = fn(k: u64) -> vec<T, N> {
        return grad(fn(p: vec<T, N>) -> T { return perlin(u64(seed) + k * 0x9e3779b97f4a7c15, p, period); })(at);
    };
    if N == 2 { return slope(0).yx * vec<T, 2>(1, -1); }
    let (x, y, z) = (slope(0), slope(1), slope(2));
    return vec<T, 3>(z.y - y.z, x.z - z.x, y.x - x.y);
}

// Independent of what `uniform` and `normal` give for the same arguments.
fn _uniforms<S, C>(seed: S, counter: C) -> vec4 {
    return vec4(random._philox(u64(seed) ^ 0x5851f42d4c957f2d, u64(counter)) >> 8) * 0x1p-24;
}

fn _circle(turns: f32) -> vec2 {
    return vec2(cos(2 * PI * turns), sin(2 * PI * turns));
}

/// A uniform point of the unit circle. The `seed` and the `counter` are integers, as in `std/random.k`.
fn on_circle<S, C>(seed: S, counter: C) -> vec2 {
    return _circle(_uniforms(seed, counter).x);
}

/// A uniform point of the unit disc.
fn in_disc<S, C>(seed: S, counter: C) -> vec2 {
    return on_circle(seed, counter) * sqrt(_uniforms(seed, counter).y);
}

/// A uniform point of the unit sphere.
fn on_sphere<S, C>(seed: S, counter: C) -> vec3 {
    let u = _uniforms(seed, counter).y;
    return vec3(on_circle(seed, counter) * 2 * sqrt(u * (1 - u)), 1 - 2 * u);
}

/// A uniform point of the unit ball.
fn in_ball<S, C>(seed: S, counter: C) -> vec3 {
    return on_sphere(seed, counter) * cbrt(_uniforms(seed, counter).z);
}

/// The barycentric weights of a uniform point of a triangle.
fn in_triangle<S, C>(seed: S, counter: C) -> vec3 {
    let u = _uniforms(seed, counter);
    return vec3(min(u.x, u.y), abs(u.x - u.y), 1 - max(u.x, u.y));
}
