kernel a(total: mut f32) {}
kernel b(s: indexed f32, t: (f32, f32)) {}
kernel c(x: f32[m * m]) {}
kernel d(size: f32, x: f32[size]) {}
kernel e(x: f32[1, 1, 1, 1, 1, 1, 1, 1, 1]) {}
kernel f(x: f32[n], y: f32[n * cols]) {}
