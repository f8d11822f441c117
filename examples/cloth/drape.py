import sys
from pathlib import Path

import click
import numpy as np
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

import kcc

sys.path.append(str(Path(__file__).parents[1]))
from common import check_gradient, example, recover

SOURCE, STIFFNESS, FIRST_GUESS = Path(__file__).with_name("cloth.k"), 3000, 1000


def triangles(rows, columns, wraps):
    i, j = np.indices((rows - (not wraps), columns - (not wraps))).reshape(2, -1)
    a, b, c, d = ((i + di) % rows * columns + (j + dj) % columns for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1)))
    return np.int32([a, b, c, a, c, d]).T.reshape(-1, 3)


def torus():
    u, v = np.meshgrid(*(np.arange(count) * 2 * np.pi / count for count in (48, 24)), indexing="ij")
    ring = 0.4 + 0.18 * np.cos(v)
    return np.stack([ring * np.cos(u), ring * np.sin(u), 0.18 * np.sin(v)], -1).reshape(-1, 3), triangles(48, 24, True)


def draw(states, side, out):
    figure = Figure((3 * len(states), 2.6), layout="constrained")
    for axes, (title, pos) in zip(figure.subplots(1, 3, subplot_kw={"projection": "3d"}), states.items(), strict=True):
        cloth, light = pos[triangles(side, side, False)[:, ::-1]], LightSource(20, 45)
        axes.add_collection3d(
            Poly3DCollection(cloth, facecolors="tomato", shade=True, lightsource=light, antialiased=False)
        )
        axes.set(title=title, xlim=(-0.7, 0.7), ylim=(-0.7, 0.7), zlim=(-0.8, 0.3), box_aspect=(1.4, 1.4, 1.1))
        axes.set_axis_off()
    figure.savefig(out)


@example("cloth")
@click.option("--side", default=32, type=click.IntRange(min=2), help="How many particles are on a side.")
@click.option("--steps", default=45, type=click.IntRange(min=1))
@click.option("--iterations", default=6, type=click.IntRange(min=1))
def main(device, check, out, side, steps, iterations):
    """Finds a cloth's stiffness from how it drapes over a ring, by gradient descent through an implicit solver."""
    device, real, dtype = ("cpu", "f64", np.float64) if check else (device, "f32", np.float32)
    m = kcc.compile(SOURCE, grad=True, device=device, defines={"real": real}, kernels=["mismatch"])
    (vertices, faces), line = torus(), np.linspace(-1, 1, side)
    vertices, start = vertices.astype(dtype), np.stack(np.meshgrid(line, line, [0.24]), -1, dtype=dtype).reshape(-1, 3)

    def draped(stiffness):
        m.simulate(steps, np.array(stiffness, dtype), vertices, faces, pos := start.copy(), 0 * start)
        return pos

    def loss_of(stiffness):
        m.mismatch(steps, stiffness, vertices, faces, start, seen, loss := kcc.zeros((), dtype, m.device))
        return loss

    seen = draped(STIFFNESS)
    if check:
        check_gradient(loss_of, FIRST_GUESS, 1e-4)
        return
    found = recover(loss_of, FIRST_GUESS, iterations, m.device)
    states = {f"first guess, {FIRST_GUESS}": draped(FIRST_GUESS), f"found, {found:.0f}": draped(found)}
    draw(states | {f"seen, {STIFFNESS}": seen}, side, out)
    print(f"The stiffness is {found:.1f}, where {STIFFNESS} is right. Wrote {out}")


if __name__ == "__main__":
    main()
