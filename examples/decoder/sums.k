// Many sums over one group at once, in two barriers. `group_sum` would take at least as many for each.

type partial_sums = vec<f32, 8>;

/// Afterwards, `sum(totals[r])` is the sum of `own[r]` over the group.
fn add_up<THREADS, N>(own: vec<f32, N>, t: i32, totals: mut partial_sums[N]) {
    shared cells: f32[N, THREADS + 8];  // the spare cells put the next row in other memory banks
    @unroll for r in 0..N { cells[r, t] = own[r]; }
    barrier();
    for round in 0..(8 * N + THREADS - 1) / THREADS {
        let (r, part) = ((round * THREADS + t) / 8, t % 8);
        if r < N {
            var total = 0.0;
            @unroll for k in 0..THREADS / 8 { total += cells[r, 8 * k + part]; }
            totals[r][part] = total;
        }
    }
    barrier();
}
