"""Results as text."""

import pytest

from reasoner.results.intervals import bar, interval_text
from tests.support import interval


@pytest.mark.parametrize(
    "lower, upper, text",
    [
        ("1/3", "2/3", "0.3333 to 0.6667"),
        ("1/2", "1/2", "0.5"),
        ("1/3000000000", "1/3000000000", "3.333e-10 to 3.334e-10"),
        ("0.99999999999997", "1", "1 - 3e-14 to 1"),
        ("0.99999", "0.999995", "0.99999 to 0.999995"),
        ("0", "1e-400", "0 to 1e-400"),
    ],
)
def test_intervals_are_rounded_outward(lower, upper, text):
    assert interval_text(*interval(lower, upper)) == text
    assert len(bar(*interval(lower, upper))) == 22 and "#" in bar(*interval(lower, upper))
