"""The programs in `cases/`. Each has a kernel `main`, and a header of JSON lines that start with `//!`.

`args` has every argument before the launch; `indices` an index list or null for each axis of an `indexed` parameter;
`after` the `mut` arrays after the launch; `seeds` their gradients going into the adjoint; `grads` all gradients after.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
CASES = sorted((ROOT / "tests" / "cases").glob("*.k"))


@dataclass
class Case:
    args: dict
    after: dict
    indices: dict
    seeds: dict
    grads: dict


def read_case(path):
    header = {key: json.loads(text) for key, text in re.findall(r"^//! (\w+) (.*)$", path.read_text(), re.MULTILINE)}
    return Case(**{key: header.get(key, {}) for key in Case.__annotations__})


def assert_close(found, expected, name=""):
    found, expected = np.asarray(found), np.asarray(expected)
    if found.dtype.kind == "f":
        np.testing.assert_allclose(found, expected.reshape(found.shape), rtol=1e-3, atol=1e-4, err_msg=name)
    else:
        np.testing.assert_array_equal(found, expected.astype(found.dtype).reshape(found.shape), err_msg=name)


def with_one_kernel(path, name):
    """A file's text without its other kernels, which would take time to build."""
    return re.sub(rf"(?m)^(?:@.*\n)?kernel (?!{name}\b).*\n(?:[ }})].*\n|\n)*", "", path.read_text())
