// Gaussian splatting (Kerbl, Kopanas, Leimkühler and Drettakis, 2023), for a camera at the origin that looks along z.

import "std/optim.k" as optim;
import "std/quat.k";
import "std/scan.k" as scan;
import "std/sort.k" as sort;

type real = f32;
type Vec2 = vec<real, 2>;
type Vec3 = vec<real, 3>;

/// A position, the logarithms of three sizes, a rotation vector, and the logits of a colour and an opacity.
type Gaussian = vec<real, 13>;

const TILE = 16;
const FAINT = 1 / 255;  // a splat ends where it is this faint
const OPAQUE = 1e-4;    // a pixel is finished when this much light is left

/// On the screen: each one's centre, the inverse of its covariance, its colour and its opacity.
bundle Splats { centre: Vec2[n], conic: Vec3[n], paint: vec<real, 4>[n] }

fn project(g: Gaussian, screen: Vec2) -> (Vec2, mat<real, 2, 2>) {
    let (p, focus) = (g[..3], screen.x);
    let lens = mat<real, 2, 3>(1, 0, -p.x / p.z, 0, 1, -p.y / p.z) * (focus / p.z);
    let axes = lens @ quat_to_matrix(quat_from_rotation_vector(g[6..9])) @ diag(exp(g[3..6]));
    return (focus * p.xy / p.z + screen / 2, axes @ transpose(axes) + 0.3 * identity(2));
}

/// Blends the splats that `ids` lists for each tile, from the front.
kernel composite(
    splats: Splats, start: i32[_], ids: i32[_], image: mut Vec3[h, w],
) for row in 0..(h + TILE - 1) / TILE, column in 0..(w + TILE - 1) / TILE, y in threads(TILE), x in threads(TILE) {
    let (pixel, tile) = (TILE * ivec2(column, row) + ivec2(x, y), row * ((w + TILE - 1) / TILE) + column);
    var (colour, light) = (Vec3(0), real(1));
    for k in start[tile]..start[tile + 1] {
        let (d, c, paint) = (Vec2(pixel) + 0.5 - splats.centre[ids[k]], splats.conic[ids[k]], splats.paint[ids[k]]);
        let alpha = paint.w * exp(-0.5 * (c.x * d.x * d.x + c.z * d.y * d.y) - c.y * d.x * d.y) - FAINT;
        if alpha <= 0 { continue; }
        colour += light * alpha * paint.xyz;
        light *= 1 - alpha;
        if light < OPAQUE { break; }
    }
    if pixel.x < w && pixel.y < h { image[pixel.y, pixel.x] = colour; }
}

program render(gaussians: Gaussian[n], image: mut Vec3[h, w]) {
    let tiles = (ivec2(w, h) + TILE - 1) / TILE;
    var splats = Splats(n = n);
    var boxes: ivec4[n];  // of tiles
    var counts: i32[n];
    kernel for i in 0..n {
        let g = gaussians[i];
        if g[2] < 0.1 { return; }
        let (centre, spread) = project(g, Vec2(real(w), real(h)));
        let (conic, paint) = (inverse(spread), sigmoid(g[9..]));
        (splats.centre[i], splats.conic[i], splats.paint[i]) = (centre, Vec3(conic[0], conic[1, 1]), paint);
        let reach = sqrt(2 * max(log(paint.w / FAINT), 0) * diag(spread));
        let low = clamp(ivec2(floor((centre - reach) / TILE)), 0, tiles);
        let high = clamp(ivec2(ceil((centre + reach) / TILE)), 0, tiles);
        (boxes[i], counts[i]) = (ivec4(low, high), (high.x - low.x) * (high.y - low.y));
    }

    // Each splat is listed once for each tile that it touches. Sorting puts those in order of tile, and then of depth.
    var first: i32[n + 1];
    scan.offsets(counts, first);
    let pairs = first[n];
    var keys: i64[pairs];
    var ids: i32[pairs];
    kernel for i in 0..n {
        let (low, width) = (boxes[i].xy, boxes[i].z - boxes[i].x);
        for k in 0..counts[i] {
            let tile = (low.y + k / width) * tiles.x + low.x + k % width;
            (keys[first[i] + k], ids[first[i] + k]) = (i64(tile) << 32 | i64(bitcast<i32>(f32(gaussians[i][2]))), i);
        }
    }
    sort.pairs(keys, ids, bits = 64 - clz(tiles.x * tiles.y));
    var start: i32[tiles.x * tiles.y + 1];
    kernel for tile in 0..tiles.x * tiles.y + 1 { start[tile] = sort.lower_bound(keys, i64(tile) << 32); }
    composite(splats, start, ids, image);
}

/// The mean squared error of their picture.
program mismatch(gaussians: Gaussian[n], photo: nograd Vec3[h, w], loss: mut real[]) {
    var image: Vec3[h, w];
    render(gaussians, image);
    kernel for y in 0..h, x in 0..w { loss[] += sum((image[y, x] - photo[y, x]) ** 2) / real(3 * h * w); }
}

/// Takes some steps of Adam. `scales` says how far each part of a Gaussian moves, beside the others.
@nograd
program fit(
    steps: i32, photo: Vec3[h, w], scales: Gaussian, gaussians: mut Gaussian[n], adam: mut optim.Adam<Gaussian>,
    loss: mut real[],
) {
    let objective = program(at: Gaussian[n], total: mut real[]) { mismatch(at, photo, total); };
    for _ in 0..steps {
        var slope: Gaussian[n];
        var change: Gaussian[n];
        optim.gradient(objective, gaussians, slope, loss);
        optim.adam(slope, change, adam);
        kernel for i in 0..n { gaussians[i] += scales * change[i]; }
    }
}
