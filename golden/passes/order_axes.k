kernel k(u: mut f32[h, w]) for x in 0..w, y in 0..h {
    u[y, x] = 1;
}
