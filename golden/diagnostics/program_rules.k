kernel k(a: f32[n], x: mut f32[n]) {}
@adjoint(k) kernel wrong(a: f32[n]) {}
kernel m(a: f32[n], x: mut f32[n]) {}
@adjoint(m) kernel result(a: f32[n], x: mut f32[n]) { a.grad[0] = a.result[0]; }
@tangent(m) kernel mode(a: f32[n], x: mut f32[n]) { x.grad[0] = 0; }
fn f(x: f32) -> f32 { return x; }
@adjoint(f) kernel kind(x: f32) {}
