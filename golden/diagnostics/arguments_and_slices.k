fn f(x: f32, tolerance: f32 = 1e-6) -> f32 { return x; }
kernel a(y: mut f32[]) { y[] = f(1, tolerence = 2); }
kernel b(y: mut f32[]) { y[] = f(1, x = 2); }
kernel c(y: mut f32[]) { y[] = f(tolerance = 2); }
kernel d(y: mut f32[]) { y[] = f(tolerance = 2, 1); }
kernel e(x: f32[n] = 0) {}
kernel g(v: vec4, k: i32) { let w = v[..k]; }
kernel h(x: f32[4]) { let w = x[2..7]; }
struct Pair<T> { a: T, b: T }
kernel i(p: Pair) {}
