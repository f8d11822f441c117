"""Finds a cloth's stiffness from where it hangs after a second, by gradient descent through an implicit solver."""

from pathlib import Path

import click
import numpy as np

import kcc

WIDTH, STEPS, SPACING, TRUE_STIFFNESS = 12, 50, 0.25, 3000.0


def simulated(m, stiffness):
    rows, columns = np.divmod(np.arange(WIDTH**2), WIDTH)
    pos = kcc.array(SPACING * np.stack([columns, 0 * rows, rows], axis=1), np.float32, m.device)
    m.simulate(STEPS, stiffness, pos, kcc.zeros_like(pos))
    return pos


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--device", default="auto")
@click.option("--iterations", default=8, type=click.IntRange(min=1))
def main(device, iterations):
    m = kcc.compile(Path(__file__).with_name("cloth.k"), grad=True, device=device, defines={"WIDTH": WIDTH})
    target = simulated(m, kcc.array(TRUE_STIFFNESS, device=m.device)).numpy()
    guess = TRUE_STIFFNESS / 3
    for _ in range(iterations):
        stiffness = kcc.array(guess, device=m.device, requires_grad=True)
        with kcc.Tape() as tape:
            pos = simulated(m, stiffness)
        miss = pos.numpy() - target
        print(f"stiffness {guess:7.1f}, squared miss {(loss := np.vdot(miss, miss)):.2e}")
        if loss < 1e-5:
            break
        tape.backward(grads={pos: 2 * miss})
        guess -= 2 * float(loss) / stiffness.grad.item()  # Newton's step for a loss whose least value is zero


if __name__ == "__main__":
    main()
