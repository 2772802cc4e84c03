"""Results as text."""

import decimal
from xml.etree import ElementTree

import pytest

from reasoner import Answers, Reasoner
from reasoner.inquiry import as_answer
from reasoner.outcome import Progress, out_of_time
from reasoner.results.answer import remarks
from reasoner.results.intervals import bar, interval_text
from reasoner.results.lines import plain
from reasoner.shell.terminal import progress_text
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


def test_a_partial_answer_says_what_is_attained():
    answer = as_answer("q", "bounds", out_of_time(*interval("1/7", "6/7"), attained=interval("1/3", "2/3")))
    assert "attained so far: 0.3334 to 0.6666" in plain(remarks(answer))
    fields = answer.as_json()
    assert (
        answer.attained[0] <= fields["attained_lower"] < 0.334 < 0.666 < fields["attained_upper"] <= answer.attained[1]
    )


def test_progress_shows_both_closing_in():
    progress = Progress()
    assert progress_text(2, progress) == "working for 2 s; Ctrl-C cancels"
    progress.enclose(*interval("0.1", "0.9"))
    progress.attain(interval("1/3")[0])
    assert "inside 0.1 to 0.9; attained about 0.3333" in progress_text(2, progress)


def test_html_draws_intervals_on_one_scale_and_escapes_names():
    reasoner = Reasoner.from_text("[0.25, 0.75] :: f(X). 0.5 :: g | f(X).")
    reasoner.add_facts("f", [name := "<script>alert(1)</script> and a long tail"], holds=False)
    query = f"f('{name}')"
    for found in (reasoner.ask(query), reasoner.ask_all("f(X)"), reasoner.compare(query), reasoner.why(query)):
        table = ElementTree.fromstring(found._repr_html_())
        assert name in "".join(table.itertext()) and {each.tag for each in table.iter()} <= {
            "table",
            "tr",
            "td",
            "div",
            "span",
        }
    assert "margin-left:52.5px;width:105.0px" in Reasoner.from_text("[0.25, 0.75] :: a.").ask("a")._repr_html_()


def test_answers_become_a_frame():
    pytest.importorskip("pandas")
    frame = Reasoner.from_text("0.5 :: f(a). 0 :: f(b). f(b).").ask_all("f(X)").to_frame()
    assert list(frame.status) == ["exact", "impossible"] and frame.lower[0] == 0.5 and frame.upper.isna()[1]
    assert list(Answers().to_frame().columns) == list(frame.columns)


def test_rare_events_get_a_logarithmic_scale():
    html = Reasoner.from_text("[1e-5, 1e-3] :: a.").ask("a")._repr_html_()
    assert "1e-6" in html and "margin-left:35.0px;width:70.0px" in html
