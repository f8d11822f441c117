"""A short batch of `random_programs.py`, and one whose loops on a cell are left to the device."""

import pytest

from programs.branching import branching_cpu
from programs.generator import generate
from programs.random_programs import check

ON_CELLS = [seed for seed in range(1000, 1100) if "while clock" in "".join(generate(seed).k)]


def passes(seeds, device, second):
    tally, failures = check(seeds, device, second)
    assert not failures, "\n".join(f"seed {seed}: {text}" for seed, text in failures.items())
    assert tally["tape"] == len(seeds)


def test_on_the_cpu():
    passes(range(1, 9), "cpu", second=True)


@pytest.mark.sampled(3)
@pytest.mark.parametrize("first", [13, 15, 17])
def test_on_each_device(device, first):
    passes(range(first, first + 1), device.name, second=False)


def test_with_loops_on_the_device():
    with branching_cpu() as steer:
        passes(ON_CELLS[:5], "cpu", second=False)
    assert steer.called
