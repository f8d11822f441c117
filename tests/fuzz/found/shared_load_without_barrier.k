//! {"seed": 615, "sizes": {"m": 1, "q": 1, "steps": 1, "many": 1, "n": 1}}
fn soft_615(x: f64) -> f64 {
    return x * rsqrt(1 + x * x);
}

kernel fuzz_615(table: f64[n, m], narrow: mut bf16[n, 3]) for i in 0..n, t in threads(3) {
    shared tile: f64[3];
    shared bins: f64[3];
    narrow[i, t] += bf16(soft_615(((m <= 1) ? bins[0] : table[0, 0])));
}
