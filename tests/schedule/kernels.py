"""A kernel for each thing that a schedule can do, with the awkward sizes that it is run at."""

import re

import numpy as np

KERNELS = {
    "weights in a loop": (
        """kernel k(w: f32[m], x: f32[n], y: mut f32[1]) for i in 0..n {
            if x[i] < -1 { return; }
            var s = 0.0;
            for j in 0..m { if j == i { continue; } s += w[j] * x[i]; }
            y[0] += s * s;
        }""",
        {"n": 133, "m": 5},
    ),
    "a recurrence that ends early": (
        """kernel k(w: vec2[m], x: f32[n], y: mut f32[n]) for i in 0..n {
            var light = 1.0;
            for j in 0..m {
                let alpha = 0.2 * sin(w[j].x * x[i] + w[j].y);
                if alpha <= 0 { continue; }
                y[i] += light * alpha;
                light *= 1 - alpha;
                if light < 0.3 { break; }
            }
        }""",
        {"n": 45, "m": 40},
    ),
    "a countdown in groups": (
        """kernel k(at: i32[n], x: f32[n], y: mut f32[m]) for b in 0..2, t in threads(32) {
            var s = x[32 * b + t];
            for j in abs(at[32 * b + t]) % m..-1 step -1 { s = sin(s); y[j] += s; }
        }""",
        {"n": 64, "m": 7},
    ),
    "a small table": (
        """kernel k(at: i32[n], x: vec3[n], y: mut vec3[m], top: mut nograd f32[m]) for i in 0..n {
            if at[i] == 1 { return; }
            y[at[i]] += x[i];
            atomic_max(top[at[i]], x[i].x);
        }""",
        {"n": 300, "m": 3},
    ),
    "a large table, at neighbouring cells": (
        """kernel k(at: i32[n], x: f64[n], y: mut f64[m]) for i in 0..n {
            y[at[i]] += x[i];
            if x[i] > 0 { y[at[i] + 1] -= x[i] * x[i]; }
        }""",
        {"n": 70, "m": 2100},
    ),
    "rows and columns": (
        """kernel k(x: f32[n, m], rows: mut f32[n], columns: mut f64[m]) for i in 0..n, j in 1..m {
            rows[i] += x[i, j];
            columns[j] += f64(x[i, j]) ** 2;
        }""",
        {"n": 9, "m": 35},
    ),
    "half precision": (
        "kernel k(at: i32[n], x: f32[n], y: mut f16[m]) for i in 0..n { y[at[i]] += f16(x[i] > 0); }",
        {"n": 99, "m": 4},
    ),
    "a triangle below": (
        """kernel k(x: f32[n], y: mut f32[n]) for i in 0..n {
            for j in 0..i { let f = x[i] * x[j]; y[i] += f; y[j] -= 2 * f; }
        }""",
        {"n": 37},
    ),
    "a triangle above": (
        """kernel k(x: f32[n], y: mut f32[n]) for i in 0..n {
            var s = 0.0;
            for j in i + 1..n { s += x[i] * x[j] * x[j]; }
            y[i] = s;
        }""",
        {"n": 41},
    ),
    "all pairs": (
        """kernel k(x: vec2[n], y: mut vec2[n]) for i in 0..n {
            var s = vec2(0);
            for j in 0..n { let d = x[j] - x[i]; s += d * rsqrt(dot(d, d) + 1); }
            y[i] = s;
        }""",
        {"n": 34},
    ),
    "a list that all walk": (
        """kernel k(at: i32[q], w: f32[m], x: f32[n], y: mut f32[n]) for i in 0..n {
            for s in 0..q { if w[at[s]] > 3 * x[i] + 4 { break; } y[i] += w[at[s]] * x[i]; }
        }""",
        {"n": 40, "m": 6, "q": 7},
    ),
    "ordered sums along rows": (
        """kernel k(x: f32[n, m], gain: f32[m], y: mut f32[n, m]) for i in 0..n {
            var s = 1.0;
            for j in 0..m { if x[i, j] > -1 { s += x[i, j] * x[i, j]; } }
            for j in 0..m { y[i, j] = x[i, j] * gain[j] / s; }
        }""",
        {"n": 3, "m": 43},
    ),
    "a scan along rows": (
        """kernel k(x: f32[n, m], y: mut f32[n, m], top: mut f32[n]) for i in 0..n {
            var s = 0.0;
            var most = top[i];
            for j in 1..m { s = 0.5 * s + x[i, j]; y[i, j] += s; most = max(most, detach(x[i, j])); }
            top[i] = most;
        }""",
        {"n": 5, "m": 36},
    ),
    "a short grid": (
        """@reorder kernel k(x: f32[m, n], y: mut f32[n]) for i in 0..n {
            var s = y[i];
            for j in 0..m { s += x[j, i] * x[j, i]; }
            y[i] = sqrt(s * s + 1);
        }""",
        {"n": 2, "m": 19},
    ),
    "a layer": (
        """kernel k(x: f32[n, q], w: f32[m, q], y: mut f32[n, m]) for i in 0..n, j in 0..m {
            var s = 0.0;
            for p in 0..q { s += x[i, p] * w[j, p]; }
            y[i, j] = tanh(s / 8);
        }""",
        {"n": 5, "m": 3, "q": 33},
    ),
    "a layer in a loop": (
        """kernel k(x: f32[n, q], w: f32[m, q], y: mut f32[n, m]) for i in 0..n {
            for j in 0..m { var s = 0.0; for p in 0..q { s += x[i, p] * w[j, p]; } y[i, j] = tanh(s); }
        }""",
        {"n": 6, "m": 3, "q": 4},
    ),
    "taps with guards": (
        """kernel k(w: f32[q], x: f32[n, m], y: mut f32[n, m]) for j in 0..m, i in 0..n {
            var s = 0.0;
            for a in 0..q { let c = j + a - q / 2; if c >= 0 && c < m { s += w[a] * x[i, c]; } }
            y[i, j] = s;
        }""",
        {"n": 5, "m": 9, "q": 3},
    ),
    "more taps than points": (
        """kernel k(w: f32[q], x: f32[n], y: mut f32[n + q]) for i in 0..n {
            for a in 0..q { y[i + a] += w[a] * x[i]; }
        }""",
        {"n": 3, "q": 8},
    ),
    "a shared array that a group adds to": (
        """kernel k(x: f32[n, 32], y: mut f32[n, 3]) for i in 0..n, t in threads(32) {
            shared s: f32[3];
            barrier();
            for j in 0..3 { s[j] += x[i, t] * f32(j); }
            barrier();
            if t < 3 { y[i, t] = s[t] * s[2]; }
        }""",
        {"n": 2},
    ),
}


def arguments(signature, sizes):
    """Random arrays, and gradients to add to. An integer is an index into `m` cells, and may count from the end."""
    random, values, gradients = np.random.default_rng(0), {}, {}
    for argument in signature.arguments:
        extents = [
            sum(sizes.get(x, x) for x in each[1:]) if isinstance(each, tuple) else sizes.get(each, each)
            for each in argument.shape
        ]
        shape, dtype = (*extents, *argument.type.shape), re.sub("^f", "float", argument.type.base.name)
        if dtype == "i32":
            values[argument.name] = random.integers(-2, min(sizes["m"] - 1, 4), shape, np.int32)
            continue
        values[argument.name] = np.round(4 * random.normal(size=shape)).astype(dtype) / 4
        if not argument.nograd:
            gradients[argument.name] = random.normal(size=shape).astype("float32" if dtype == "float16" else dtype)
    return values, gradients
