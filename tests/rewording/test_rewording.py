"""A rewording must do what its base does, or comparing their costs would mean nothing."""

import numpy as np
import pytest

import kcc
from rewording.edits import EDITS
from rewording.families import FAMILIES
from rewording.generator import reworded

SEEDS = range(len(FAMILIES))


def results(wording):
    kernel = kcc.compile(wording.source, grad=True, device="cpu", optimise=False).k
    arguments, gradients = wording.arguments(), wording.gradients()
    kernel.grad(**arguments, grads=gradients)
    kernel(**arguments)
    return gradients | {"out": arguments["out"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_rewordings_give_the_values_and_gradients_of_their_base(seed):
    base, *others = reworded(seed)
    expected = results(base)
    assert all(array.any() for array in expected.values())
    for wording in others:
        found = results(wording)
        for name, array in expected.items():
            error = np.abs(found[name].ravel() - array.ravel()).max()
            assert error <= 1e-4 * np.abs(array).max(), f"{name} differs in {wording}:\n{wording.source}"


def test_every_edit_is_made_alone_and_with_others():
    edits = [wording.edits for seed in SEEDS for wording in reworded(seed)]
    names = {edit.__name__ for edit in EDITS}
    assert {each[0] for each in edits if len(each) == 1} == names
    assert {name for each in edits if len(each) > 1 for name in each} == names
