// A small dense layer in local arrays, whose loops are each short enough to unroll.
const W = 32;

kernel mlp(x: f32[n, W], w1: f32[W, W], w2: f32[W], y: mut f32[n]) for i in 0..n {
    var feat: f32[W];
    for c in 0..W { feat[c] = x[i, c]; }
    var hid: f32[W];
    for a in 0..W {
        var z = 0.0;
        for c in 0..W { z += w1[a, c] * feat[c]; }
        hid[a] = max(z, 0);
    }
    var out = 0.0;
    for a in 0..W { out += w2[a] * hid[a]; }
    y[i] = out;
}
