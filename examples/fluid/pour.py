import sys
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

import kcc

sys.path.append(str(Path(__file__).parents[1]))
from common import check_gradient, example, recover

SOURCE, VISCOSITY, FIRST_GUESS, WIDTH = Path(__file__).with_name("fluid.k"), 0.02, 0.06, 0.25


def draw(states, out):
    figure = Figure((3 * len(states), 1.9), layout="constrained")
    for axes, (title, (pos, vel)) in zip(figure.subplots(1, len(states)), states.items(), strict=True):
        axes.scatter(*pos.T, 5000 / len(pos), np.linalg.norm(vel, axis=1), cmap="Blues_r", vmin=0, vmax=3.5)
        axes.set(title=title, xlim=(0, 1), ylim=(0, 0.52), aspect=1, xticks=[], yticks=[])
    figure.savefig(out)


@example("fluid")
@click.option("--across", default=20, type=click.IntRange(2, 60), help="How many particles wide the column is.")
@click.option("--duration", default=0.3, type=click.FloatRange(min=0.01), help="In seconds.")
@click.option("--iterations", default=6, type=click.IntRange(min=1))
def main(device, check, out, across, duration, iterations):
    """Finds a fluid's viscosity from how a column of it has collapsed, by gradient descent through the simulation."""
    device, real, dtype = ("cpu", "f64", np.float64) if check else (device, "f32", np.float32)
    m, spacing = (
        kcc.compile(SOURCE, grad=True, device=device, defines={"real": real}, kernels=["mismatch"]),
        WIDTH / across,
    )
    start = (np.indices((across, 2 * across)).reshape(2, -1).T * spacing).astype(dtype)

    def poured(viscosity):
        m.simulate(duration, spacing, np.array(viscosity, dtype), pos := start.copy(), vel := 0 * start)
        return pos, vel

    def loss_of(viscosity):
        m.mismatch(duration, spacing, viscosity, start, seen[0], loss := kcc.zeros((), dtype, m.device))
        return loss

    seen = poured(VISCOSITY)
    if check:
        check_gradient(loss_of, FIRST_GUESS, 1e-8)
        return
    found = recover(loss_of, FIRST_GUESS, iterations, m.device)
    states = {f"first guess, {FIRST_GUESS}": poured(FIRST_GUESS), f"found, {found:.4f}": poured(found)}
    draw(states | {f"seen, {VISCOSITY}": seen}, out)
    print(f"The viscosity is {found:.5f}, where {VISCOSITY} is right. Wrote {out}")


if __name__ == "__main__":
    main()
