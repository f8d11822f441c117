type A = vec<3, f32>;
type B = mat<f32, 3>;
type C = vec<vec3, 2>;
type D = f32[0];
kernel k(x: f32[n], y: mut f32[n]) for i in 0..n {
    var scratch: f32[i];
}
