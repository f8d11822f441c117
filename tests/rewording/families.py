"""Base kernels. Each function gives the text of one, and the values of its dimensions.

So that edits.py can reword them, they have one statement on each line, no index inside an index, and a `let term` whose
operands are all of type `real`.
"""

WIDTHS = (32, 40, 48, 64)
LENGTHS = (256, 300, 384)


def stencil(random):
    around = random.choice(
        ["u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1]", "u[y - 1, x - 1] + u[y + 1, x + 1]"]
    )
    text = f"""kernel k(u: real[h, w], c: real[h, w], out: mut real[h, w]) for y in 1..h - 1, x in 1..w - 1 {{
    let term = c[y, x] * ({around} - 4 * u[y, x]);
    out[y, x] = {random.choice(["u[y, x] + term", "tanh(term)"])};
}}"""
    return text, {"h": random.choice(WIDTHS), "w": random.choice(WIDTHS) + 32}


def pairwise(random):
    strength = random.choice(["rsqrt(dx * dx + dy * dy + 0.01)", "exp(-dx * dx - dy * dy)"])
    text = f"""kernel k(pos: real[n, 2], site: real[m, 2], mass: real[m], out: mut real[n]) for i in 0..n {{
    var total: real = 0;
    for j in 0..m {{
        let dx = site[j, 0] - pos[i, 0];
        let dy = site[j, 1] - pos[i, 1];
        let term = mass[j] * {strength};
        total += term;
    }}
    out[i] = {random.choice(["total", "log(1 + total)"])};
}}"""
    return text, {"n": random.choice(LENGTHS), "m": random.choice(WIDTHS)}


def contraction(random):
    shape, right = random.choice([("d, m", "right[p, j]"), ("m, d", "right[j, p]")])
    text = f"""kernel k(left: real[n, d], right: real[{shape}], out: mut real[n, m]) for i in 0..n, j in 0..m {{
    var total: real = 0;
    for p in 0..d {{
        let term = {random.choice([f"left[i, p] * {right}", f"(left[i, p] - {right}) ** 2"])};
        total += term;
    }}
    out[i, j] = {random.choice(["total", "tanh(total / real(d))"])};
}}"""
    return text, {"n": 32, "m": random.choice(WIDTHS[:2]), "d": random.choice([16, 24, 32])}


def normalisation(random):
    term, scale = random.choice([("x[r, j] * x[r, j]", "rsqrt(total / real(n) + 1e-5)"), ("exp(x[r, j])", "1 / total")])
    text = f"""kernel k(x: real[rows, n], gain: real[n], out: mut real[rows, n]) for r in 0..rows {{
    var total: real = 0;
    for j in 0..n {{
        let term = {term};
        total += term;
    }}
    let scale = {scale};
    for j in 0..n {{
        out[r, j] = x[r, j] * scale * gain[j];
    }}
}}"""
    return text, {"rows": random.choice(LENGTHS), "n": random.choice(WIDTHS)}


def fit(random):
    shape, cell = random.choice([("1", "0"), ("rows", "r"), ("n", "i")])
    parameters = f"w: real[d], x: real[rows, n], y: nograd real[rows, n], out: mut real[{shape}]"
    text = f"""kernel k({parameters}) for r in 0..rows, i in 0..n {{
    var value: real = 0;
    for j in 0..d {{
        value = value * x[r, i] + w[j];
    }}
    let term = (value - y[r, i]) ** 2;
    out[{cell}] += term;
}}"""
    return text, {"rows": random.choice(WIDTHS), "n": random.choice(WIDTHS) + 32, "d": random.choice([3, 4, 6])}


def table(random):
    shape, cell = random.choice([("1", "0"), ("kinds", "row")])
    parameters = f"w: real[kinds, 2], kind: i32[rows, n], x: real[rows, n], out: mut real[{shape}]"
    text = f"""kernel k({parameters}) for r in 0..rows, i in 0..n {{
    let row = kind[r, i];
    let term = (w[row, 0] * x[r, i] + w[row, 1]) ** 2;
    out[{cell}] += term;
}}"""
    return text, {"rows": random.choice(WIDTHS), "n": random.choice(WIDTHS) + 32, "kinds": random.choice([3, 8, 20])}


def rollout(random):
    text = f"""kernel k(push: real[steps], start: real[n, 2], spring: real[n], out: mut real[n]) for i in 0..n {{
    var angle = start[i, 0];
    var speed = start[i, 1];
    for t in 0..steps {{
        let term = spring[i] * {random.choice(["sin(angle)", "angle * angle * angle"])} + 0.1 * speed - push[t];
        speed -= 0.05 * term;
        angle += 0.05 * speed;
    }}
    out[i] = angle;
}}"""
    return text, {"n": random.choice(LENGTHS), "steps": random.choice([16, 24, 40])}


FAMILIES = (stencil, pairwise, contraction, normalisation, fit, table, rollout)
