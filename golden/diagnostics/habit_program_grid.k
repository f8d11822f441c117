program p(x: mut f32[n]) for k in 0..n {}
