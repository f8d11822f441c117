const B = 32;

kernel product<T: f32 | bf16 | f16>(
    a: T[m, k], b: T[k, n], c: mut f32[m, n],
) for down in 0..(m + 63) / 64, across in 0..(n + 47) / 48 {
    var total: tile<f32, 64, 48>;
    for p in 0..k step B { total += load<64, B>(a, down * 64, p) @ load<B, 48>(b, p, across * 48); }
    store(c, down * 64, across * 48, total);
}

kernel bytes(a: i8[m, k], b: i8[n, k], c: mut i32[m, n]) for down in 0..(m + B - 1) / B, across in 0..(n + B - 1) / B {
    for p in 0..k step B {
        accumulate(c, down * B, across * B, load<B, B>(a, down * B, p) @ transpose(load<B, B>(b, across * B, p)));
    }
}

/// Tiles of no handy size.
kernel awkward(a: bf16[m, k], b: bf16[k, n], c: mut f32[n, m]) for down in 0..(m + 4) / 5 {
    for j in 0..n step 19 {
        var total: tile<f32, 5, 19>;
        for p in 0..k step 21 { total += load<5, 21>(a, down * 5, p) @ load<21, 19>(b, p, j); }
        store(c, j, down * 5, transpose(sin(total)));
    }
}

kernel softmax(x: f32[m, n], y: mut f32[m, n], least: mut f32[n], total: mut f32[]) for block in 0..(m + 7) / 8 {
    let inside = (column_index<80>() < n) & (block * 8 + row_index<8>() < m);
    let scores = select(inside, load<8, 80>(x, block * 8, 0), -100);
    let shares = exp(scores - row_max(scores));
    store(y, block * 8, 0, shares / row_sum(shares));
    accumulate(least, 0, column_min(select(inside, scores, 100)));
    total[] += sum(select(inside, scores * scores, 0));
}

fn relu<T>(x: T) -> T {
    return max(x, 0);
}

kernel perceptron(
    x: bf16[m, k], w: bf16[3, B, B], bias: f32[3, B], scale: f32[], y: mut f32[m],
) for block in 0..(m + 63) / 64 {
    var h = load<64, B>(x, block * 64, 0);
    @nounroll for layer in 0..3 {
        let z = h @ load<B, B>(w[layer], 0, 0) * scale[] / 4 + load<1, B>(bias[layer], 0);
        if layer == 1 { h = bf16(tanh(z)); } else { h = bf16(softplus(relu(z) + z)); }
    }
    store(y, block * 64, f32(h) @ transpose(load<1, B>(bias[0], 0)));
}

kernel attention(
    q: bf16[two, n, B], k: bf16[two, n, B], v: bf16[two, n, B], o: mut f32[two, n, B],
) for s in 0..two, block in 0..(n + 63) / 64 {
    let query = load<64, B>(q[s], block * 64, 0);
    var (top, total, mix) = (tile<f32, 64, 1>(-1e30), tile<f32, 64, 1>(0), tile<f32, 64, B>(0));
    for start in 0..min(block * 64 + 64, n) step B {
        let is_seen = start + column_index<B>() <= block * 64 + row_index<64>();
        let scores = select(is_seen, query @ transpose(load<B, B>(k[s], start, 0)) / 6, -INF);
        let new_top = max(top, row_max(scores));
        let (shares, kept) = (exp(scores - new_top), exp(top - new_top));
        total = total * kept + row_sum(shares);
        mix = mix * kept + bf16(shares) @ load<B, B>(v[s], start, 0);
        top = new_top;
    }
    store(o[s], block * 64, 0, mix / total);
}
