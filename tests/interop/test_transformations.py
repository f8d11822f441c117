import pytest

from interop.transformations import FRAMEWORKS, check


@pytest.mark.filterwarnings("ignore")
@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", FRAMEWORKS)
@pytest.mark.parametrize("seed", [0, 3, 9])
def test_random_sequences_agree_with_the_frameworks_own_operators(name, seed, shared_device):
    library = pytest.importorskip(name)
    if shared_device.target == "cuda" and not (
        library.cuda.is_available() if name == "torch" else library.default_backend() == "gpu"
    ):
        pytest.skip(f"this build of {name} has no CUDA")
    assert check(FRAMEWORKS[name](shared_device.target), seed, 25)["same"] >= 12
