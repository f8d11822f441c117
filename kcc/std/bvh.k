// A bounding volume hierarchy: a binary tree over boxes in three dimensions.

import "_tree.k";

/// Holds `n` boxes.
bundle Tree<T: f32 | f64> { _order: i32[n], _children: ivec2[n], _boxes: nograd vec<T, 12>[n] }

/// Makes the tree of the boxes from `lower[i]` to `upper[i]`.
program build<T>(lower: vec<T, 3>[n], upper: vec<T, 3>[n], tree: mut Tree<T>) {
    _link(fn(i: i32) -> _Box<T> { return _Box<T>(lower[i], upper[i]); }, tree._order, tree._children);
    refit(lower, upper, tree);
}

/// Moves the boxes of a tree that has been built, and keeps its shape. That is quicker than `build`, but searches slow
/// down as the boxes stray.
program refit<T>(lower: vec<T, 3>[n], upper: vec<T, 3>[n], tree: mut Tree<T>) {
    let leaf = fn(k: i32) -> _Box<T> { return _Box<T>(lower[tree._order[k]], upper[tree._order[k]]); };
    _fit(leaf, tree._children, tree._boxes);
}

/// Yields the index of each box that overlaps or touches this one.
fn in_box<T>(tree: Tree<T>, lower: vec<T, 3>, upper: vec<T, 3>) yields i32 {
    let meets = fn(box: _Box<T>) -> bool { return all((box.lower <= upper) & (box.upper >= lower)); };
    for k in _filter(tree._children, tree._boxes, meets) { yield tree._order[k]; }
}

/// Yields the index of each box that holds `origin + t * direction` for some `t` from 0 to `reach`. It errs, by no more
/// than rounding, towards yielding a box.
fn on_ray<T>(tree: Tree<T>, origin: vec<T, 3>, direction: vec<T, 3>, reach: T = INF) yields i32 {
    let slopes = 1 / direction;
    let meets = fn(box: _Box<T>) -> bool { return _entry(box, origin, slopes) <= reach; };
    for k in _filter(tree._children, tree._boxes, meets) { yield tree._order[k]; }
}

/// Yields the index of each box whose `distance(lower, upper)` is at most `reach`, roughly nearest first. The loop may
/// lower `reach` as it goes, to find the nearest of something. A box must be no nearer than one that holds it.
fn search<T>(tree: Tree<T>, distance: fn(vec<T, 3>, vec<T, 3>) -> T, reach: mut T) yields i32 {
    let measure = fn(box: _Box<T>) -> T { return distance(box.lower, box.upper); };
    for k in _nearest(tree._children, tree._boxes, measure, reach) { yield tree._order[k]; }
}
