bundle Grid { mass: f32[n], size: f32 }
program a(x: mut f32[n]) { b(x); }
program b(x: mut f32[n]) { a(x); }
kernel c(x: mut f32[n]) { kernel for i in 0..n { x[i] = 0; } }
program d() { var g = Grid(size = 1); }
kernel e() { var g = Grid(n = 1); }
program f(x: mut f32[n]) { barrier(); }
program g(x: mut f32[n]) { x.grad = 0; }
program h(x: mut f32[n]) { var t = 1.0; kernel { t = x[0]; } }
