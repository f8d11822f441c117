// The tree under `bvh.k` and `mesh.k`. Its leaves are in Morton order, and its shape is the radix tree of their codes
// (Karras, 2012). Node 0 is the root. A node holds the boxes of its two children, and a child `~k` is leaf `k`.

import "scan.k" as scan;
import "sort.k" as sort;

// Each level fixes at least one more bit of a 30-bit code, or of the 31-bit index that breaks its ties. A walk keeps
// at most one node for each level, so its stack cannot overflow.
const _DEPTH = 64;
const _DONE = 0x7fffffff;

struct _Box<T> { lower: vec<T, 3>, upper: vec<T, 3> }

// As a vector, with `upper` negated, so that the union of boxes is their minimum.
fn _packed<T>(box: _Box<T>) -> vec<T, 6> {
    return vec<T, 6>(box.lower, -box.upper);
}

fn _child<T>(boxes: vec<T, 12>, side: i32) -> _Box<T> {
    return _Box<T>(boxes[6 * side..6 * side + 3], -boxes[6 * side + 3..6 * side + 6]);
}

// Puts two zeros before each of ten bits.
fn _spread(bits: ivec3) -> ivec3 {
    var x = (bits | bits << 16) & 0x030000ff;
    x = (x | x << 8) & 0x0300f00f;
    x = (x | x << 4) & 0x030c30c3;
    return (x | x << 2) & 0x09249249;
}

@nowrap
program _link<T>(box: fn(i32) -> _Box<T>, order: mut i32[n], children: mut ivec2[n]) {
    var centres: vec<T, 6>[n];
    var bounds: vec<T, 6>[];
    var codes: i32[n];
    kernel for i in 0..n {
        let centre = detach(0.25 * box(i).lower + 0.25 * box(i).upper);
        centres[i] = all(isfinite(centre)) ? vec<T, 6>(centre, -centre) : vec<T, 6>(INF);
    }
    scan.min(centres, bounds);
    kernel for i in 0..n {
        let size = -bounds[][3..] - bounds[][..3];
        let place = (centres[i][..3] - bounds[][..3]) / max(size.x, size.y, size.z);
        let bits = _spread(ivec3(clamp(1024 * place, 0, 1023)));
        (codes[i], order[i]) = (bits.x << 2 | bits.y << 1 | bits.z, i);
    }
    sort.pairs(codes, order, 30);
    if n == 1 { children[0] = ivec2(~0); }
    kernel for i in 0..n - 1 {
        let common = fn(j: i32) -> i32 {
            if u32(j) >= u32(n) { return -1; }
            return codes[i] != codes[j] ? clz(codes[i] ^ codes[j]) : 32 + clz(i ^ j);
        };
        // The node's leaves run from `i` in one direction. Its split is the last that shares more than they all do.
        let direction = common(i + 1) > common(i - 1) ? 1 : -1;
        let outside = common(i - direction);
        var jump = 1;
        while jump < 0x40000000 && common(i + 2 * jump * direction) > outside { jump *= 2; }
        let farthest = fn(least: i32) -> i32 {
            var (j, size) = (i, jump);
            while size > 0 {
                if common(j + size * direction) > least { j += size * direction; }
                size >>= 1;
            }
            return j;
        };
        let end = farthest(outside);
        let split = farthest(common(end)) + min(direction, 0);
        children[i] = ivec2(min(i, end) == split ? ~split : split, max(i, end) == split + 1 ? ~(split + 1) : split + 1);
    }
}

// Going up the tree would have threads wait for each other. But a child's leaves are a range, and the union of a range
// can be read from a pyramid, whose every level has the unions of eight cells of the one below.
@nowrap
program _fit<T>(leaf: fn(i32) -> _Box<T>, children: ivec2[n], boxes: mut nograd vec<T, 12>[n]) {
    var pyramid: vec<T, 6>[n + n / 7 + 1] = _unset;
    kernel for k in 0..n {
        let box = _packed(leaf(k));
        pyramid[k] = any(isnan(box)) ? vec<T, 6>(NAN) : detach(box);
    }
    let gather = kernel(cells: vec<T, 6>[_], unions: mut vec<T, 6>[count]) for j in 0..count {
        var box = cells[8 * j];
        for k in 1..8 { box = min(box, cells[8 * j + k]); }
        unions[j] = box;
    };
    var (start, count) = (0, n);
    while count >= 8 {
        gather(pyramid[start..start + count], pyramid[start + count..start + count + count / 8]);
        (start, count) = (start + count, count / 8);
    }
    kernel for i in 0..min(n, max(n - 1, 1)) {
        var pair: vec<T, 12>;
        @unroll for side in 0..2 {
            var (first, last) = (children[i][side], children[i][side]);
            for _ in 0.._DEPTH {
                if first < 0 { break; }
                first = children[first].x;
            }
            for _ in 0.._DEPTH {
                if last < 0 { break; }
                last = children[last].y;
            }
            assert(first < 0 && last < 0, "a tree must be built before it is refitted");
            var (low, high, level, size, box) = (~first, ~last + 1, 0, n, vec<T, 6>(NAN));
            while low < high {
                while low < high && low & 7 != 0 {
                    box = min(box, pyramid[level + low]);
                    low += 1;
                }
                while low < high && high & 7 != 0 {
                    high -= 1;
                    box = min(box, pyramid[level + high]);
                }
                (low, high, level, size) = (low >> 3, high >> 3, level + size, size >> 3);
            }
            pair[6 * side..6 * side + 6] = side == 1 && n == 1 ? vec<T, 6>(NAN) : box;
        }
        boxes[i] = pair;
    }
}

// Where a ray enters a box, or NaN. `slopes` is one over its direction. A box of NaN holds nothing.
fn _entry<T>(box: _Box<T>, origin: vec<T, 3>, slopes: vec<T, 3>) -> T {
    let near = (select(slopes < 0, box.upper, box.lower) - origin) * slopes;
    let far = (select(slopes < 0, box.lower, box.upper) - origin) * slopes;
    // A ray that runs along a face gives NaN on that axis, which `min` and `max` pass over.
    let enters = max(near.x, near.y, near.z, 0) * (1 - 8 * _epsilon(near.x));
    return enters <= min(far.x, far.y, far.z) && enters < INF ? enters : T(NAN);
}

fn _epsilon<T>(like: T) -> T {
    return T == f32 ? T(1.2e-7) : T(2.3e-16);
}

// Yields the leaves whose boxes `meets` accepts.
fn _filter<T>(children: ivec2[n], boxes: nograd vec<T, 12>[_], meets: fn(_Box<T>) -> bool) yields i32 {
    var stack: i32[_DEPTH] = _unset;
    var (node, depth) = (n > 0 ? 0 : _DONE, 0);
    while node != _DONE {
        if node >= 0 {
            let (pair, next) = (boxes[node], children[node]);
            assert(next.x != next.y || next.x < 0, "a tree must be built before it is searched");
            let (left, right) = (meets(_child(pair, 0)), meets(_child(pair, 1)));
            if left && right {
                stack[depth & _DEPTH - 1] = next.y;
                depth += 1;
            }
            node = left ? next.x : right ? next.y : _DONE;
        }
        if node < 0 {
            yield ~node;
            node = _DONE;
        }
        if node == _DONE && depth > 0 {
            depth -= 1;
            node = stack[depth & _DEPTH - 1];
        }
    }
}

// Yields the leaves within `reach`, and takes the nearer child first.
fn _nearest<T>(children: ivec2[n], boxes: nograd vec<T, 12>[_], distance: fn(_Box<T>) -> T, reach: mut T) yields i32 {
    var stack: i32[_DEPTH] = _unset;
    var distances: T[_DEPTH] = _unset;
    var (node, depth) = (n > 0 ? 0 : _DONE, 0);
    while node != _DONE {
        if node >= 0 {
            let (pair, next) = (boxes[node], children[node]);
            assert(next.x != next.y || next.x < 0, "a tree must be built before it is searched");
            let (a, b) = (detach(distance(_child(pair, 0))), detach(distance(_child(pair, 1))));
            let (left, right) = (a <= reach && !isnan(pair[0]), b <= reach && !isnan(pair[6]));
            let goes_left = left && !(right && b < a);
            if left && right {
                (stack[depth & _DEPTH - 1], distances[depth & _DEPTH - 1]) = goes_left ? (next.y, b) : (next.x, a);
                depth += 1;
            }
            node = goes_left ? next.x : right ? next.y : _DONE;
        }
        if node < 0 {
            yield ~node;
            node = _DONE;
        }
        while node == _DONE && depth > 0 {
            depth -= 1;
            if distances[depth & _DEPTH - 1] <= reach { node = stack[depth & _DEPTH - 1]; }
        }
    }
}
