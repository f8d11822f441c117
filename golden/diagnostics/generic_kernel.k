kernel a<T>(x: T[n]) {}
kernel b<T: f32 | f64, T: f32>(x: T[n]) {}
kernel c<T: f32 | i32 | u8>(x: mut T[n]) { x[0] = 0.5; }
