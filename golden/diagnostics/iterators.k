fn count(n: i32) yields i32 { for k in 0..n { yield k; } }
fn plain() -> i32 { yield 1; }
fn both() yields i32 { return 1; }
kernel a(y: mut i32[]) { y[] = count(3); }
kernel b(y: mut i32[]) { for k in plain() {} }
kernel c(y: mut i32[]) { for (j, k) in count(3) {} }
kernel d(y: mut i32[]) { @unroll for k in count(3) {} }
