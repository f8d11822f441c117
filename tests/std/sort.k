import "std/sort.k" as sort;
type real = f32;
type key = f32;
struct Item { place: i32, size: f32 }

program pairs(keys: mut key[n], values: mut i32[n], bits: i32 = 64) {
    sort.pairs(keys, values, bits);
}

program others(keys: mut key[n], items: mut Item[n], alone: mut key[n], places: mut i32[n]) {
    sort.order(keys, places);
    sort.keys(alone);
    sort.pairs(keys, items);
}

program by_segment(keys: mut real[n], values: mut real[n], start: i32[_]) {
    sort.segment_pairs(keys, values, start);
}

program only_keys(keys: mut real[n], start: i32[_]) {
    sort.segment_keys(keys, start);
}

program with_floats(keys: mut real[n], values: mut real[n]) {
    sort.pairs(keys, values);
}

kernel search(sorted: key[_], keys: key[n], bounds: mut ivec2[n]) for i in 0..n {
    bounds[i] = ivec2(sort.lower_bound(sorted, keys[i]), sort.upper_bound(sorted, keys[i]));
}
