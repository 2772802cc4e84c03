"""`narrow`, `importance` and `cut_sets`, as users get them."""

import json

import pytest

from reasoner import InputError, Reasoner
from tests.reasoner.shell.test_shell import Shell
from tests.support import command, interval, result

TREE = """rate(a, 0.1, 0.2). rate(b, 0.3, 0.3). rate(c, 0.01, 0.02).
top :- fails(a), fails(b) ; fails(c).
"""
AS_ATOMS = TREE + "[L, H] :: fails(X) :- rate(X, L, H). independent { fails(X) : rate(X, _, _) }."
AS_CHOICES = TREE + "[L, H] :: fails(X) <- rate(X, L, H)."


@pytest.mark.parametrize("text", [AS_ATOMS, AS_CHOICES])
def test_a_small_tree(text):
    reasoner = Reasoner.from_text(text)
    first, second = reasoner.narrow("top").ranked
    assert (first.statement.line, "[0.1, 0.2] :: fails(a)" in first.statement.text) == (3, True)
    assert (first.lower_by_lower, first.lower_by_upper, second.upper_by_upper) == pytest.approx((0.297, 0, 0.94))
    assert (first.answer.lower, first.answer.upper) == pytest.approx((0.05455, 0.0641))
    events = {each.atom: each for each in reasoner.importance("top").ranked}
    assert list(events)[-1] == "fails(c)" and events["fails(c)"].if_true.lower == pytest.approx(1)
    assert (events["fails(c)"].if_false.lower, events["fails(c)"].if_false.upper) == pytest.approx((0.03, 0.06))
    found = reasoner.cut_sets("top", limit=1)
    assert (found.count, [(each.atoms, result(each.answer)) for each in found.sets]) == (
        2,
        [(("fails(a)", "fails(b)"), interval("0.03", "0.06"))],
    )


def test_an_end_that_the_other_heads_keep_out_of_reach_has_no_slope():
    (weight, *_) = Reasoner.from_text("[0.1, 0.9] :: a ; 0.5 :: b <- true.").narrow("a").ranked
    assert (weight.head, weight.lower_by_lower, weight.upper_by_upper) == ("a", pytest.approx(1), 0)


def test_a_choice_that_is_not_its_head_is_named_with_its_body():
    found = Reasoner.from_text("0.5 :: a <- true. 0.1 :: b <- a. 0.2 :: b <- true.").cut_sets("b")
    assert [each.atoms for each in found.sets] == [("b <- true",), ("a", "b <- a")]


@pytest.mark.parametrize(
    "more, query, words",
    [("observe 0.5 :: fails(a).", "top", "uncertain observation"), ("", "rate(b, 0.3, 0.3)", "true or false"),
     ("assert fails(c), not top.", "top", "impossible")],
)  # fmt: skip
def test_no_ranking_says_why(more, query, words):
    reasoner = Reasoner.from_text(AS_CHOICES + more)
    assert all(words in str(rank(query)) for rank in (reasoner.narrow, reasoner.importance, reasoner.cut_sets))
    with pytest.raises(InputError):
        reasoner.cut_sets(query, -1)


def test_why_on_a_large_model_leads_with_what_matters():
    parts = " ".join(f"0.0{n:02} :: f{n} <- true. top :- f{n}." for n in range(1, 15))
    explanation = Reasoner.from_text(parts).why("top")
    assert [each.atom for each in explanation.leading] == ["f14", "f13", "f12", "f11", "f10"]
    assert str(explanation).split("\n")[1:2] == ["  the answer owes most to"]


def test_in_the_shell_and_on_the_command_line(tmp_path):
    shell = Shell(AS_ATOMS)
    for entry, words in [
        (":narrow top", "at its midpoint"),
        (":importance top", "Birnbaum"),
        (":cut_sets top", "2 minimal"),
    ]:
        assert words in shell(entry) and max(map(len, shell(entry).split("\n"))) <= 80
    (path := tmp_path / "tree.kb").write_text(AS_ATOMS + "?- top.")
    found = json.loads(command("run", path, "--narrow", "--importance", "--cut-sets", "--json").stdout)
    assert [len(found["narrow"]["ranked"]), len(found["importance"]["ranked"]), found["cut_sets"]["count"]] == [2, 3, 2]
    assert "2 minimal cut sets" in command("run", path, "--cut-sets").stdout


def test_importance_stays_sharp_for_an_event_outside_a_block():
    text = "0.1 :: a. 0.1 :: b. 0.2 :: c. 0.2 :: d. independent { a, b }, c, d. top :- (a ; b), (c ; d)."
    events = {each.atom: each for each in Reasoner.from_text(text).importance("top").ranked}
    assert events["c"].criticality == pytest.approx((4 / 9, 4 / 9))
    assert events["a"].criticality == pytest.approx((4 / 9, 1))


def test_importance_shows_no_rounding_noise():
    text = "0.00002 :: a <- true. 0.3 :: b <- true. 0.7 :: c <- true. top :- a, (b ; c). assert b."
    said = str(Reasoner.from_text(text).importance("top"))
    assert "achievement 50000;" in said and said.endswith("making no difference: c")
    assert "Birnbaum 2e-5;" in str(Reasoner.from_text(text + "retract b. assert not b.").importance("top"))


def test_the_two_states_of_a_variable_are_listed_once():
    text = "one_of { [0.1, 0.2] :: a(1), [0.8, 0.9] :: a(2) } <- true."
    assert len(Reasoner.from_text(text).narrow("a(1)").ranked) == 1
    text = "0.5 :: h <- true. 0.9 :: s(1) <- h. 0.1 :: s(1) <- not h. 0.1 :: s(2) <- h. 0.9 :: s(2) <- not h."
    text += "one_of { 0.7 :: t(1), 0.3 :: t(2) } <- h. one_of { 0.2 :: t(1), 0.8 :: t(2) } <- not h."
    assert [each.atom[0] for each in Reasoner.from_text(text).suggest("h").ranked] == ["s", "s", "t"]


@pytest.mark.parametrize("more, slope", [("1 :: c.", 1), ("0.5 :: c. independent { a, b }, c.", 0.5)])
def test_weights_that_tie_for_a_bound_each_have_their_slope(more, slope):
    ranked = Reasoner.from_text("[0.1, 0.2] :: a. [0.1, 0.2] :: b." + more).narrow("a, b, c").ranked
    assert [each.upper_by_upper for each in ranked] == pytest.approx([slope, slope])
