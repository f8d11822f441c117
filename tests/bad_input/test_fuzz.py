"""The first seeds of each campaign in `campaign.py`."""

from collections import Counter

import pytest

from bad_input import packages, sources


@pytest.mark.parametrize("inputs", [sources, packages], ids=["sources", "packages"])
def test_bad_input_is_refused_or_harmless(inputs):
    tally = Counter()
    for seed in range(300):
        try:
            tally[inputs.attempt(seed)] += 1
        except Exception as failure:
            failure.add_note(f"seed {seed}")
            raise
    assert tally["refused"] > 100 and tally["accepted"] > 20
