"""A four-legged jelly: its shape, and the descent that teaches it to walk."""

from functools import partial
from pathlib import Path

import numpy as np

import kcc

KERNELS = Path(__file__).with_name("mpm.k")
MUSCLES = 16

# In the cells and steps of detail 1.
GRID, START = (17, 17, 64), (4, 2.5, 6)
SIZE, LEG_WIDTH, LEG_HEIGHT = (9, 8, 12), 3, 4
JOURNEY = 32
STEPS, PERIOD, GRAVITY = 768, 128, 0.0006


class Scene:
    """The body at rest, and its task. `detail` divides cells and steps alike, which leaves the physics as it is."""

    def __init__(self, detail=1, steps=None):
        self.detail, self.steps = detail, steps or STEPS * detail
        self.grid = tuple(detail * cells for cells in GRID)
        self.period, self.gravity = float(PERIOD * detail), GRAVITY / detail

        # Eight particles to a cell. Each quarter of a leg is a muscle, so that the leg can bend as well as stretch.
        x, y, z = points = (np.indices([2 * detail * cells for cells in SIZE]) + 0.5) / (2 * detail)
        right, front = x > SIZE[0] / 2, z > SIZE[2] / 2
        from_side, from_end = np.minimum(x, SIZE[0] - x), np.minimum(z, SIZE[2] - z)
        in_leg = (y < LEG_HEIGHT) & (from_side < LEG_WIDTH) & (from_end < LEG_WIDTH)
        muscle = 8 * front + 4 * right + 2 * (from_side < LEG_WIDTH / 2) + (from_end < LEG_WIDTH / 2)

        self.filled = in_leg | (y > LEG_HEIGHT)
        self.muscle = np.where(in_leg, muscle, -1)[self.filled].astype(np.int32)
        # The floor is as many cells thick at any detail.
        self.rest = points[:, self.filled].T * detail + np.multiply(START, (detail, 1, detail))
        self.goal = self.rest + np.array([0, 0, JOURNEY * detail])


class Walker:
    """The arguments of the program `walk`."""

    def __init__(self, module, scene, dtype=np.float32):
        self.module, self.scene = module, scene
        self._array = partial(kcc.array, dtype=dtype, device=module.device)
        self.gait, self.loss = self._array(np.zeros((MUSCLES, 3)), requires_grad=True), self._array(0)
        world = scene.grid, scene.steps, scene.period, scene.gravity
        muscle = kcc.array(scene.muscle, device=module.device)
        self._arguments = world, self._array(scene.rest), muscle, self._array(scene.goal), self.gait, self.loss
        self._no_film = self._film(0)

    def _film(self, frames):
        return self._array(np.zeros((frames, *self.scene.rest.shape))), self._array(np.zeros((frames, MUSCLES)))

    def walk(self, frames=0):
        """Leave in `loss` the distance from the goal, in cells. Returns the positions and efforts of each frame."""
        film = self._film(frames) if frames else self._no_film
        self.module.walk(*self._arguments, *film)
        return film

    def differentiate(self):
        """Walk, and leave in `gait.grad` the gradient of `loss`."""
        with kcc.Tape() as tape:
            self.walk()
        tape.zero()
        tape.backward(self.loss)


def learn(walker, iterations, rate=0.1):
    """Descend by Adam's rule. Yields each gait that it tries, and its loss."""
    with kcc.capture(walker.module.device) as graph:
        walker.differentiate()
    gait, mean, square = walker.gait.numpy(), 0, 0
    for count in range(1, iterations + 1):
        walker.gait.assign(gait)
        graph.replay()
        yield gait, walker.loss.item()
        gradient = walker.gait.grad.numpy()
        mean, square = 0.8 * mean + 0.2 * gradient, 0.99 * square + 0.01 * gradient**2
        gait = gait - rate * (mean / (1 - 0.8**count)) / (np.sqrt(square / (1 - 0.99**count)) + 1e-8)
