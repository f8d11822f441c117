import sys
from pathlib import Path

import click
import numpy as np
from PIL import Image
from tqdm import trange

import kcc

sys.path.append(str(Path(__file__).parents[1]))
from common import check_gradient, example

SOURCE, STEPS_A_CALL = Path(__file__).with_name("splats.k"), 10


def julia_set(size):
    z = np.add.outer(1j * np.linspace(-1.1, 1.1, size), np.linspace(-1.1, 1.1, size))
    depth = np.zeros(z.shape)
    for _ in range(24):
        z = np.where(np.abs(z) < 1e3, z * z - 0.8 + 0.156j, z)
        depth += np.exp(-np.abs(z))
    return 0.5 + 0.45 * np.cos(0.4 * depth[..., None] + [3.3, 3.9, 4.6])


def scattered(photo, count):
    """Round Gaussians all over the picture, each with the colour behind it."""
    random, (height, width, _) = np.random.default_rng(0), photo.shape
    pixels, depth = random.uniform(0, [width, height], (count, 2)), random.uniform(1, 1.1, (count, 1))
    colours = photo[tuple(pixels.astype(int).T[::-1])].clip(0.02, 0.98)
    sizes = np.log(0.7 * np.sqrt(height / width / count)) + random.normal(0, 0.1, (count, 3))
    places = (pixels - [width / 2, height / 2]) / width * depth
    return np.hstack([places, depth, sizes, 0 * sizes, np.log(colours / (1 - colours)), 0 * depth + 1])


@example("splats")
@click.option("--image", type=click.Path(exists=True, dir_okay=False), help="The default is a Julia set.")
@click.option("--size", default=256, type=click.IntRange(min=1), help="The most pixels on a side.")
@click.option("--count", default=4000, type=click.IntRange(min=1), help="How many Gaussians.")
@click.option("--steps", default=300, type=click.IntRange(min=STEPS_A_CALL))
def main(device, check, out, image, size, count, steps):
    """Fits a picture with Gaussians in three dimensions."""
    if image:
        (picture := Image.open(image).convert("RGB")).thumbnail((size, size))
    photo = np.asarray(picture) / 255 if image else julia_set(size)
    start = scattered(photo, count)
    if check:
        m = kcc.compile(SOURCE, grad=True, device="cpu", defines={"real": "f64", "OPAQUE": 0}, kernels=["mismatch"])

        def loss_of(gaussians):
            m.mismatch(gaussians, photo, loss := kcc.zeros((), np.float64, "cpu"))
            return loss

        check_gradient(loss_of, start, 1e-9)
        return

    m = kcc.compile(SOURCE, device=device)
    gaussians, target, loss = (kcc.array(each, np.float32, m.device) for each in (start, photo, 0))
    adam = m.types.Adam_vec_f32_13.zeros(n=count, rate=0.03, epsilon=1e-15)
    scales, images, ratios = [0.03, 0.03, 0, *[1] * 10], np.zeros((2, *photo.shape), np.float32), []
    m.render(gaussians, images[0])
    for _ in (bar := trange(steps // STEPS_A_CALL, unit_scale=STEPS_A_CALL, unit="step")):
        m.fit(STEPS_A_CALL, target, scales, gaussians, adam, loss)
        ratios.append(-10 * np.log10(loss.item()))
        bar.set_postfix(psnr=f"{ratios[-1]:.1f}", refresh=False)
    m.render(gaussians, images[1])
    Image.fromarray(np.uint8(255 * np.hstack([*images, photo]).clip(0, 1))).save(out)
    print(f"The PSNR rose from {ratios[0]:.1f} to {ratios[-1]:.1f} dB. Wrote {out}")


if __name__ == "__main__":
    main()
