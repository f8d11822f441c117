from math import prod

import pytest

from kcc.front.check.builtins import ATOMICS, NAMES
from kcc.front.files import STANDARD_LIBRARY, read_files
from ranges.cases import CASES
from ranges.sweep import TYPES, sweep


def _runs():
    """Large matrices take seconds each."""
    for number, case in enumerate(CASES):
        is_slow = prod(case.shapes[0]) >= 9 or any(x in case.code for x in ("symmetric_log", "matrix_exp", "root"))
        for type in TYPES:
            share = {"f32": (2, 8), "f64": (7, 30)}[type][is_slow]
            marks = [pytest.mark.sampled(share)]
            yield pytest.param(number, type, id=f"{number} {case.code[-30:]} {type}", marks=marks)


@pytest.mark.parametrize(("number", "type"), list(_runs()))
def test_values_and_two_derivatives(number, type, fast_device):
    if type == "f64" and fast_device.target == "metal":
        pytest.skip("Metal has no f64")
    checked, misses = sweep(number, type, fast_device)
    assert checked >= 8 and misses == []


@pytest.mark.parametrize("code", ["tanh(a)", "atan2(a, b)", "a ** -2", "lerp(a, b, 1)", "normalize(a)", "inverse(a)"])
def test_what_has_a_careful_path_on_every_device(code, device):
    checked, misses = sweep([case.code for case in CASES].index(code), "f32", device)
    assert checked >= 8 and misses == []


def test_every_function_of_floats_is_swept():
    others = {"all", "any", "assert", "barrier", "bitcast", "clz", "detach", "popcount", "print", "select"}
    others |= {"isfinite", "isinf", "isnan", "group_max", "group_min", "group_scan", "group_sum", *ATOMICS}
    others |= {"grad", "identity", "jacobian", "unsqueeze"}
    files = (read_files(STANDARD_LIBRARY / name, (), is_library=True).files[0] for name in ("linalg.k", "quat.k"))
    standard = {name for file in files for name in file.unparsed if name[0] != "_"}
    assert [name for name in (NAMES - others) | standard if not any(f"{name}(" in x.code for x in CASES)] == []
