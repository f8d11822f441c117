"""Teaches a four-legged jelly to walk, by gradient descent through its simulation."""

from pathlib import Path

import click
from tqdm import tqdm
from walker import KERNELS, STEPS, Scene, Walker, learn
from walker_pictures import animate, plot

import kcc

POSITIVE = click.IntRange(min=1)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--device", default="auto")
@click.option("--iterations", default=30, type=POSITIVE)
@click.option("--detail", default=1, type=POSITIVE, help="Divides the cells and the steps.")
@click.option("--steps", type=POSITIVE, help=f"The default is {STEPS} times the detail.")
@click.option("--out", default="build/soft_body", type=click.Path(file_okay=False, path_type=Path))
def main(device, iterations, detail, steps, out):
    scene = Scene(detail, steps)
    try:
        out.mkdir(parents=True, exist_ok=True)
        walker = Walker(kcc.compile(KERNELS, grad=True, device=device), scene)
        print(f"{len(scene.rest):,} particles and {scene.steps:,} steps on {walker.module.device}")
        gaits, losses = [], []
        attempts = learn(walker, iterations + 1)
        for gait, loss in (bar := tqdm(attempts, total=iterations + 1, unit="walk")):
            gaits.append(gait)
            losses.append(loss)
            bar.set_postfix(loss=f"{loss:.2f}", refresh=False)

        best = losses.index(min(losses))
        plot(losses, out / "loss.png")
        animate(walker, {f"iteration {each}": gaits[each] for each in (0, best // 4, best)}, out / "walk.gif")
    except (kcc.Error, OSError) as error:
        raise click.ClickException(str(error)) from None
    print(f"The distance from the goal fell from {losses[0]:.2f} to {losses[best]:.2f} cells.")
    print(f"Wrote {out / 'walk.gif'} and {out / 'loss.png'}")


if __name__ == "__main__":
    main()
