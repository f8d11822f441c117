"""Which kind of program each seed gives."""

from fuzz.generator import Generator
from fuzz.regular import Regular
from fuzz.scheduled import Scheduled
from fuzz.striding import Striding


def generate(seed, large=False, scheduled=False):
    """A seed's program. `large` changes only the sizes of its arguments."""
    kind = Scheduled if scheduled else {3: Regular, 10: Regular, 5: Striding}.get(seed % 14, Generator)
    return kind(seed, large)
