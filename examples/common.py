"""What the commands of the splats, the fluid and the cloth share."""

from functools import wraps
from pathlib import Path

import click
import numpy as np
from tqdm import trange

import kcc


def example(name):
    """Makes a command of a function that takes `device`, `check` and `out`, and any options of its own."""

    def decorate(main):
        @click.command(help=main.__doc__, context_settings={"show_default": True})
        @click.option("--device", default="auto")
        @click.option("--check", is_flag=True, help="Only compare the gradient with differences, in f64 on the CPU.")
        @click.option("--out", default=f"build/{name}.png", type=click.Path(dir_okay=False, path_type=Path))
        @wraps(main)
        def command(out, **options):
            try:
                out.parent.mkdir(parents=True, exist_ok=True)
                main(out=out, **options)
            except (kcc.Error, OSError) as error:
                raise click.ClickException(str(error)) from None

        return command

    return decorate


def slope_of(loss_of, at):
    """The loss and its gradient. `loss_of` takes an `Array` and gives one."""
    at.requires_grad = True
    at.grad.fill(0)
    with kcc.Tape() as tape:
        loss = loss_of(at)
    tape.backward(loss)
    return loss.item(), at.grad.numpy()


def check_gradient(loss_of, at, step):
    direction = np.random.default_rng(0).normal(size=np.shape(at))
    ahead, behind, middle = (kcc.array(at + each * direction, np.float64, "cpu") for each in (step, -step, 0))
    found = np.vdot(slope_of(loss_of, middle)[1], direction)
    expected = (loss_of(ahead).item() - loss_of(behind).item()) / (2 * step)
    print(f"The slope is {found:.7g} by the adjoint, and {expected:.7g} by differences.")
    if not np.isclose(found, expected, 1e-4, 0):
        raise click.ClickException("they differ")


def recover(loss_of, guess, iterations, device):
    """Finds where a loss of one positive number falls to zero, by Newton's method on the loss's square root."""
    losses = {}
    for _ in (bar := trange(iterations, unit="run")):
        losses[guess], slope = slope_of(loss_of, kcc.array(guess, np.float32, device))
        bar.set_postfix(guess=f"{guess:.4g}", loss=f"{losses[guess]:.2e}", refresh=False)
        guess *= float(np.exp(np.clip(-2 * losses[guess] / (guess * slope) if slope else 0, -1, 1)))
    return min(losses, key=losses.get)
