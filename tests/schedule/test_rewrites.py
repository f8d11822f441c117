"""Every schedule must give what the plain kernel does, at any subgroup size."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

from kcc.ir.program import Dispatch, Program
from kcc.target import CUDA, LEAST_SUBGROUP, MOST_SUBGROUP
from language.programs import built
from schedule.interpreted import applied, every_way, run, schedules, translated
from schedule.kernels import KERNELS, arguments


def assert_close(found, expected, context):
    for name, array in expected.items():
        assert np.abs(found[name] - array).max() <= 2e-5 * (1 + np.abs(array).max()), f"{name} differs in\n{context}"


@pytest.mark.parametrize("program", ["forward", "adjoint"])
@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.sampled(3)
def test_every_schedule_in_the_interpreter(name, program):
    source, sizes = KERNELS[name]
    plain, kernel = translated(source, optimise=False), translated(source)
    values, gradients = arguments(kernel.signature, sizes)
    expected = run(plain.programs[program], plain.signature, values, gradients)
    ways = every_way(kernel.programs[program], kernel.signature, values)
    for (scheduled, text), size in zip(ways, cycle([MOST_SUBGROUP, LEAST_SUBGROUP, 16]), strict=False):
        assert_close(
            run(scheduled, kernel.signature, values, gradients, races=True, subgroup_size=size), expected, text
        )


def test_a_target_with_wide_subgroups_reduces_more_totals_together():
    adds = "@unroll for j in 0..45 { y[k, j] += x[i] * f32(j); }"
    kernel = translated(
        f"kernel k(x: f32[n], y: mut f32[3, 45]) for i in 0..n {{ for k in 0..min(n, 3) {{ {adds} }} }}"
    )
    values, _ = arguments(kernel.signature, {"n": 35})
    forward = Program((Dispatch(kernel.kernel),))
    for scheduled, text in every_way(forward, kernel.signature, values, CUDA):
        assert_close(run(scheduled, kernel.signature, values), run(forward, kernel.signature, values), text)


def test_a_gradient_that_is_not_wanted_is_not_touched():
    for name in ("weights in a loop", "a triangle below", "ordered sums along rows"):
        source, sizes = KERNELS[name]
        kernel = translated(source)
        values, gradients = arguments(kernel.signature, {**sizes, "n": 9})
        for scheduled, text in every_way(kernel.programs["adjoint"], kernel.signature, values):
            assert run(scheduled, kernel.signature, values, {"y": gradients["y"]}).keys() == {*values, "dy"}, text


def test_few_groups_share_all_the_tiles():
    source, _ = KERNELS["rows and columns"]
    kernel = translated(source)
    values, _ = arguments(kernel.signature, {"n": 70, "m": 35})
    forward = kernel.programs["forward"]
    for schedule in schedules(*forward.kernels):
        few = forward.map_kernels(lambda _, schedule=schedule: applied(replace(schedule, most_groups=2)))
        assert_close(run(few, kernel.signature, values), run(forward, kernel.signature, values), schedule)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.sampled(3)
def test_on_a_device(device, name):
    source, sizes = KERNELS[name]
    if device.target == "metal" and "f64" in source:
        pytest.skip("Metal has no f64")
    plain, kernel = translated(source, optimise=False), built(source, device, grad=True).k
    values, gradients = arguments(plain.signature, sizes)
    expected = [run(plain.programs[program], plain.signature, values, gradients) for program in ("adjoint", "forward")]
    kernel.grad(**values, grads=gradients)
    assert_close(values | {f"d{key}": array for key, array in gradients.items()}, expected[0], name)
    kernel(**values)
    assert_close(values, {key: expected[1][key] for key in values}, name)
