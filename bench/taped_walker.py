"""The soft body's kernels, launched one by one from Python on a tape, for comparison with its program."""

import numpy as np

import kcc


def budget(detail):
    """Bytes in which the tape recomputes each step once, at the usual length."""
    return (40 << 20) * detail**4


class TapedWalker:
    """It has one body and one grid, which every step overwrites."""

    def __init__(self, module, scene, muscles, memory):
        def array(data, **keywords):
            return kcc.array(data, np.float32, module.device, **keywords)

        self._module, self._scene, self._memory = module, scene, memory
        self.gait = array(np.zeros((muscles, 3)), requires_grad=True)
        self._effort, self._loss = array(np.zeros((scene.steps, muscles))), array(0)
        self._body = module.types.Body.zeros(n=len(scene.rest), muscle=kcc.array(scene.muscle, device=module.device))
        self._grid, self._velocity = array(np.zeros((*scene.grid, 4))), array(np.zeros((*scene.grid, 3)))
        self._rest, self._goal, self._identity = array(scene.rest), array(scene.goal), array(np.eye(3))

    def differentiate(self):
        m, scene, body = self._module, self._scene, self._body
        with kcc.Tape(memory=self._memory) as tape:
            body.pos.assign(self._rest)
            body.vel.fill(0)
            body.affine.fill(0)
            body.deformation.assign(self._identity)
            m.plan(self.gait, scene.period, self._effort)
            for step in range(scene.steps):
                self._grid.fill(0)
                m.particles_to_grid(body, self._effort[step], self._grid)
                m.update_grid(self._grid, scene.gravity, self._velocity)
                m.grid_to_particles(self._velocity, body)
            self._loss.fill(0)
            m.distance(body.pos, self._goal, self._loss)
        tape.zero()
        tape.backward(self._loss)
