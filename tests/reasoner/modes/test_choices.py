"""Chance rules and `independent` under `maxent`, `ds` and `inherit`."""

import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest

from reasoner import Reasoner
from tests.reasoner.independence import vertices
from tests.reasoner.independence.test_product import question, small_program
from tests.support import ask, interval, seeds


@pytest.mark.parametrize("seed", seeds(30))
def test_ds_takes_each_choice_as_a_source(seed):
    rng = random.Random(seed)
    rules, names = small_program(rng, 30, precise=1 if seed % 3 == 0 else 0.5)
    query, evidence, asked = question(rng, names)
    models, sources = dict(vertices.outcomes(rules, ())), []
    for rule in rules:
        columns = list(zip(*rule.vertices(), strict=True))
        least = [({at}, min(column)) for at, column in enumerate(columns)]
        possible = {at for at, column in enumerate(columns) if any(column)}
        sources.append([entry for entry in [*least, (possible, 1 - sum(mass for _, mass in least))] if entry[1]])
    whole = belief = plausibility = Fraction(0)
    for focal in product(*sources):
        inside = [models[picks] for picks in product(*[outcomes for outcomes, _ in focal])]
        if truths := [query.holds(model) for model in inside if evidence.holds(model)]:
            mass = prod(mass for _, mass in focal)
            whole, belief, plausibility = whole + mass, belief + mass * all(truths), plausibility + mass * any(truths)
    answer = Reasoner.from_text(vertices.text_of(rules, [])).ask(asked, "ds")
    assert answer[3:5] == (belief / whole, plausibility / whole) if whole else answer.status == "impossible"


@pytest.mark.parametrize(
    "text, query, wanted",
    [
        ("[0.1, 0.3] :: a <- true. [0.2, 0.9] :: b <- a.", "b", 0.15),
        ("one_of { [0, 0.1] :: a, [0, 1] :: b, [0.2, 1] :: c } <- true.", "b", 0.45),
        ("[0.5, 0.9] :: a ; [0, 0.4] :: b <- true.", "b", 0.25),
        # The choice must not weigh on the entropy of what it reads.
        ("uncertain a/0. 0.5 :: b <- a.", "a", 0.5),
        ("uncertain a/0. 0.5 :: b <- a.", "a | not b", 1 / 3),
        ("0.2 :: a. 0.9 :: b | a. 0.5 :: c <- a. 0.5 :: c <- b.", "c", 0.18 * 0.75 + 0.02 * 0.5 + 0.4 * 0.5),
        ("0.2 :: a. 0.3 :: b. independent a, b.", "a, b", 0.06),
        ("0.2 :: h. 0.9 :: a | h. 0.8 :: b | h. independent a, b | h.", "a, b | h", 0.72),
        ("n(N) :- between(1, 60, N). 0.1 :: x(N) :- n(N). independent { x(N) : n(N) }.", "not x(_)", 0.9**60),
    ],
)
def test_maxent(text, query, wanted):
    answer = Reasoner.from_text(text).ask(query, "maxent")
    assert answer.status == "approximate" and answer.lower == answer.upper == pytest.approx(wanted, rel=1e-6)


def test_maxent_does_not_answer_against_independence():
    answer = Reasoner.from_text("0.2 :: h. 0.9 :: a | h. 0.8 :: b | h. independent a, b.").ask("a, b", "maxent")
    assert answer.status == "unsupported" and "independent a, b" in answer.message


def test_inherit_is_bounds_until_there_is_a_candidate():
    text = "0.2 :: a. [0.5, 0.6] :: c <- a."
    assert ask(text, "c", "inherit") == interval("0.1", "0.12")
    assert ask(text + "0.9 :: a | b.", "c", "inherit") == "unsupported"
    assert ask(text + "0.9 :: a | b.", "b | c", "inherit") == ask(text + "0.9 :: a | b.", "b | c")


def test_defaults_under_chance_rules():
    text = "usually :: flies | bird. usually :: not flies | penguin. 1 :: bird | penguin. 0.8 :: seen <- flies."
    assert ask(text, "seen | bird") == interval("0.8")
    assert ask(text, "seen | penguin") == interval(0)


def test_chance_rules_on_atoms_that_are_not_listed():
    text = "0.5 :: a. 0.5 :: b. independent a, b. 0.1 :: storm. [0.5, 0.6] :: c <- a, b. c :- storm."
    assert ask(text, "c") == interval("0.175", "0.25")
