// At -O0.
kernel k(a: f32, y: mut f32[]) {
    let unused = sin(a);
    y[] = a;
}
