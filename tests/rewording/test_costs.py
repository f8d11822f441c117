"""A rewording must cost about what its base does, by the interpreter's counts of the code that a GPU would run."""

import pytest

from rewording.families import FAMILIES
from rewording.generator import reworded
from schedule.interpreted import counted

FACTOR = 2.25
"""Twice the sectors are right for `f64`, and a guard in a tight loop nearly doubles its operations."""


def costs(wording, program):
    counts = counted(
        wording.source, program, wording.arguments(), wording.gradients() if program == "adjoint" else None
    )
    return {
        "operations": counts.operations,
        "sectors": counts.sectors,
        "atomics": sum(counts.atomics.values()),
        "atomics on the busiest cell": max(counts.most_atomics, 2),
    }


@pytest.mark.parametrize("seed", range(len(FAMILIES)))
@pytest.mark.sampled(4)
def test_rewordings_cost_about_as_much_as_their_base(seed):
    base, *others = reworded(seed)
    for program in ("forward", "adjoint"):
        expected = costs(base, program)
        for wording in others:
            for name, count in costs(wording, program).items():
                assert count <= FACTOR * expected[name], f"{name} in the {program} of {wording}:\n{wording.source}"
