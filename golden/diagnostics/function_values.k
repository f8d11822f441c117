fn make(a: f32) -> fn(f32) -> f32 { return fn(x: f32) -> f32 { return a * x; }; }
struct Holder { f: fn(f32) -> f32 }
kernel a(f: fn(f32) -> f32) {}
kernel b(y: mut f32[]) { var f = fn(x: f32) -> f32 { return x; }; }
fn apply(f: fn(f32) -> f32) -> f32 { return f(1); }
kernel c(y: mut f32[]) { y[] = apply(fn(x: i32) -> f32 { return 1; }); }
fn again(x: f32) -> f32 { return apply(again); }
kernel d(y: mut f32[]) { y[] = grad(fn(x: f32) -> vec2 { return vec2(x); })(1); }
kernel f(y: mut f32[]) { let g = y[] > 0 ? apply : apply; }
