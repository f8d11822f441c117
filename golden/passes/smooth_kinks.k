// With derivatives.
kernel k(v: vec2[], y: mut f32[]) {
    y[] = normalize(v[]).x * length(v[]);
}
