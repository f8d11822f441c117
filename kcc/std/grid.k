// A hash grid, which finds the points within a radius, in two or three dimensions.

import "sort.k" as sort;

/// Holds `n` points of type `vec<T, N>`, in cells of size `cell`. That is best about the radius of the searches. An
/// axis with a positive `period` wraps around. `order` lists the points cell by cell: searches are quickest in that
/// order.
bundle Grid<T: f32 | f64, N: 2 | 3> {
    cell: T,
    period: vec<T, N> = vec<T, N>(0),
    order: i32[n],
    _points: vec<T, N>[n],   // in that order, and inside the period
    _start: i32[2 * n + 3],  // of each bucket
}

const _FAR = 0x1p29;  // cells from the origin. What is farther shares the last one

// Along an open axis, `count` is 0.
struct _Cells<T, N> { scale: vec<T, N>, count: vec<i32, N>, bits: i32 }

fn _cells<T, N>(g: Grid<T, N>) -> _Cells<T, N> {
    let count = select(g.period > 0, clamp(floor(g.period / g.cell), 1, 0x1p20), 0);
    let scale = select(g.period > 0, count / g.period, 1 / g.cell);
    return _Cells<T, N>(scale, vec<i32, N>(count), 31 - clz(2 * i32(g.n) + 2));
}

fn _floor<T, N>(cells: _Cells<T, N>, point: vec<T, N>) -> vec<i32, N> {
    return vec<i32, N>(clamp(floor(point * cells.scale), -_FAR, _FAR));
}

fn _cell<T, N>(cells: _Cells<T, N>, point: vec<T, N>) -> vec<i32, N> {
    let cell = _floor(cells, point);
    return select(cells.count > 0, clamp(cell, 0, cells.count - 1), cell);
}

fn _wrapped<T, N>(g: Grid<T, N>, point: vec<T, N>) -> vec<T, N> {
    return any(g.period > 0) ? select(g.period > 0, point % g.period, point) : point;
}

// A row of cells along x has consecutive buckets, so a search reads it as one range. The factors come from the plastic
// number, and spread the rows evenly.
fn _bucket<T, N>(cells: _Cells<T, N>, cell: vec<i32, N>) -> i32 {
    let row = u32(cell.y) * 0xc13fa9a9 + (N == 3 ? u32(cell[N - 1]) * 0x91e10da5 : 0);
    return (i32(row >> 32 - cells.bits) + cell.x) & (1 << cells.bits) - 1;
}

/// Puts `points` in the grid, in place of what it held.
program build<T, N>(points: vec<T, N>[n], g: mut Grid<T, N>) {
    assert(g.cell > 0 && isfinite(g.cell), "a grid's `cell` must be positive");
    assert(all(g.period >= 0) && all(isfinite(g.period)), "a grid's `period` must be positive, or 0 for an open axis");
    var buckets: i32[n];
    kernel for i in 0..n {
        (buckets[i], g.order[i]) = (_bucket(_cells(g), _cell(_cells(g), _wrapped(g, points[i]))), i);
    }
    let bits = 31 - clz(2 * n + 2);
    sort.pairs(buckets, g.order, bits);
    // Every 64th bucket is searched for first, which leaves a short way to search for the others.
    var coarse: i32[(1 << bits) / 64 + 2];
    kernel for c in 0..(1 << bits) / 64 + 2 { coarse[c] = sort.lower_bound(buckets, 64 * c); }
    @nowrap kernel for b in 0..(1 << bits) + 1 {
        let (first, stop) = (coarse[b / 64], coarse[b / 64 + 1]);
        g._start[b] = first + sort.lower_bound(buckets[first..stop], b);
        if b < n { g._points[b] = _wrapped(g, points[g.order[b]]); }
    }
}

/// Yields `(j, offset)` for each point `j` that is at most `radius` from `centre`, once. `offset` leads from `centre`
/// to the point, or to its nearest image, and carries gradients to both.
fn near<T, N>(g: Grid<T, N>, centre: vec<T, N>, radius: T) yields (i32, vec<T, N>) {
    let (n, cells, is_periodic, p) = (i32(g.n), _cells(g), any(g.period > 0), _wrapped(g, centre));
    let reach = detach(radius) * 1.00001 + g.period * 1e-6;  // more than rounding can move a point
    let lowest = _floor(cells, detach(p) - reach);
    var (low, span) = (lowest, _floor(cells, detach(p) + reach) - lowest + 1);
    if is_periodic {
        span = select(cells.count > 0, min(span, cells.count), span);
        low = select(cells.count > 0, low % cells.count, low);
    }
    // A row that crosses the end of the period has two pieces. A search of too many cells reads all the points instead.
    let pieces = cells.count.x > 0 && low.x + span.x > cells.count.x ? 2 : 1;
    let layers = N == 3 ? span[N - 1] : 1;
    let reads_all = f32(span.x) * f32(span.y) * f32(layers) > f32(n);
    for layer in 0..!(radius >= 0) ? 0 : reads_all ? 1 : layers {
        for row in 0..reads_all ? 1 : span.y * pieces {
            var (cell, length) = (low, span.x);
            cell.y += row >> pieces - 1;
            if N == 3 { cell[N - 1] += layer; }
            if is_periodic {
                cell -= select((cells.count > 0) & (cell >= cells.count), cells.count, 0);
                if pieces == 2 {
                    length = cells.count.x - low.x;
                    if row & 1 == 1 { (cell.x, length) = (0, span.x - length); }
                }
            }
            // The range may run off the end of the table, and go on from its start.
            let bucket = _bucket(cells, cell);
            let first = reads_all ? 0 : g._start[bucket];
            let turns = bucket + length >> cells.bits;
            let count = reads_all ? n : g._start[bucket + length & (1 << cells.bits) - 1] + turns * n - first;
            for step in first..first + count {
                let k = step < n ? step : step - n;
                var offset = g._points[k] - p;
                if is_periodic { offset -= select(2 * abs(offset) > g.period, copysign(g.period, detach(offset)), 0); }
                if dot(offset, offset) <= radius * radius {
                    // Another row of this search may share the bucket.
                    let gap = _cell(cells, detach(g._points[k])) - cell;
                    if reads_all || (u32(gap.x) < u32(length) && gap.y == 0 && gap[N - 1] == 0) {
                        yield (g.order[k], offset);
                    }
                }
            }
        }
    }
}
