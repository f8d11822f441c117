// With derivatives.
kernel k(at: i32[n], x: vec4[m], y: mut f32[n]) for i in 0..n {
    let v = sum(x[at[i]]);
    if v > 0 { y[i] = v; }
}
