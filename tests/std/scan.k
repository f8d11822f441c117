import "std/scan.k" as scan;
type real = f32;

program reduce(x: real[n], v: ivec2[_], out: mut real[3], ends: mut ivec2[2]) {
    scan.sum(x, out[0]);
    scan.min(x, out[1]);
    scan.max(x, out[2]);
    scan.min(v, ends[0]);
    scan.max(v, ends[1]);
}

program prefix(x: real[n], counts: i64[m], y: mut real[n], start: mut i64[m + 1]) {
    scan.prefix_sum(x, y);
    scan.offsets(counts, start);
}

program by_segment(x: real[n], start: i32[m + 1], out: mut real[3, m], y: mut real[n]) {
    scan.segment_sum(x, start, out[0]);
    scan.segment_min(x, start, out[1]);
    scan.segment_max(x, start, out[2]);
    scan.segment_prefix_sum(x, start, y);
}

program compact(x: real[n], keep: bool[n], out: mut real[_], count: mut i32[]) {
    scan.compact(x, keep, out, count);
}

program runs(x: real[_], values: mut real[m], lengths: mut i32[m], count: mut i32[]) {
    scan.run_lengths(x, values, lengths, count);
}
