// The transforms of `fft.k`, on arrays of four axes. Each is a few passes of Stockham's algorithm, which needs no
// reordering. A length with a large prime factor becomes a convolution of a power of two, by Bluestein's.

const _LARGEST_PRIME = 61;

fn _times<T>(a: vec<T, 2>, b: vec<T, 2>) -> vec<T, 2> {
    return vec<T, 2>(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// exp(-2 pi i k / n). The quarter turns are taken out in integers, so that no digit is lost.
fn _root<T>(k: i64, n: i64) -> vec<T, 2> {
    let quarters = (4 * k + n / 2) / n;
    let angle = T(4 * k - quarters * n) / T(n) * (PI / 2);
    let near = quarters & 1 == 0 ? vec<T, 2>(cos(angle), -sin(angle)) : vec<T, 2>(-sin(angle), -cos(angle));
    return quarters & 2 == 0 ? near : -near;
}

// A pass along `axis` joins `radix` transforms of length `done` into one. The inverse is the conjugate of the transform
// of the conjugate, so it multiplies what it loads by `before`, and what it stores by `after`.
struct _Pass<T> { axis: i32, radix: i32, done: i32, before: vec<T, 2>, after: vec<T, 2> }

fn _unit(axis: i32) -> ivec4 {
    return ivec4(0, i32(axis == 1), i32(axis == 2), i32(axis == 3));
}

// Any radix. Each point sums the terms of one result.
@nowrap @_unchecked
kernel _direct<T>(
    pass: _Pass<T>, roots: nograd vec<T, 2>[n], x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w],
) for i in 0..b, j in 0..d, k in 0..h, l in 0..w {
    let (cell, unit, joined) = (ivec4(i, j, k, l), _unit(pass.axis), pass.done * pass.radix);
    let at = dot(cell, unit);
    let (first, turn) = (at / joined * pass.done + at % pass.done, at % joined * (n / joined));
    var (total, angle) = (vec<T, 2>(0), 0);
    for r in 0..pass.radix {
        total += _times(x[cell + unit * (first + r * (n / pass.radix) - at)] * pass.before, roots[angle]);
        angle += angle >= n - turn ? turn - n : turn;
    }
    y[cell] = total * pass.after;
}

// One level of a transform of 16 values in registers, which has joined `done` of them so far.
fn _butterflies<T>(v: vec<T, 2>[16], done: i32) -> vec<T, 2>[16] {
    const COSINES = [1, 0.92387953251128675613, 0.70710678118654752440, 0.38268343236508977173, 0];
    var out: vec<T, 2>[16];
    @unroll for j in 0..8 {
        let (k, a) = (j % done, v[j + 8]);
        let angle = k * 8 / done;
        let root = vec<T, 2>(T(sign(4 - angle)) * T(COSINES[min(angle, 8 - angle)]), -T(COSINES[abs(4 - angle)]));
        let b = angle == 0 ? a : angle == 4 ? vec<T, 2>(a.y, -a.x) : _times(a, root);
        (out[2 * j - k], out[2 * j - k + done]) = (v[j] + b, v[j] - b);
    }
    return out;
}

// Multiplies `v[k]` by `roots[k * step]`. Products of four of them are quicker than the other loads.
fn _twiddle<T>(v: mut vec<T, 2>[16], roots: vec<T, 2>[_], step: i32) {
    var powers: vec<T, 2>[16];
    @unroll for k in 1..16 {
        let top = 1 << 31 - clz(k);
        powers[k] = k == top ? roots[k * step] : _times(powers[top], powers[k - top]);
        v[k] = _times(v[k], powers[k]);
    }
}

// Radix 16. Each point does one butterfly.
@nowrap @_unchecked
kernel _in_registers<T>(
    pass: _Pass<T>, roots: nograd vec<T, 2>[n], x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w], shape: ivec4,
) for i in 0..b, j in 0..shape.y, k in 0..shape.z, l in 0..shape.w {
    let (cell, unit, gap) = (ivec4(i, j, k, l), _unit(pass.axis), n / 16);
    let low = dot(cell, unit) & pass.done - 1;  // these passes come first
    var v: vec<T, 2>[16];
    @unroll for r in 0..16 { v[r] = x[cell + unit * (r * gap)] * pass.before; }
    if pass.done > 1 { _twiddle(v, roots, low * (gap / pass.done)); }
    @unroll for level in 0..4 { v = _butterflies(v, 1 << level); }
    @unroll for r in 0..16 { y[cell + unit * (15 * (dot(cell, unit) - low) + r * pass.done)] = v[r] * pass.after; }
}

// A radix that is a power of two, from 16 up to a group's 16 values for each thread. A group takes as many columns as
// fit, and each column is one butterfly of that radix, which passes through shared memory after every four levels.
@nowrap @_unchecked
kernel _in_groups<T, THREADS>(
    pass: _Pass<T>, columns: i32, roots: nograd vec<T, 2>[n], x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w],
) for group in 0..(columns - 1) / (16 * THREADS / pass.radix) + 1, t in threads(THREADS) {
    shared tile: T[2, 16 * THREADS] = _unset;
    let (levels, unit, gap) = (31 - clz(pass.radix), _unit(pass.axis), n >> 31 - clz(pass.radix));
    let (deep, wide) = (levels - 4, 35 - clz(THREADS) - levels);  // the bits of a column's threads, and of columns
    // A thread's column, and its first value there. Neighbours take the next value where that is next in memory.
    let place = fn(is_contiguous: bool) -> (i32, i32) {
        return is_contiguous ? (t >> deep, t & (1 << deep) - 1) : (t & (1 << wide) - 1, t >> wide);
    };
    let locate = fn(column: i32) -> ivec4 {
        let shape = vec<u32, 4>(select(unit == 1, gap, ivec4(b, d, h, w)));
        let flat = u32((group << wide) + column);
        let (row, plane) = (flat / shape.w, flat / shape.w / shape.z);
        return ivec4(vec<u32, 4>(plane / shape.y, plane % shape.y, row % shape.z, flat % shape.w));
    };
    let is_last = pass.axis == 3 || (w == 1 && (pass.axis == 2 || h == 1));
    let (loads_along, stores_along) = (is_last && gap == 1, is_last && pass.done == 1);
    let (across, along) = stores_along ? (levels, 0) : (0, wide);
    let slot = fn(column: i32, at: i32) -> i32 {
        let i = (column << (across & 15)) + (at << (along & 15));
        return i ^ i >> 4 & 31;  // so that a subgroup meets different banks
    };

    var v: vec<T, 2>[16];
    var (column, q) = place(loads_along);
    if (group << wide) + column < columns {
        let cell = locate(column);
        @unroll for k in 0..16 { v[k] = x[cell + unit * ((q + (k << deep)) * gap)] * pass.before; }
        if pass.done > 1 {
            let turn = dot(cell, unit) % pass.done * (gap / pass.done);
            _twiddle(v, roots, turn << deep);
            @unroll for k in 0..16 { v[k] = _times(v[k], roots[q * turn]); }
        }
    }
    // The first round takes the levels that are left over from the fours.
    var (done, now) = (0, (levels - 1 & 3) + 1);
    while true {
        v = _butterflies(v, 1);
        @unroll for level in 1..4 {
            if level < now { v = _butterflies(v, 1 << level); }
        }
        if done + now == levels { break; }
        let low = q & (1 << done) - 1;
        @unroll for k in 0..16 {
            let at = slot(column, (q - low + (k >> now << deep) << now) + low + ((k & (1 << now) - 1) << done));
            (tile[0, at], tile[1, at]) = (v[k].x, v[k].y);
        }
        barrier();
        (done, now) = (done + now, 4);
        (column, q) = place(stores_along);
        @unroll for k in 0..16 {
            v[k] = vec<T, 2>(tile[0, slot(column, q + (k << deep))], tile[1, slot(column, q + (k << deep))]);
        }
        barrier();
        _twiddle(v, roots, (q & (1 << done) - 1) * (n >> done + 4));
    }
    if (group << wide) + column < columns {
        let cell = locate(column);
        let whole = dot(cell, unit) - dot(cell, unit) % pass.done;
        @unroll for k in 0..16 {
            y[cell + unit * (whole * (pass.radix - 1) + (q + (k << deep)) * pass.done)] = v[k] * pass.after;
        }
    }
}

// The radix of the next pass, of which `left` is a multiple.
fn _radix(left: i32, most_levels: i32) -> i32 {
    let twos = 31 - clz(left & -left);
    if twos >= 4 { return 1 << max((twos - 1) / ((twos - 1) / most_levels + 1) + 1, 4); }
    var radix = 8;
    while left % radix != 0 { radix -= 1; }
    if radix > 1 || left == 1 { return radix; }
    radix = 11;
    while radix < _LARGEST_PRIME && left % radix != 0 { radix += 2; }
    return radix;
}

// One axis, whose length has only small factors.
program _passes<T>(x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w], axis: i32, sign: T, scale: T) {
    const THREADS = T == f32 ? 256 : 128;
    let n = axis == 3 ? w : axis == 2 ? h : d;
    // Short of a whole row, a group needs several columns side by side in order to use what it loads.
    let most_levels = _on_cpu() ? 4 : axis == 3 && n <= 16 * THREADS ? 12 : 32 - clz(THREADS);
    var roots: vec<T, 2>[n];
    kernel for k in 0..n { roots[k] = _root<T>(i64(k), i64(n)); }
    var (count, done) = (0, 1);
    while count == 0 || done < n { (count, done) = (count + 1, done * _radix(n / done, most_levels)); }
    var spare: vec<T, 2>[count > 1 ? b : 0, d, h, w] = _unset;
    done = 1;
    for left in count..0 step -1 {
        let (radix, conjugate) = (_radix(n / done, most_levels), vec<T, 2>(1, -sign));
        let (before, after) = (select(left == count, conjugate, 1), select(left == 1, conjugate * scale, 1));
        let pass = _Pass<T>(axis, radix, done, before, after);
        let run = program(source: vec<T, 2>[_, _, _, _], target: mut vec<T, 2>[_, _, _, _]) {
            if radix % 16 != 0 {
                _direct(pass, roots, source, target);
            } else if _on_cpu() {
                _in_registers(pass, roots, source, target, select(_unit(axis) == 1, n / 16, ivec4(b, d, h, w)));
            } else {
                let columns = i32(i64(b) * i64(d) * i64(h) * i64(w) / i64(radix));
                _in_groups(pass, columns, roots, source, target, THREADS = THREADS);
            }
        };
        if left % 2 == 1 {
            if left == count { run(x, y); } else { run(spare[..b], y); }
        } else {
            if left == count { run(x, spare[..b]); } else { run(y, spare[..b]); }
        }
        done *= radix;
    }
}

// jk = (j² + k² - (k - j)²) / 2 makes the transform a convolution with a chirp, which may be padded to any length.
program _convolved<T>(x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w], axis: i32, sign: T, scale: T) {
    let (n, unit) = (axis == 3 ? w : axis == 2 ? h : d, _unit(axis));
    assert(n <= 1 << 29, "a length with a prime factor over 61 can be at most 2^29");
    let m = 1 << 32 - clz(2 * n - 2);
    let shape = select(unit == 1, m, ivec4(b, d, h, w));
    var chirp: vec<T, 2>[1, 1, 1, m];
    var filter: vec<T, 2>[1, 1, 1, m];
    var signal: vec<T, 2>[b, shape.y, shape.z, shape.w];
    var spectrum: vec<T, 2>[b, shape.y, shape.z, shape.w] = _unset;
    kernel for k in 0..m {
        let lag = i64(min(k, m - k));
        if lag < i64(n) { chirp[0, 0, 0, k] = _root<T>(lag * lag % (2 * i64(n)), 2 * i64(n)) * vec<T, 2>(1, sign); }
    }
    _passes(chirp, filter, 3, -1, 1 / T(m));
    let phase = fn(cell: ivec4) -> vec<T, 2> { return chirp[0, 0, 0, dot(cell, unit)] * vec<T, 2>(1, -1); };
    kernel for i in 0..b, j in 0..d, k in 0..h, l in 0..w {
        signal[i, j, k, l] = _times(x[i, j, k, l], phase(ivec4(i, j, k, l)));
    }
    for round in 0..2 {
        _passes(signal, spectrum, axis, T(2 * round - 1), 1);
        if round == 1 { break; }
        kernel for i in 0..b, j in 0..shape.y, k in 0..shape.z, l in 0..shape.w {
            signal[i, j, k, l] = _times(spectrum[i, j, k, l], filter[0, 0, 0, dot(ivec4(i, j, k, l), unit)]);
        }
    }
    kernel for i in 0..b, j in 0..d, k in 0..h, l in 0..w {
        y[i, j, k, l] = _times(spectrum[i, j, k, l], phase(ivec4(i, j, k, l))) * scale;
    }
}

program _along<T>(x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w], axis: i32, sign: T, scale: T) {
    var left = axis == 3 ? w : axis == 2 ? h : d;
    for factor in 2.._LARGEST_PRIME + 1 {
        while left % factor == 0 { left /= factor; }
    }
    if left == 1 { _passes(x, y, axis, sign, scale); } else { _convolved(x, y, axis, sign, scale); }
}

// Along `AXES` axes, of which the last is `last`. `sign` is that of the exponent.
program _transform<T, AXES>(x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w], last: i32, sign: T, scale: T) {
    if b == 0 || d == 0 || h == 0 || w == 0 { return; }
    assert(f32(b) * f32(d) * f32(h) * f32(w) < 0x1p34, "a transform can have fewer than 2^34 cells");
    if AXES == 0 {
        y = x;
    } else if AXES == 1 {
        _along(x, y, last, sign, scale);
    } else {
        var between: vec<T, 2>[b, d, h, w] = _unset;
        if AXES == 2 {
            _along(x, between, last, sign, 1);
        } else {
            _along(x, y, last, sign, 1);
            _along(y, between, last - 1, sign, 1);
        }
        _along(between, y, last + 1 - AXES, sign, scale);
    }
}

@adjoint(_transform)
program _transform_adjoint<T, AXES>(
    x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w], last: i32, sign: T, scale: T,
) {
    var back: vec<T, 2>[b, d, h, w] = _unset;
    _transform<T, AXES>(y.grad, back, last, -sign, scale);
    kernel for i in 0..b, j in 0..d, k in 0..h, l in 0..w {
        (x.grad[i, j, k, l], y.grad[i, j, k, l]) = (x.grad[i, j, k, l] + back[i, j, k, l], vec<T, 2>(0));
    }
}

@tangent(_transform)
program _transform_tangent<T, AXES>(
    x: vec<T, 2>[b, d, h, w], y: mut vec<T, 2>[b, d, h, w], last: i32, sign: T, scale: T,
) {
    _transform<T, AXES>(x.tangent, y.tangent, last, sign, scale);
}
