// Reductions and prefix sums, whole or by segments, and what is made of them.

const _FAN = 32;  // how many cells become one, at each level of a reduction
const _BLOCK = 256;
const _ITEMS = 13;  // for each thread. An odd number keeps a subgroup in different banks of shared memory

// Converting to an integer saturates, so these are the ends of any type's range.
fn _greatest<T>() -> T {
    return T(f32(INF));
}

fn _least<T>() -> T {
    return T(f32(-INF));
}

fn _add<T>(a: T, b: T) -> T {
    return a + b;
}

// A tree whose shape depends only on `n`. Neighbouring points read neighbouring cells.
program _reduce<T>(combine: fn(T, T) -> T, neutral: T, x: T[n], out: mut T[]) {
    let fold = kernel(terms: T[length], sums: mut T[count]) for j in 0..count {
        let (first, width) = (j / 256 * 256, min(count - j / 256 * 256, 256));
        var value = neutral;
        for k in 0.._FAN {
            let i = first * _FAN + k * width + (j - first);
            if u32(i) < u32(length) { value = combine(value, terms[i]); }
        }
        sums[j] = value;
    };
    var (start, count) = (0, max(n - 1, 0) / _FAN + 1);
    if count == 1 {
        fold(x, unsqueeze(out));
        return;
    }
    var levels: T[count + count / (_FAN - 1) + 8] = _unset;
    fold(x, levels[..count]);
    while count > _FAN {
        let fewer = (count - 1) / _FAN + 1;
        fold(levels[start..start + count], levels[start + count..start + count + fewer]);
        (start, count) = (start + count, fewer);
    }
    fold(levels[start..start + count], unsqueeze(out));
}

/// Sets `out` to the sum of `x`, which may hold vectors or matrices. The order of the sum is fixed, so its bits are the
/// same in every run and on every device, unless the build allows sums to be reordered.
program sum<T>(x: T[n], out: mut T[]) {
    _reduce(_add, T(0), x, out);
}

/// Sets `out` to the least of `x`, in each component. NaN is passed over. With no cells, it is the type's greatest
/// value.
program min<T>(x: T[n], out: mut T[]) {
    _reduce(min, _greatest<T>(), x, out);
}

/// Sets `out` to the greatest of `x`, likewise.
program max<T>(x: T[n], out: mut T[]) {
    _reduce(max, _least<T>(), x, out);
}

// Gives `store` each prefix of what `load` gives. Each point takes one chunk from end to end.
program _scan_chunks<T>(combine: fn(T, T) -> T, neutral: T, n: i32, load: fn(i32) -> T, store: fn(i32, T)) {
    let length = max(i32(sqrt(f32(n))), 64) | 1;
    let chunks = (n - 1) / length + 1;
    var totals: T[chunks];
    var before: T[chunks];
    kernel for c in 0..chunks - 1 {
        var total = neutral;
        for k in 0..length { total = combine(total, load(c * length + k)); }
        totals[c] = total;
    }
    kernel {
        var total = neutral;
        for c in 0..chunks {
            before[c] = total;
            total = combine(total, totals[c]);
        }
    }
    kernel for c in 0..chunks {
        var total = before[c];
        for k in 0..min(length, n - c * length) {
            total = combine(total, load(c * length + k));
            store(c * length + k, total);
        }
    }
}

// The same for sums, by a group, for the tile that starts at `first`. It gives the tile's total.
fn _scan_tile<T>(t: i32, first: i32, n: i32, carry: T, load: fn(i32) -> T, store: fn(i32, T)) -> T {
    shared tile: T[_BLOCK * _ITEMS];
    shared before: T[_BLOCK + 1];
    // Past the end, the last cell is loaded again, so that no branch keeps the loads apart.
    @unroll for k in 0.._ITEMS {
        tile[k * _BLOCK + t] = select(k * _BLOCK + t < n - first, load(clamp(first + k * _BLOCK + t, 0, n - 1)), T(0));
    }
    barrier();
    var own: T[_ITEMS];
    var total = T(0);
    @unroll for k in 0.._ITEMS {
        total += tile[t * _ITEMS + k];
        own[k] = total;
    }
    before[t + 1] = group_scan(total);  // subtracting `total` again would lose digits
    barrier();
    @unroll for k in 0.._ITEMS { tile[t * _ITEMS + k] = before[t] + own[k]; }
    barrier();
    @unroll for k in 0.._ITEMS {
        if k * _BLOCK + t < n - first { store(first + k * _BLOCK + t, carry + tile[k * _BLOCK + t]); }
    }
    let all = before[_BLOCK];
    barrier();
    return all;
}

// No group waits for another: the tiles are summed first, and those sums are scanned by one group.
program _scan<T>(n: i32, load: fn(i32) -> T, store: fn(i32, T)) {
    if _on_cpu() {
        _scan_chunks(_add, T(0), n, load, store);
    } else {
        const TILE = _BLOCK * _ITEMS;
        let tiles = (n - 1) / TILE + 1;
        const FEW = 4 * _BLOCK;  // so few tiles that each group may add up those before its own
        var totals: T[tiles] = _unset;
        var through: T[tiles] = _unset;
        kernel for b in 0..tiles - 1, t in threads(_BLOCK) {
            var total = T(0);
            @unroll for k in 0.._ITEMS { total += load(b * TILE + k * _BLOCK + t); }
            total = group_sum(total);
            if t == 0 { totals[b] = total; }
        }
        if tiles > FEW {
            kernel for t in threads(_BLOCK) {
                var carry = T(0);
                for first in 0..tiles - 1 step TILE {
                    carry += _scan_tile(t, first, tiles - 1, carry, fn(b: i32) -> T { return totals[b]; }, fn(
                        b: i32, total: T,
                    ) {
                        through[b] = total;
                    });
                }
            }
        }
        // The last tiles go first, while they are still in the cache.
        kernel for back in 0..tiles, t in threads(_BLOCK) {
            if n < 1 { return; }  // which proves the clamped indices to be in range
            let b = tiles - 1 - back;
            var carry = T(0);
            if tiles <= FEW {
                for earlier in t..b step _BLOCK { carry += totals[earlier]; }
                carry = group_sum(carry);
            } else if b > 0 {
                carry = through[b - 1];
            }
            _scan_tile(t, b * TILE, n, carry, load, store);
        }
    }
}

/// Sets `out[i]` to the sum of `x[..i + 1]`. Its rounding depends on the device, but not on the run.
program prefix_sum<T: i32 | u32 | i64 | u64 | f32 | f64>(x: T[n], out: mut T[n]) {
    _scan(n, fn(i: i32) -> T { return x[i]; }, fn(i: i32, total: T) { out[i] = total; });
}

/// Sets `start[i]` to the sum of `counts[..i]`, so the last is the total. This turns lengths into segments.
program offsets<T: i32 | u32 | i64 | u64 | f32 | f64>(counts: T[n], start: mut T[n + 1]) {
    start[0] = 0;
    _scan(n, fn(i: i32) -> T { return counts[i]; }, fn(i: i32, total: T) { start[i + 1] = total; });
}

@nowrap @reorder
kernel _reduce_segments<T>(
    combine: fn(T, T) -> T, neutral: T, x: T[n], start: i32[m + 1], out: mut T[m],
) for s in 0..m {
    assert(start[s] <= start[s + 1], "the starts of segments must not fall");
    var value = neutral;
    for i in start[s]..start[s + 1] { value = combine(value, x[i]); }
    out[s] = value;
}

/// Sets `out[s]` to the sum of segment `s`, which is `x[start[s]..start[s + 1]]`.
program segment_sum<T>(x: T[n], start: i32[m + 1], out: mut T[m]) {
    _reduce_segments(_add, T(0), x, start, out);
}

/// Sets `out[s]` to the least of segment `s`.
program segment_min<T>(x: T[n], start: i32[m + 1], out: mut T[m]) {
    _reduce_segments(min, _greatest<T>(), x, start, out);
}

/// Sets `out[s]` to the greatest of segment `s`.
program segment_max<T>(x: T[n], start: i32[m + 1], out: mut T[m]) {
    _reduce_segments(max, _least<T>(), x, start, out);
}

// Adds 1 to the cell where each segment starts.
kernel _mark_starts(start: i32[m + 1], marks: mut i32[n]) for s in 0..m + 1 {
    assert(
        0 <= start[s] && start[s] <= (s < m ? start[s + 1] : n),
        "the starts of segments must rise from 0 to the length",
    );
    if start[s] < n { marks[start[s]] += 1; }
}

/// Sets `ids[i]` to the segment that cell `i` is in. It is -1 before the first segment, and `m` after the last.
program segment_ids(start: i32[m + 1], ids: mut i32[n]) {
    var marks: i32[n];
    _mark_starts(start, marks);
    _scan(n, fn(i: i32) -> i32 { return marks[i]; }, fn(i: i32, total: i32) { ids[i] = total - 1; });
}

struct _Run<T> { total: T, is_fresh: bool }

/// A prefix sum that starts again at each of `start`.
program segment_prefix_sum<T>(x: T[n], start: i32[m + 1], out: mut T[n]) {
    var marks: i32[n];
    _mark_starts(start, marks);
    _scan_chunks(fn(a: _Run<T>, b: _Run<T>) -> _Run<T> {
        return b.is_fresh ? b : _Run<T>(a.total + b.total, a.is_fresh);
    }, _Run<T>(T(0), false), n, fn(i: i32) -> _Run<T> { return _Run<T>(x[i], marks[i] > 0); }, fn(
        i: i32, run: _Run<T>,
    ) {
        out[i] = run.total;
    });
}

program _select(n: i32, is_kept: fn(i32) -> bool, places: mut i32[capacity], count: mut i32[]) {
    count = 0;
    _scan(n, fn(i: i32) -> i32 { return i32(is_kept(i)); }, fn(i: i32, through: i32) {
        if through <= capacity && is_kept(i) { places[through - 1] = i; }
        if i == n - 1 { count[] = through; }
    });
    kernel { assert(count[] <= capacity, "there are more results than the output has room for"); }
}

/// Lists in `places` the indices at which `keep` holds, in order, and sets `count` to their number. The rest of
/// `places` is left alone. It is a fault if they do not fit.
program nonzero(keep: bool[n], places: mut i32[capacity], count: mut i32[]) {
    _select(n, fn(i: i32) -> bool { return keep[i]; }, places, count);
}

/// Lists in `out` the cells of `x` at which `keep` holds, likewise.
program compact<T>(x: T[n], keep: bool[n], out: mut T[capacity], count: mut i32[]) {
    var places: i32[capacity];
    nonzero(keep, places, count);
    kernel for k in 0..capacity {
        if k < count[] { out[k] = x[places[k]]; }
    }
}

/// Lists the value and the length of each run of equal cells, likewise. NaN counts as equal to NaN.
program run_lengths<T>(x: T[n], values: mut T[capacity], lengths: mut i32[capacity], count: mut i32[]) {
    var places: i32[capacity];
    _select(n, fn(i: i32) -> bool {
        return i == 0 || any((x[i] != x[i - 1]) & ((x[i] == x[i]) | (x[i - 1] == x[i - 1])));
    }, places, count);
    kernel for k in 0..capacity {
        if k >= count[] { return; }
        values[k] = x[places[k]];
        lengths[k] = (k + 1 < min(count[], capacity) ? places[k + 1] : n) - places[k];
    }
}
