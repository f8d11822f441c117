"""Runs each test that takes `device` on every device that is present, or on those in `KCC_TEST_DEVICES`.

`fast_device` leaves out software Vulkan and the Metal double. Tests marked `huge` run only with `KCC_HUGE=1`.
Of a test marked `sampled(n)`, each device runs one case in `n`, and all of them with `KCC_ALL=1`.
The verifier runs after every pass.
"""

import gc
import os
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import metal_double
from kcc import pipeline
from kcc.back import metal
from kcc.back.metal import cross
from kcc.driver.tools import has_llvm
from kcc.ir.tracing import verifier, watching
from kcc_runtime import Error, get_device
from kcc_runtime.device import TARGETS

_LAYER = "vulkan/explicit_layer.d/VkLayer_khronos_validation.json"

os.environ.setdefault("KCC_VALIDATE", "1")
# Tests patch the compiler, which neither the cache nor a helper process would notice.
os.environ.update(KCC_NO_CACHE="1", KCC_JOBS="1")
os.environ.pop("KCC_CACHE", None)
if os.environ.get("CI") or any(Path(folder, _LAYER).exists() for folder in ("/usr/share", "/usr/local/share")):
    os.environ.setdefault("KCC_VULKAN_VALIDATE", "1")
if metal.available():
    metal_double.install()

_TESTS = Path(__file__).parent
_WITHOUT_LLVM = [_TESTS / folder for folder in ("back/metal", "back/vulkan", "language")]
"""What runs on an Intel Mac, which has no llvmlite, PyTorch or JAX. The rest takes the CPU as its reference."""


def pytest_ignore_collect(collection_path):
    related = (collection_path.is_relative_to(each) or each.is_relative_to(collection_path) for each in _WITHOUT_LLVM)
    return None if has_llvm() or any(related) else True


@cache
def _survey():
    """The devices to test, and why each of the others is left out."""
    asked = os.environ.get("KCC_TEST_DEVICES", "cpu,cuda,vulkan,metal").split(",")
    named = {name.partition(":")[0] for name in asked}
    found, untested = [], {target: "it is not in KCC_TEST_DEVICES" for target in TARGETS if target not in named}
    for name in asked:
        try:
            pipeline.backend(name.partition(":")[0])
            if name.startswith("metal"):
                cross.require()
            found.append(get_device(name))
        except Error as error:
            # Only a GPU may be absent in CI, and a device that was asked for by name never.
            if "KCC_TEST_DEVICES" in os.environ or (os.environ.get("CI") and name != "cuda"):
                raise
            untested[name] = str(error)
    return found, untested


def pytest_terminal_summary(terminalreporter):
    try:
        found, untested = _survey()
    except Error:
        return  # the tests have failed with it
    terminalreporter.section("devices")
    for each in found:
        stands_in = ", in place of a GPU" * (each.adapter.kind == "software")
        terminalreporter.line(f"{each.name}: tested on {each.adapter.name}{stands_in}")
    for name, reason in untested.items():
        terminalreporter.line(f"{name}: not tested: {reason}", yellow=True)


def pytest_generate_tests(metafunc):
    for fixture in {"device", "fast_device"}.intersection(metafunc.fixturenames):
        names = [each.name for each in _survey()[0] if fixture == "device" or each.adapter.kind != "software"]
        metafunc.parametrize(fixture, names, indirect=True, scope="session")


def _is_left_out(item):
    is_for_the_cpu = item.path.parent == _TESTS / "language" and "device" not in item.fixturenames
    is_huge = item.get_closest_marker("huge") and not os.environ.get("KCC_HUGE")
    return is_huge or (is_for_the_cpu and not has_llvm())


def _unsampled(items):
    """The devices of a machine with no GPU start at different cases."""
    counts = Counter()
    for item in items if not os.environ.get("KCC_ALL") else ():
        if mark := item.get_closest_marker("sampled"):
            target = item.callspec.params.get("device", "cpu").partition(":")[0]
            key = item.path, item.originalname, mark.args, target
            counts[key] += 1
            if (counts[key] - 1 + {"metal": 1, "vulkan": 2}.get(target, 0)) % mark.args[0]:
                yield item


def pytest_collection_modifyitems(config, items):
    left_out = {*filter(_is_left_out, items), *_unsampled(items)}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
    # The compiler makes many objects, and each full collection would walk all of PyTorch's and JAX's too.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def verified_passes():
    with watching(verifier):
        yield


@pytest.fixture(scope="session")
def device(request):
    return get_device(request.param)


@pytest.fixture(scope="session")
def fast_device(request):
    return get_device(request.param)
