// At -O0.
kernel k(y: mut f16[]) for i in 0..9 {
    y[] += 1;
}
