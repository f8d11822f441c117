"""A quick batch of random programs, the failures that longer runs have found, and proof that the checks can fail."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from fuzz.cases import Case
from fuzz.checks import Plan, check
from fuzz.programs import generate
from fuzz.run import plan_for, reduced
from fuzz.scheduled import SHAPES
from fuzz.subject import Failure, Subject
from kcc import pipeline
from kcc.ir.ops import OPS

FOUND = sorted((Path(__file__).parent / "found").glob("*.k"))
CHEAP = Plan(optimise=False, plain=False, second=False, printing=False)


def assert_passes(cases_and_plans):
    tally, failures = check(cases_and_plans)
    assert not failures, "\n".join(f"seed {seed}: {each.check}\n{each.detail}" for seed, each in failures.items())
    return tally


@pytest.mark.parametrize("first", range(0, 60, 20))
@pytest.mark.sampled(2)
def test_random_programs(first):
    tally = assert_passes([(generate(seed).case(), plan_for(seed, (), 0.3, 0.05)) for seed in range(first, first + 20)])
    assert min(tally["identity: agrees"], tally["tangent against differences: agrees"]) >= 18


def test_random_programs_on_a_device(device):
    plan = replace(CHEAP, optimise=True, devices=(device.name,))
    cases = [case for seed in range(100, 200) if "f64" not in (case := generate(seed).case()).source]
    tally = assert_passes([(case, plan) for case in cases[:2]])
    assert tally[f"{device.name}: agrees"] >= 4


@pytest.mark.sampled(2)
def test_scheduled_shapes_on_a_device(device):
    """Each device takes other seeds. The Metal double is slow to build for, so it takes a few."""
    first = len(SHAPES) * ["cpu", "vulkan", "cuda", "metal"].index(device.target)
    seeds = range(first, first + len(SHAPES), 4 if device.target == "metal" else 1)
    plan = replace(CHEAP, devices=(device.name,))
    tally = assert_passes([(generate(seed, scheduled=True).case(), plan) for seed in seeds])
    assert tally[f"{device.name}: agrees with -O0"] >= 2 * len(seeds)


@pytest.mark.parametrize("real", ["f32", "f64", "f16"])
def test_a_sweep_finds_one_lost_term(monkeypatch, real):
    source = f"kernel k(x: {real}[n], total: mut {real}[]) for i in 0..n {{ total[] += x[i] + 0.25; }}"
    translate = pipeline.translate

    def losing(text, options):
        return translate(
            replace(text, text=source.replace("0..n", "0..min(n, 256)")) if options.optimise else text, options
        )

    monkeypatch.setattr(pipeline, "translate", losing)
    case = Case(0, {"n": 1}, source, [{"n": n, "work": n} for n in (256, 257)])
    tally, failures = check([(case, replace(CHEAP, devices=("cpu",)))])
    assert tally == {"cpu: agrees with -O0": 1}
    assert "'n': 257" in failures[0].detail


@pytest.mark.parametrize("path", FOUND, ids=lambda path: path.stem)
def test_a_failure_found_before(path):
    assert_passes([(Case.read(path), Plan())])


def test_the_failures_found_before_on_a_device(device):
    assert_passes([(Case.read(path), replace(CHEAP, optimise=True, devices=(device.name,))) for path in FOUND])


def test_a_planted_fault_is_found_and_reduced(monkeypatch):
    monkeypatch.setitem(OPS, "abs", replace(OPS["abs"], partials=(lambda b, t, *_: t,)))
    seeds = (seed for seed in range(200) if "abs(" in generate(seed).case().source)
    seed, failure = next(found for seed in seeds for found in check([(generate(seed).case(), CHEAP)])[1].items())
    assert failure.check == "tangent against differences"
    case, _ = reduced(seed, CHEAP, failure.check)
    assert "abs(" in case.source
    assert len(case.source) < min(400, len(generate(seed).case().source))


def test_rounding_excuses_only_the_cells_that_it_can_move():
    source = """kernel k(x: f32[n], y: mut f32[2]) {
        y[0] = x[0] * x[1];
        y[1] = x[0] * 3 < x[0] + x[0] + x[0] ? 1 : 2;
    }"""
    subject, key = Subject(Case(0, {"n": 2, "m": 1, "many": 1}, source), Counter()), ("values", "y", ())
    product, choice = subject.expected("forward")[key]
    subject.compare("device", "forward", {key: np.array([product, 3 - choice])})
    assert subject.tally == {"device: excused by rounding": 1}
    with pytest.raises(Failure, match="cell 0"):
        subject.compare("device", "forward", {key: np.array([product + 0.001, choice])})
