// A gradient times a derivative. A zero gradient gives zero, even where the derivative is infinite or NaN.
fn scale<T>(g: T, d: T) -> T {
    return g == 0 ? 0 : g * d;
}

// The adjoint program of newton.
// Given the arguments as they were before the launch, it updates the gradient d_x of each array x.
kernel newton_adjoint(want_d_x: bool, x: f32[], d_x: mut f32[], d_root: mut f32[]) {
    let r = x[];
    let t1 = 1.001 * r;
    var saved_r: f32[64];
    var due: i64 = 16;
    var trips: i64 = 0;
    var r_1 = r;
    while true {
        if trips == due {
            var due_1 = due;
            if trips < 1024 {
                saved_r[i32(trips) / 16] = r_1;
                due_1 = trips + 16;
            }
            due = due_1;
        }
        var t2 = false;
        if t1 < r_1 * r_1 {
            r_1 = 0.5 * (r_1 + r / r_1);
            t2 = true;
        }
        trips += 1;
        if !t2 { break; }
    }
    var d_r = d_root[];
    let t3 = (trips - 2) / 16;
    var checkpoint_step: i64[64];
    var d_r_1 = d_r;
    if t3 >= 0 {
        let t4 = trips - 1;
        checkpoint_step[0] = 0;
        saved_r[0] = r;
        var top = i32(max(min(t3, 126 - t3), 0));
        for k in 0..top {
            let t5 = k + 1;
            checkpoint_step[t5] = i64(t5);
        }
        var d_r_2 = d_r;
        d_r_1 = -0.0;
        for step in t3..-1 step -1 {
            r_1 = saved_r[top];
            var at = checkpoint_step[top];
            if at < step {
                var r_2 = r_1;
                var top_1 = top;
                while true {
                    let t6 = 64 - top_1;
                    let t7 = step - at;
                    var stride: i64 = 1;
                    if i64(t6) < t7 {
                        let t8 = f32(t7) + 1.0;
                        let t9 = f32(t6);
                        var t10 = 0.0;
                        var t11 = 0.0;
                        var t12 = 0.0;
                        var t13 = 1.0;
                        while true {
                            t10 += 1.0;
                            let t14 = round(t13 * (t9 + t10) / t10);
                            t11 = t12;
                            t12 = t13;
                            t13 = t14;
                            if !(t14 < t8) { break; }
                        }
                        stride = i64(max(max(t8 - (t13 - t12), t11), 1.0));
                    }
                    let at_1 = at + min(stride, t7);
                    for _ in at..at_1 {
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                        r_2 = 0.5 * (r_2 + r / r_2);
                    }
                    let t15 = at_1 < step;
                    if t15 && t6 > 1 {
                        let top_2 = top_1 + 1;
                        checkpoint_step[top_2] = at_1;
                        saved_r[top_2] = r_2;
                        top_1 = top_2;
                    }
                    at = at_1;
                    if !t15 { break; }
                }
                r_1 = r_2;
                top = top_1;
            }
            let t16 = i32(min(t4 - 16 * step, 16));
            if t16 == 16 {
                let t17 = r / r_1;
                let r_3 = 0.5 * (r_1 + t17);
                let t18 = r / r_3;
                let r_4 = 0.5 * (r_3 + t18);
                let t19 = r / r_4;
                let r_5 = 0.5 * (r_4 + t19);
                let t20 = r / r_5;
                let r_6 = 0.5 * (r_5 + t20);
                let t21 = r / r_6;
                let r_7 = 0.5 * (r_6 + t21);
                let t22 = r / r_7;
                let r_8 = 0.5 * (r_7 + t22);
                let t23 = r / r_8;
                let r_9 = 0.5 * (r_8 + t23);
                let t24 = r / r_9;
                let r_10 = 0.5 * (r_9 + t24);
                let t25 = r / r_10;
                let r_11 = 0.5 * (r_10 + t25);
                let t26 = r / r_11;
                let r_12 = 0.5 * (r_11 + t26);
                let t27 = r / r_12;
                let r_13 = 0.5 * (r_12 + t27);
                let t28 = r / r_13;
                let r_14 = 0.5 * (r_13 + t28);
                let t29 = r / r_14;
                let r_15 = 0.5 * (r_14 + t29);
                let t30 = r / r_15;
                let r_16 = 0.5 * (r_15 + t30);
                let t31 = r / r_16;
                let r_17 = 0.5 * (r_16 + t31);
                var d_r_3 = 0.5 * d_r_2;
                let t32 = 1.0 / r_17;
                var d_r_4 = d_r_1 + scale(d_r_3, t32);
                d_r_3 += scale(d_r_3, -(r / r_17 * t32));
                d_r_3 *= 0.5;
                let t33 = 1.0 / r_16;
                d_r_4 += scale(d_r_3, t33);
                d_r_3 += scale(d_r_3, -(t31 * t33));
                d_r_3 *= 0.5;
                let t34 = 1.0 / r_15;
                d_r_4 += scale(d_r_3, t34);
                d_r_3 += scale(d_r_3, -(t30 * t34));
                d_r_3 *= 0.5;
                let t35 = 1.0 / r_14;
                d_r_4 += scale(d_r_3, t35);
                d_r_3 += scale(d_r_3, -(t29 * t35));
                d_r_3 *= 0.5;
                let t36 = 1.0 / r_13;
                d_r_4 += scale(d_r_3, t36);
                d_r_3 += scale(d_r_3, -(t28 * t36));
                d_r_3 *= 0.5;
                let t37 = 1.0 / r_12;
                d_r_4 += scale(d_r_3, t37);
                d_r_3 += scale(d_r_3, -(t27 * t37));
                d_r_3 *= 0.5;
                let t38 = 1.0 / r_11;
                d_r_4 += scale(d_r_3, t38);
                d_r_3 += scale(d_r_3, -(t26 * t38));
                d_r_3 *= 0.5;
                let t39 = 1.0 / r_10;
                d_r_4 += scale(d_r_3, t39);
                d_r_3 += scale(d_r_3, -(t25 * t39));
                d_r_3 *= 0.5;
                let t40 = 1.0 / r_9;
                d_r_4 += scale(d_r_3, t40);
                d_r_3 += scale(d_r_3, -(t24 * t40));
                d_r_3 *= 0.5;
                let t41 = 1.0 / r_8;
                d_r_4 += scale(d_r_3, t41);
                d_r_3 += scale(d_r_3, -(t23 * t41));
                d_r_3 *= 0.5;
                let t42 = 1.0 / r_7;
                d_r_4 += scale(d_r_3, t42);
                d_r_3 += scale(d_r_3, -(t22 * t42));
                d_r_3 *= 0.5;
                let t43 = 1.0 / r_6;
                d_r_4 += scale(d_r_3, t43);
                d_r_3 += scale(d_r_3, -(t21 * t43));
                d_r_3 *= 0.5;
                let t44 = 1.0 / r_5;
                d_r_4 += scale(d_r_3, t44);
                d_r_3 += scale(d_r_3, -(t20 * t44));
                d_r_3 *= 0.5;
                let t45 = 1.0 / r_4;
                d_r_4 += scale(d_r_3, t45);
                d_r_3 += scale(d_r_3, -(t19 * t45));
                d_r_3 *= 0.5;
                let t46 = 1.0 / r_3;
                d_r_4 += scale(d_r_3, t46);
                d_r_3 += scale(d_r_3, -(t18 * t46));
                d_r_3 *= 0.5;
                let t47 = 1.0 / r_1;
                d_r_1 = d_r_4 + scale(d_r_3, t47);
                d_r_2 = d_r_3 + scale(d_r_3, -(t17 * t47));
            } else {
                var r_at: f32[16];
                for k in 0..t16 {
                    r_at[k] = r_1;
                    r_1 = 0.5 * (r_1 + r / r_1);
                }
                let t48 = t16 - 1;
                var d_r_5 = d_r_1;
                var d_r_6 = d_r_2;
                for k in t48..-1 step -1 {
                    r_1 = r_at[k];
                    d_r_6 *= 0.5;
                    let t49 = 1.0 / r_1;
                    d_r_5 += d_r_6 * t49;
                    d_r_6 += d_r_6 * -(r / r_1 * t49);
                }
                if isnan(d_r_5 + d_r_6) {
                    for k in t48..-1 step -1 {
                        r_1 = r_at[k];
                        d_r_2 *= 0.5;
                        let t50 = 1.0 / r_1;
                        d_r_1 += scale(d_r_2, t50);
                        d_r_2 += scale(d_r_2, -(r / r_1 * t50));
                    }
                } else {
                    d_r_1 = d_r_5;
                    d_r_2 = d_r_6;
                }
            }
            top = checkpoint_step[top] == step ? top - 1 : top;
        }
        d_r = d_r_1;
        d_r_1 = d_r_2;
    } else {
        d_r = -0.0;
    }
    if want_d_x {
        d_r_1 += d_r;
        d_x[] += d_r_1;
    }
    d_root[] = 0.0;
}
