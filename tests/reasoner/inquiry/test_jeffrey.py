"""Uncertain observations."""

import random
import re
from fractions import Fraction
from itertools import product

import pytest
from scipy.optimize import linprog

from reasoner import InputError, Reasoner
from tests import oracle
from tests.reasoner.shell.test_shell import Shell
from tests.support import BIRDS, command, interval, random_case, result, seeds

TEST = "0.01 :: ill. 0.9 :: positive | ill. 0.1 :: positive | not ill."


def mixed(cases, weights):
    """The least and greatest mixture of the cases' intervals, by a linear program in floats."""
    rows = [[sign * case[at] for case in cases] for at in range(len(weights)) for sign in (-1, 1)]
    ends = [float(end) for lower, upper in weights for end in (-lower, upper)]
    costs = ([float(each[0]) for each in cases.values()], [-float(each[1]) for each in cases.values()])
    found = [linprog(cost, rows, ends, [[1] * len(cases)], [1]) for cost in costs if cases]
    return (found[0].fun, -found[1].fun) if cases and found[0].success else "impossible"


@pytest.mark.parametrize("seed", seeds(36))
def test_against_every_case_by_brute_force(seed):
    (conditionals, query, evidence), text, asked = random_case(seed, (4, 4), (1, 4))
    rng, worlds, mode = random.Random(seed), oracle.all_worlds("abcd"), ["bounds", "bounds", "inherit", "ds"][seed % 4]
    text += "[0, 1] :: a, b, c, d."  # so that every observation is relevant
    reasoner, plain = Reasoner.from_text(text), Reasoner.from_text(text)
    formulas = [oracle.random_formula(rng, "abcd", rng.choice([1, 1, 2])) for _ in range(rng.choice([1, 2, 2, 3, 5]))]
    formulas = list({reasoner.ask(each.text).query: each for each in formulas}.values())
    weights = [sorted(Fraction(rng.randint(0, 10), 10) for _ in "lu") for _ in formulas]
    for formula, weight in zip(formulas, weights, strict=True):
        reasoner.tell(f"observe [{weight[0]}, {weight[1]}] :: {formula.text}")
    cases = {}
    for case in product((1, 0), repeat=len(formulas)):
        given = evidence
        for formula, holds in zip(formulas, case, strict=True):
            given &= formula if holds else ~formula
        if mode == "bounds":
            cases[case] = oracle.tight(worlds, conditionals, query, given)
        else:
            cases[case] = result(plain.ask(f"{query.text} | {given.text}", mode))
    possible = {case: found for case, found in cases.items() if not isinstance(found, str)}
    wanted = "inconsistent" if "inconsistent" in cases.values() else mixed(possible, weights)
    found = result(reasoner.ask(asked, mode))
    assert found == (wanted if isinstance(wanted, str) else pytest.approx(wanted, abs=1e-7))
    if not isinstance(found, str):
        shown = reasoner.why(asked, mode).cases
        assert sum(each.share_at_lower * each.answer.lower for each in shown) == found[0]
        assert sum(each.share_at_upper * each.answer.upper for each in shown) == found[1]


def test_a_later_observation_replaces_an_earlier():
    reasoner = Reasoner.from_text(TEST)
    for weight, wanted in [(0.8, ["0.8"]), (None, [1]), ((0.7, Fraction(9, 10)), ["0.7", "0.9"])]:
        reasoner.observe("positive", weight)
        assert result(reasoner.ask("positive")) == interval(*wanted)
    assert reasoner.ask("ill", "maxent").text == "about 0.05867 to 0.07511"
    with pytest.raises(InputError, match=r"retract observe \[0.7, 0.9\] :: positive"):
        reasoner.retract("positive")
    reasoner.undo()
    assert result(reasoner.ask("ill")) == interval("1/12")


@pytest.mark.parametrize(
    "formula, weight", [("positive", 2), ("positive", "x"), ("positive", (0.1, 0.2, 0.3)), ("a :- b", 0.5)]
)
def test_bad_observations(formula, weight):
    with pytest.raises(InputError):
        Reasoner.from_text(TEST).observe(formula, weight)


def test_individuals_with_different_weights_are_not_alike():
    reasoner = Reasoner.from_text("0.5 :: f(X).")
    for number in range(10):
        reasoner.observe(f"f(p{number})", Fraction(number, 10))
    assert [answer.lower for answer in reasoner.ask_all("f(X)")] == [Fraction(number, 10) for number in range(10)]


def test_many_exclusive_observations_make_few_cases():
    reasoner = Reasoner.from_text("n(N) :- between(1, 12, N). one_of { c(N) : n(N) }.")
    for number in range(1, 13):
        reasoner.observe(f"c({number})", Fraction(1, 12))
    assert result(reasoner.ask("c(1) ; c(2)")) == interval("1/6")


def test_in_the_shell(tmp_path):
    shell = Shell()
    assert "flies(tweety)  retracted" in shell("flies(tweety)", "observe 0.8 :: penguin(tweety)")
    assert "observe 0.8 :: penguin(tweety)" in shell(":evidence") and "true" not in shell(":listing")
    assert re.search(r"case not penguin\(tweety\)\s+0.9 to 1 .*\n +share 0.2", shell(":why flies(tweety)"))
    assert "set aside as unrelated: observe 0.8" in shell(":why flies(opus)")
    shell(f":save {tmp_path}/saved.kb")
    assert Shell("")(f":load {tmp_path}/saved.kb", "flies(X)") == shell("flies(X)")
    with pytest.raises(InputError, match="refused: these weights cannot be met"):
        shell("observe 0.5 :: bird(opus)")
    assert "now believed" in shell(":undo")


def test_on_the_command_line():
    assert "0.18 to 0.24" in command("run", BIRDS, "-e", "observe 0.8 :: penguin(tweety)").stdout


@pytest.mark.parametrize("formula", ["not f(_)", "at_least 2 { f(X) : p(X) }", "top", "f(a), not f(b)"])
def test_any_ground_formula_can_be_observed_and_taken_back(formula):
    reasoner = Reasoner.from_text("p(a). p(b). 0.5 :: f(X) <- p(X). top :- f(a) ; f(b).")
    before = reasoner.ask(formula)
    reasoner.observe(formula, 0.1)
    reasoner.observe(formula, 0.9)
    assert result(reasoner.ask(formula)) == interval("0.9") and len(reasoner.why(formula).cases) == 2
    reasoner.retract(f"observe 0.9 :: {formula}")
    assert reasoner.ask(formula) == before


def test_many_cases_of_rare_events():
    signs = " ".join(f"0.5 :: s({n}) <- true." for n in range(7))
    reasoner = Reasoner.from_text(f"{signs} 1e-30 :: q <- s(0), s(1), s(2), s(3), s(4), s(5), s(6).")
    for n in range(7):
        reasoner.observe(f"s({n})", 0.9)
    assert result(reasoner.ask("q")) == interval("3e-31", "9e-31")
