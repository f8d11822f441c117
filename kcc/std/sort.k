// A stable radix sort, of 32- and 64-bit keys. Floats are ordered as NumPy orders them: the two zeros are equal, and
// NaN comes last.

import "scan.k" as scan;

/// The threads in a group, on a GPU: 64, 128 or 256.
const BLOCK = 256;
const _ITEMS = 15;  // for each thread. An odd number keeps a subgroup in different banks of shared memory
const _TILE = BLOCK * _ITEMS;

fn _width<K>() -> i32 {
    return K == i64 || K == u64 || K == f64 ? 64 : 32;
}

// Unsigned integers that have the keys' order.
fn _rank<K>(key: K) -> u64 {
    if K == f32 {
        let size = min(bitcast<i32>(key) & 0x7fffffff, 0x7f800001);
        return u64(u32(select((bitcast<i32>(key) < 0) & (size <= 0x7f800000), -size, size)) ^ 0x80000000);
    } else if K == f64 {
        let size = min(bitcast<i64>(key) & 0x7fffffffffffffff, 0x7ff0000000000001);
        return u64(select((bitcast<i64>(key) < 0) & (size <= 0x7ff0000000000000), -size, size)) ^ 0x8000000000000000;
    } else if K == i32 {
        return u64(u32(key) ^ 0x80000000);
    } else if K == i64 {
        return u64(key) ^ 0x8000000000000000;
    } else {
        return u64(key);
    }
}

fn _digit<K>(key: K, shift: i32, mask: i32) -> i32 {
    if K == i64 || K == u64 || K == f64 { return i32(_rank(key) >> (shift & 63)) & mask & 255; }
    return i32(u32(_rank(key)) >> (shift & 31)) & mask & 255;
}

// Sorts a tile's words by the four bits at `shift`. Each thread counts the digits of a run of them, two digits to a
// counter, and one scan of all the counters ranks every word.
fn _split(t: i32, shift: i32, words: mut u32[_TILE]) {
    shared counters: u32[8 * BLOCK + BLOCK / 4];
    let cell = fn(i: i32) -> i32 { return i + (i >> 5); };  // the gaps keep a subgroup in different banks
    var own: u32[_ITEMS];
    var earlier: u32[_ITEMS];
    @unroll for k in 0.._ITEMS {
        own[k] = words[t * _ITEMS + k];
        let (at, half) = (cell(i32((own[k] >> shift) & 7) * BLOCK + t), (own[k] >> shift & 8) * 2);
        earlier[k] = counters[at];
        counters[at] = earlier[k] + (1 << half);
    }
    barrier();
    var sums: u32[9];
    @unroll for k in 0..8 { sums[k + 1] = sums[k] + counters[cell(8 * t + k)]; }
    let before = group_scan(sums[8]) - sums[8] + (group_sum(sums[8]) << 16);
    @unroll for k in 0..8 { counters[cell(8 * t + k)] = before + sums[k]; }
    barrier();
    @unroll for k in 0.._ITEMS {
        let (at, half) = (cell(i32((own[k] >> shift) & 7) * BLOCK + t), (own[k] >> shift & 8) * 2);
        words[(counters[at] + earlier[k]) >> half & 0xffff] = own[k];
    }
    barrier();
}

// A thread's cells of a tile. Past the end they repeat the last one, so that no branch keeps the loads apart.
fn _loaded<T>(x: T[n], first: i32, t: i32) -> T[_ITEMS] {
    var own: T[_ITEMS];
    @unroll for k in 0.._ITEMS { own[k] = x[first + min(k * BLOCK + t, n - 1 - first)]; }
    return own;
}

// Exchanges those, so that each thread gets the cells that `sources` names.
fn _permute(t: i32, sources: u32[_ITEMS], own: mut u32[_ITEMS], words: mut u32[_TILE]) {
    barrier();
    @unroll for k in 0.._ITEMS { words[k * BLOCK + t] = own[k]; }
    barrier();
    @unroll for k in 0.._ITEMS { own[k] = words[sources[k] & 0xffff]; }
}

// A group sorts its tile by the digit first, so that it writes runs of neighbouring cells.
@nowrap @_unchecked
kernel _scatter_tiles<K>(
    shift: i32, mask: i32, counts: i32[_], ends: i32[_], keys: K[n], values: i32[m], sorted: mut K[n],
    moved: mut i32[m],
) for b in 0..(n - 1) / _TILE + 1, t in threads(BLOCK) {
    let (tiles, first) = ((n - 1) / _TILE + 1, b * _TILE);
    let length = n - first;
    shared words: u32[_TILE] = _unset;  // a digit, above its key's place in the tile
    shared gaps: i32[256] = _unset;     // from a digit's place in the sorted tile to its place in the output
    var carry = 0;
    @unroll for low in 0..256 step BLOCK {
        let digit = min(low + t, 255);
        let (count, end) = (low + t < 256 ? counts[digit * tiles + b] : 0, ends[digit * tiles + b]);
        let through = carry + group_scan(count);
        if low + t < 256 { gaps[digit] = end - through; }
        if low + BLOCK < 256 { carry += group_sum(count); }
    }
    let own = _loaded(keys, first, t);
    @unroll for k in 0.._ITEMS {
        let i = k * BLOCK + t;
        words[i] = u32(select(i < length, _digit(own[k], shift, mask), 255) << 16 | i);
    }
    barrier();
    @nounroll for low in 16..24 step 4 { _split(t, low, words); }
    var sources: u32[_ITEMS];
    var low: u32[_ITEMS];
    var high: u32[_ITEMS];
    @unroll for k in 0.._ITEMS {
        sources[k] = words[k * BLOCK + t];
        if K == i64 || K == u64 || K == f64 {
            (low[k], high[k]) = (u32(bitcast<u64>(own[k])), u32(bitcast<u64>(own[k]) >> 32));
        } else {
            low[k] = bitcast<u32>(own[k]);
        }
    }
    let target = fn(k: i32) -> i32 { return gaps[sources[k] >> 16] + k * BLOCK + t; };
    _permute(t, sources, low, words);
    if K == i64 || K == u64 || K == f64 { _permute(t, sources, high, words); }
    @unroll for k in 0.._ITEMS {
        if k * BLOCK + t < length {
            if K == i64 || K == u64 || K == f64 {
                sorted[target(k)] = bitcast<K>(u64(high[k]) << 32 | u64(low[k]));
            } else {
                sorted[target(k)] = bitcast<K>(low[k]);
            }
        }
    }
    if m > 0 {
        let items = _loaded(values, first, t);
        @unroll for k in 0.._ITEMS { low[k] = u32(items[k]); }
        _permute(t, sources, low, words);
        @unroll for k in 0.._ITEMS {
            if k * BLOCK + t < length { moved[target(k)] = i32(low[k]); }
        }
    }
}

// Sorts by one digit: counts each digit in each tile, scans the counts, and moves the keys. `values` may be empty.
@nowrap @_unchecked
program _pass<K>(shift: i32, mask: i32, keys: K[n], values: i32[m], sorted: mut K[n], moved: mut i32[m]) {
    if _on_cpu() {
        let length = max(n / 32 + 1, 16384);
        let tiles = (n - 1) / length + 1;
        var counts: i32[256 * tiles] = _unset;
        var ends: i32[256 * tiles] = _unset;
        kernel for b in 0..tiles, _ in threads(1) {
            var own: i32[256];
            for i in b * length..b * length + min(length, n - b * length) { own[_digit(keys[i], shift, mask)] += 1; }
            for digit in 0..256 { counts[digit * tiles + b] = own[digit]; }
        }
        scan.prefix_sum(counts, ends);
        kernel for b in 0..tiles, _ in threads(1) {
            var next: i32[256];
            for digit in 0..256 { next[digit] = ends[digit * tiles + b] - counts[digit * tiles + b]; }
            for i in b * length..b * length + min(length, n - b * length) {
                let digit = _digit(keys[i], shift, mask);
                sorted[next[digit]] = keys[i];
                if m > 0 { moved[next[digit]] = values[i]; }
                next[digit] += 1;
            }
        }
    } else {
        let tiles = (n - 1) / _TILE + 1;
        var counts: i32[256 * tiles] = _unset;
        var ends: i32[256 * tiles] = _unset;
        kernel for b in 0..tiles, t in threads(BLOCK) {
            shared own: i32[256];
            let loaded = _loaded(keys, b * _TILE, t);
            @unroll for k in 0.._ITEMS { own[_digit(loaded[k], shift, mask)] += i32(k * BLOCK + t < n - b * _TILE); }
            barrier();
            for digit in t..256 step BLOCK { counts[digit * tiles + b] = own[digit]; }
        }
        scan.prefix_sum(counts, ends);
        _scatter_tiles(shift, mask, counts, ends, keys, values, sorted, moved);
    }
}

program _sort<K>(keys: mut K[n], values: mut i32[m], bits: i32) {
    assert(bits >= 0, "the number of bits to sort by cannot be negative");
    if n < 2 { return; }
    var spare: K[n] = _unset;
    var others: i32[m] = _unset;
    let top = K == f32 || K == f64 ? _width<K>() : min(bits, _width<K>());
    for shift in 0..top step 16 {
        _pass(shift, (1 << top - shift) - 1, keys, values, spare, others);
        if shift + 8 < top {
            _pass(shift + 8, (1 << top - shift - 8) - 1, spare, others, keys, values);
        } else {
            keys = spare;
            values = others;
        }
    }
}

@adjoint(_sort)
program _sort_adjoint<K>(keys: mut K[n], values: mut i32[m], bits: i32) {
    if K == f32 || K == f64 {
        var places: i32[n];
        order(keys, places);
        var gradient = keys.grad;
        keys.grad = 0;
        kernel for i in 0..n { keys.grad[places[i]] += gradient[i]; }
    }
}

@tangent(_sort)
program _sort_tangent<K>(keys: mut K[n], values: mut i32[m], bits: i32) {
    if K == f32 || K == f64 {
        var places: i32[n];
        order(keys, places);
        gather(places, keys.tangent);
    }
}

/// Sorts `keys`. Integers are compared by only their lowest `bits` bits, which is quicker if they are known to be
/// small.
program keys<K: i32 | u32 | f32 | i64 | u64 | f64>(keys: mut K[n], bits: i32 = 64) {
    var none: i32[0];
    _sort(keys, none, bits);
}

/// Sorts `keys`, and moves `values`, of any type, with them. Equal keys keep their order.
program pairs<K: i32 | u32 | f32 | i64 | u64 | f64, V>(keys: mut K[n], values: mut V[n], bits: i32 = 64) {
    if V == i32 {
        _sort(keys, values, bits);
    } else {
        var places: i32[n];
        kernel for i in 0..n { places[i] = i; }
        _sort(keys, places, bits);
        gather(places, values);
    }
}

/// Sets `places` to the indices of `keys`, in the order that sorts them.
program order<K: i32 | u32 | f32 | i64 | u64 | f64>(keys: K[n], places: mut i32[n], bits: i32 = 64) {
    var sorted = detach(keys);
    kernel for i in 0..n { places[i] = i; }
    _sort(sorted, places, bits);
}

/// Puts `x` in the order of `places`: `x[i]` becomes what `x[places[i]]` was.
program gather<T>(places: i32[n], x: mut T[n]) {
    var old = x;
    kernel for i in 0..n { x[i] = old[places[i]]; }
}

/// As `order`, within each segment `keys[start[s]..start[s + 1]]`. A cell that is in no segment stays where it is.
program segment_order<K: i32 | u32 | f32 | i64 | u64 | f64>(keys: K[n], start: i32[m + 1], places: mut i32[n]) {
    var ids: i32[n];
    scan.segment_ids(start, ids);
    var inside = detach(keys);
    kernel for i in 0..n {
        if ids[i] < 0 || ids[i] == m { inside[i] = 0; }
        ids[i] += 1;
    }
    order(inside, places);
    gather(places, ids);
    _sort(ids, places, 32 - clz(m + 1));
}

/// As `keys`, within each segment.
program segment_keys<K: i32 | u32 | f32 | i64 | u64 | f64>(keys: mut K[n], start: i32[m + 1]) {
    var places: i32[n];
    segment_order(keys, start, places);
    gather(places, keys);
}

/// As `pairs`, within each segment.
program segment_pairs<K: i32 | u32 | f32 | i64 | u64 | f64, V>(keys: mut K[n], values: mut V[n], start: i32[m + 1]) {
    var places: i32[n];
    segment_order(keys, start, places);
    gather(places, keys);
    gather(places, values);
}

fn _search(n: i32, is_before: fn(i32) -> bool) -> i32 {
    var (low, high) = (0, n);
    while low < high {
        let middle = low + (high - low) / 2;
        if is_before(middle) { low = middle + 1; } else { high = middle; }
    }
    return low;
}

/// How many of the `sorted` keys come before `key`, by binary search.
fn lower_bound<K: i32 | u32 | f32 | i64 | u64 | f64>(sorted: K[n], key: K) -> i32 {
    return _search(i32(n), fn(i: i32) -> bool { return _rank(sorted[i]) < _rank(key); });
}

/// How many of them do not come after `key`.
fn upper_bound<K: i32 | u32 | f32 | i64 | u64 | f64>(sorted: K[n], key: K) -> i32 {
    return _search(i32(n), fn(i: i32) -> bool { return _rank(sorted[i]) <= _rank(key); });
}
