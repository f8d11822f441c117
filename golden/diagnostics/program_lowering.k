kernel pair(x: f32[n], y: mut f32[n]) {}
program a(x: f32[4], y: mut f32[5]) { pair(x, y); }
program b(x: f32[n], y: mut f32[n + 1]) { pair(x, y); }
kernel both(x: mut f32[n], y: mut f32[n]) for i in 0..n { x[i] = 1; y[i] = 2; }
program c(x: mut f32[n]) { both(x, x); }
kernel d(y: mut f32[]) { y[] = grad(fn(x: f32) -> f32 { y[] += x; return x; })(1); }
