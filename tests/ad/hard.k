// Every kernel takes the same arguments: a trip count for each row, an input, and an array to change.

// The loop's state is in an argument, its length is data, and a thread may touch only its own cells.
kernel state_in_an_argument(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    for k in 0..steps[i] { y[i, k % m] = 0.9 * y[i, k % m] + 0.1 * sin(y[i, k % m - 1] + x[i, (2 * k) % m]); }
}

kernel loops_that_write_in_a_loop(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    for k in 0..min(steps[i], 20) {
        for j in 1..m { y[i, j] += 0.1 * (y[i, j - 1] * x[i, j] - y[i, j]); }
        if k % 3 == 1 {
            var j = m - 1;
            while j > k % m {
                y[i, j - 1] *= 0.5 + 0.5 * y[i, j];
                j -= 1;
            }
        }
    }
}

// Owned cells and cells that all threads add to, in one array.
kernel owned_beside_shared(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 1..n {
    for k in 0..steps[i] {
        y[i, 0] = 0.95 * y[i, 0] + 0.05 * cos(y[i, 0] * x[i, 1]);
        y[0, k % m] += 0.01 * y[i, 0];
    }
}

kernel local_stack(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    var stack: f32[8];
    var top = 1;
    stack[0] = x[i, 0];
    for k in 0..steps[i] {
        if top < 8 && (k * k + i) % 5 < 3 {
            stack[top] = 0.7 * stack[top - 1] + 0.3 * x[i, k % m];
            top += 1;
        } else if top > 1 {
            top -= 1;
            stack[top - 1] = 0.5 * (stack[top - 1] + stack[top] * stack[top]);
        }
    }
    y[i, 0] = stack[top - 1] * stack[0];
}

kernel long_steps_both_ways(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    var p = 1.0;
    for k in steps[i]..-3 step -7 { p = 0.5 * p + sin(p) * x[i, k % m]; }
    for k in -m..m step 4 { y[i, k] = p * x[i, k]; }
}

// The last store to a cell wins, so these iterations do not commute although they carry nothing.
kernel stores_that_meet(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    for k in -m..m { y[i, k] = x[i, k] * f32(k); }
    for k in 0..m { y[i, 0] = x[i, k] * x[i, k]; }
}

// Each partial sum is used, so this is not a plain sum.
kernel running_sum(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    var total = 0.0;
    for k in 0..m {
        total += x[i, k];
        y[i, k] = total;
    }
}

kernel sum_then_squash(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n, j in 0..m {
    var total = 0.0;
    for k in 0..n { total += x[k, j] * x[k, i]; }
    y[i, j] = tanh(0.3 * total);
}

kernel extremes_on_owned_cells(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    let row = (i * 2) % n;
    for k in 0..m { atomic_max(y[row, 0], x[i, k] * y[row, 1]); }
    y[row, 2] = y[row, 0] * y[row, 0];
}

kernel tiles_in_a_loop(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n, t in threads(6) {
    shared cells: f32[6];
    cells[t] = x[i, t];
    for _ in 0..min(steps[i], 40) {
        barrier();
        let mixed = 0.6 * cells[t] + 0.4 * sin(cells[t - 1]);
        barrier();
        cells[t] = mixed;
    }
    y[i, t] *= cells[t];
}

kernel shared_state_without_barriers(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n, t in threads(6) {
    shared cells: f32[6];
    let own = (5 * t + 1) % 6;
    for k in 0..steps[i] / (t + 1) { cells[own] = 0.9 * cells[own] + 0.1 * cos(cells[own] + x[i, k % m]); }
    barrier();
    y[i, t] = cells[t] * cells[t - 2];
}

kernel shared_histogram(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n, t in threads(6) {
    shared bins: f32[3];
    for round in 0..steps[i] % 4 + 1 {
        atomic_add(bins[(t + round) % 3], x[i, t] * y[i, t]);
        barrier();
        y[i, t] = sin(bins[t % 3]);
        barrier();
    }
}

kernel shared_extremes(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n, t in threads(3) {
    shared top: f32[2];
    for round in 0..steps[i] % 3 + 1 {
        for j in t..m step 3 { atomic_max(top[j % 2], x[i, j] * y[i, t] * f32(round + 1)); }
        barrier();
        y[i, t] = y[i, t + 3] + top[t % 2] * top[0];
        barrier();
    }
}

kernel group_functions(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n, t in threads(6) {
    var v = x[i, t];
    for _ in 0..steps[i] % 5 + 1 {
        let e = exp(v - group_max(v));
        v = 0.3 * v + group_scan(e) / group_sum(e) * y[i, t] + group_min(v);
    }
    y[i, t] = v;
}

// Each iteration overwrites a cell of its own from the others, so it is undone without checkpoints.
kernel sweeps_in_place(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    for r in 0..m {
        for c in 0..r { y[i, r] -= 0.3 * x[i, c] * y[i, c] * y[i, r]; }
        if r == steps[i] { break; }
    }
    for r in m - 2..-1 step -1 { y[i, r + 1] = sin(y[i, r + 1] * y[i, steps[i] % m]); }
    // These meet at the wrap, and these run past the end.
    for r in -m..m { y[i, r] = 0.5 * y[i, r] + 0.4 * y[i, r] * y[i, 2]; }
    for r in 0..m + 3 {
        if r < m { y[i, r] *= 1 + y[i, r - 1]; }
    }
}

// Each thread has another winner, and another number of candidates.
kernel nearest_with_a_payload(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    var (low, high, payload) = (y[i, 0], y[i, 1], y[i, 2]);
    for k in 0..min(steps[i], n * m) {
        let v = x[k / m, k % m] * x[i, 0];
        high = max(high, v);
        if v < low {
            low = v;
            payload = sin(x[i, k % m]);
        }
    }
    y[i, 3] = low * high * payload;
}

kernel attention_in_tiles(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n, t in threads(6) {
    shared keys: f32[6];
    var (top, total, mix) = (y[i, t], 1.0, 0.0);
    for tile in 0..min(steps[i], n) {
        barrier();
        keys[t] = x[tile, t];
        barrier();
        for k in 0..t + 1 {
            let score = 3 * keys[k] * x[i, t];
            let higher = max(top, score);
            total = total * exp(top - higher) + exp(score - higher);
            mix = mix * exp(top - higher) + exp(score - higher) * keys[5 - k];
            top = higher;
        }
    }
    y[i, t] = mix / total;
}

// Threads side by side take the path for short loops and the one with checkpoints.
kernel short_and_long_substeps(steps: i32[n], x: f32[n, m], y: mut f32[n, m]) for i in 0..n {
    var (p, cost) = (y[i, 0], 0.0);
    for k in 0..steps[i] % 70 {
        for _ in 0..(k + i) % 12 { p = 0.8 * p + 0.2 * x[i, k % m] * (1 - p * p); }
        cost += 0.1 * p * p;
    }
    y[i, 1] = cost * cost;
}
