kernel three(x: mut f32[3]) {}
kernel pair(x: f32[n], y: mut f32[n]) {}
program a(x: mut f32[4]) { three(x); }
program c(x: f32[4], y: mut f32[5]) { y = x; }
program d(x: i32[n], y: mut f32[n]) { y = x; }
program e(x: f32[n]) { x = 0; }
program f() { var t: f32[-1]; }
program g(x: mut f32[n]) { pair(x); }
