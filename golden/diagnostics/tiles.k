kernel shapes(x: f32[n, n], h: bf16[n, n], y: mut f32[n, n]) {
    let (wide, tall) = (load<8, 16>(x, 0, 0), load<16, 8>(x, 0, 0));
    let a = wide + tall;
    let b = wide @ wide;
    let c = wide @ load<16, 8>(h, 0, 0);
    let d = load<0, 8>(x, 0, 0);
    let e = tile<f32, 1024, 1024>(0);
    let f = wide[0];
    if wide > 0 { return; }
}

kernel memory(x: f32[n, n, n], line: f32[n], y: mut bf16[n, n]) {
    let a = load<8, 8>(x, 0, 0);
    let b = load<8, 8>(line, 0);
    let c = load(x[0], 0, 0);
    store(y, 0, 0, load<8, 8>(x[0], 0, 0));
    store(x[0], 0, 0, tile<f32, 8, 8>(0));
}

kernel with_threads(x: mut f32[n, n]) for t in threads(32) {
    store(x, 0, 0, tile<f32, 8, 8>(1));
}

kernel as_an_argument(x: tile<f32, 8, 8>) {}

struct Holder { cells: tile<f32, 8, 8> }

program on_the_host(x: f32[n, n]) {
    let a = load<8, 8>(x, 0, 0);
}
