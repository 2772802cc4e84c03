"""Dempster-Shafer, and its comparison with the tight bounds."""

import random
from fractions import Fraction

import pytest
from pyds import MassFunction

from reasoner import Reasoner
from reasoner.explain import hunter
from tests import oracle
from tests.support import ROOT, interval, random_case, result, seeds


def shares(rng, count):
    weights = [rng.randint(1, 9) for _ in range(count)]
    return [Fraction(weight, sum(weights)) for weight in weights]


def either(members):
    return "(" + " ; ".join(f"t({member})" for member in members) + ")"


def mass_block(evidence, foci, masses):
    entries = " ".join(f"{mass} :: {either(focus)}." for focus, mass in zip(foci, masses, strict=True))
    return f"mass {evidence} {{ {entries} }}\n"


@pytest.mark.parametrize("seed", seeds(50))
def test_agrees_with_py_dempster_shafer(seed):
    rng = random.Random(seed)
    frame = range(rng.choice([3, 5, 8, 80]))
    text, combined = f"one_of {{ t(N) : between(0, {frame[-1]}, N) }}.", MassFunction({frozenset(frame): 1})
    for number in range(rng.randint(1, 4)):
        foci = list(
            {frozenset(rng.sample(frame, rng.choice([1, 1, 2, len(frame) - 1]))) for _ in range(rng.randint(1, 6))}
        )
        if number == 0 and len(frame) > 64:
            foci = [frozenset([member]) for member in frame]
        masses = shares(rng, len(foci))
        text += mass_block(f"e{number}", foci, masses) + f"e{number}."
        combined = combined.combine_conjunctive(
            MassFunction(zip(foci, map(float, masses), strict=True)), normalization=False
        )
    asked = frozenset(rng.sample(frame, 2))
    answer, conflict = Reasoner.from_text(text).ask(either(asked), "ds"), combined[frozenset()]
    if conflict > 1 - 1e-12:
        assert answer.status == "impossible"
    else:
        combined.normalize()
        assert (answer.lower, answer.upper, answer.conflict) == pytest.approx(
            (combined.bel(asked), combined.pl(asked), conflict)
        )


@pytest.mark.parametrize("seed", seeds(80))
def test_conditionals_combine_locally_as_they_do_globally(seed):
    (conditionals, query, evidence), text, asked = random_case(seed, (4, 8), (3, 7), usually=0.1)
    worlds, linked = oracle.relevant(conditionals, query, evidence)
    sources = [[(evidence, 1)]]
    for each in linked:
        lower = Fraction(99, 100) if each.usually else each.lower
        sources.append([(~each.given | each.then, lower), (~each.given | ~each.then, 1 - each.upper)])
    answer = Reasoner.from_text(text).ask(asked, "ds")
    assert (answer[3:6] if answer.settled else answer.status) == oracle.dempster(worlds, sources, query)


@pytest.mark.parametrize("seed", seeds(12))
def test_the_two_theories_agree_under_hunters_conditions(seed):
    rng = random.Random(seed)
    cells = [range(2 * at, 2 * at + 2) for at in range(rng.randint(2, 4))]
    evidence = [f"e{number}" for number in range(2 + (seed % 4 == 0))]
    text = f"one_of {{ t(N) : between(0, {cells[-1][-1]}, N) }}."
    text += "".join(
        f"1/{len(cells)} :: {either(cell)}. independent {', '.join(evidence)} | {either(cell)}." for cell in cells
    )
    text += "".join(mass_block(name, cells, shares(rng, len(cells))) + f"{name}." for name in evidence)
    comparison = Reasoner.from_text(text).compare(either(rng.sample(range(2 * len(cells)), 3)))
    assert comparison.answers["ds"].status == "exact"
    assert result(comparison.answers["bounds"]) == result(comparison.answers["ds"])
    assert list(comparison.hunter.values()) == [True] * 5
    assert "All the conditions" in str(comparison)


@pytest.mark.parametrize(
    "name, query, failing",
    [
        ("hunter_prior", "h | e1, e2", {hunter.UNIFORM}),
        ("hunter_lottery", "winner(1)", {hunter.SAME_SETS, hunter.UNIFORM}),
        ("hunter_overlap", "b | e1, e2", {hunter.SAME_SETS, hunter.PARTITION, hunter.UNIFORM, hunter.INDEPENDENT}),
    ],
)
def test_a_disagreement_names_the_conditions_that_fail(name, query, failing):
    comparison = Reasoner.from_files(ROOT / "tests" / "cases" / "belief" / f"{name}.kb").compare(query)
    assert {condition for condition, holds in comparison.hunter.items() if not holds} == failing
    assert all(condition in str(comparison) for condition in failing)


def test_total_conflict_names_its_sources():
    text = "one_of { a, b, c }.\nmass true { 1 :: a. }\nmass true { 0.5 :: c. }\nmass true { 1 :: b. }"
    answer = Reasoner.from_text(text).ask("a", "ds")
    assert answer.status == "impossible"
    assert "1 :: a" in answer.message and "1 :: b" in answer.message and "0.5" not in answer.message


def test_what_is_left_out_is_named():
    answer = Reasoner.from_text("0.999 :: h. mass e { 0.9 :: h. } e.").ask("h", "ds")
    assert result(answer) == interval("0.9", 1)
    assert "0.999 :: h" in answer.message


def test_a_large_lottery():
    text = "p(N) :- between(1, 2000, N). one_of { w(N) : p(N) }. 1/2000 :: w(N) :- p(N)."
    reasoner = Reasoner.from_text(text + "mass t { 0.1 :: w(1). 0.9 :: not w(1). } mass f { 1/2000 :: w(N) :- p(N). }")
    assert result(reasoner.ask("w(1)", "ds")) == interval("1/2000")
    assert result(reasoner.ask("w(1) | t", "ds")) == interval("0.1")
    assert result(reasoner.ask("w(1) | t, f", "ds")) == interval(Fraction(1, 1 + 9 * 1999))


def test_why_gives_the_combined_masses():
    explanation = Reasoner.from_text("one_of { a, b, c }. mass true { 0.5 :: a ; b. } mass true { 0.6 :: a. }").why(
        "a", "ds"
    )
    assert explanation.masses[0] == (Fraction(3, 5), "{a}")
    assert dict(map(reversed, explanation.masses)) == {
        "{a}": Fraction(3, 5),
        "{a, b}": Fraction(1, 5),
        "anything": Fraction(1, 5),
    }
    assert len(explanation.sources) == 3


@pytest.mark.parametrize("frames", ["one_of { a, b }. one_of { b, c, d }.", "one_of { b, c, d }. one_of { a, b }."])
def test_point_weights_are_one_source_whichever_frame_comes_first(frames):
    assert result(Reasoner.from_text(f"{frames} 0.3 :: b | e. 0.3 :: c | e.").ask("c | e", "ds")) == interval(
        "0.3", "0.7"
    )
