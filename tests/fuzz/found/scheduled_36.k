//! {"seed": 36, "sizes": {"n": 5, "m": 4, "q": 3}, "sweep": [{"n": 33, "m": 3, "q": 64, "work": 99}]}
@reorder
kernel fuzz_36(m: i32, n: i32, y_nm: f64[n * m]) for i in 0..n {
    for j0 in 1..m - 1 {
        if i > n - 3 { continue; }
        if y_nm[i * m + j0] > 0.9 { break; }
        if j0 == i { break; }
        if i >= n / 2 { break; }
    }
}
