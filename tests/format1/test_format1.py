"""Every later runtime must load and run `kernels.kmod`, which `kcc grad kernels.k --second` of version 0.1.0 wrote.

Never build it again. If a test here fails, the runtime has broken a promise. A new format gets a folder of its own.
"""

import hashlib
import json
import pickle

import pytest

import kcc
from format1.expected import CHECKS, PACKAGE
from kcc_runtime.package import Package


@pytest.fixture(scope="module")
def m(device):
    return kcc.load_module(PACKAGE, device)


def test_the_package_is_the_original():
    digest = hashlib.sha256(PACKAGE.read_bytes()).hexdigest()
    assert digest == "9524e5fb1364e474553c934d70daa5cbbc2b4169066313cbfdfd591783893a3f"


def test_it_uses_each_part_of_the_format():
    text = json.dumps(Package(PACKAGE).json())
    words = "copy clear digits part base indexed wanted index scratch grad_tangent when dense_align assert i64 f16"
    assert [word for word in words.split() if f'"{word}"' not in text] == []
    assert '"passing": "address"' in text


@pytest.mark.parametrize("check", CHECKS)
def test_it_gives_the_expected_values(m, check):
    check(m)


def test_what_the_first_release_pickled_still_loads():
    module, kernel, x, picked = pickle.loads(PACKAGE.with_name("objects.pickle").read_bytes())
    assert module.twice.name == kernel.name == "twice"
    assert x.requires_grad and x.numpy().tolist() == [1, 2, 3] and picked.numpy().tolist() == [1, 3]
