"""Results as text."""

import decimal

import pytest

from reasoner import Reasoner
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


def test_results_with_thousands_of_digits_have_a_repr():
    reasoner = Reasoner.from_text(f"0.{'3' * 4400} :: a. 0.5 :: b | a.")
    for found in (reasoner.why("b"), reasoner.why("b", "ds"), reasoner.suggest("b"), reasoner.check()):
        assert len(repr(found)) < 20_000 and str(found)


def test_the_hosts_decimal_context_changes_no_text(monkeypatch):
    monkeypatch.setitem(decimal.DefaultContext.traps, decimal.Inexact, True)
    with decimal.localcontext(decimal.Context(prec=1, rounding=decimal.ROUND_UP, Emin=-1, Emax=1)):
        assert interval_text(*interval("1/3000000", "2/3")) == "3.333e-7 to 0.6667"


def test_a_conflict_just_below_1_is_not_1():
    answer = Reasoner.from_text(f"0.{'9' * 30} :: a. 0.{'0' * 30}1 :: a.").ask("a", "ds")
    assert answer.as_json()["conflict"] < 1
