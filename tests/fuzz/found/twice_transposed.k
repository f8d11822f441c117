//! {"seed": 727, "sizes": {"n": 5, "m": 4, "q": 3}}
kernel fuzz_727(x_nq: f32[n, q], own_qn: mut f32[q, n]) {
    let turned = transpose(load<8, 2>(x_nq, 0, 0));
    store(own_qn, 0, 0, turned * sin(turned));
}
