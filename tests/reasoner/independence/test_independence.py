"""`independent` under `bounds`, against enumerating the ends of the intervals."""

import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest

from reasoner import Reasoner
from tests import oracle
from tests.oracle import TRUE, atom
from tests.support import ask, interval, result, seeds


def random_box(rng):
    lower = Fraction(rng.randint(1, 7), 10)
    return lower, lower + Fraction(rng.choice([0, 1, 2]), 10)


def cases_of(parents):
    return [
        (true, ", ".join(name if name in true else f"not {name}" for name in parents))
        for true in oracle.all_worlds(parents)
    ]


def network_text(parents, boxes):
    """Each node is independent of every assignment of the earlier nodes, given each of its parents'."""
    lines = []
    for position, node in enumerate(parents):
        others = [name for name in list(parents)[:position] if name not in parents[node]]
        for true, condition in cases_of(parents[node]):
            bar = f" | {condition}" if condition else ""
            lines.append("[{}, {}] :: {}{}.".format(*boxes[node, true], node, bar))
            lines += [
                f"independent {node}, ({', '.join(sorted(some))}){bar}." for some in oracle.all_worlds(others) if some
            ]
    return "\n".join(lines)


def by_enumeration(parents, boxes, query, evidence):
    worlds, ratios = [world for world in oracle.all_worlds(parents) if evidence.holds(world)], []
    for ends in product(*map(set, boxes.values())):
        chance = dict(zip(boxes, ends, strict=True))
        weights = [
            prod(p if n in w else 1 - p for n in parents for p in [chance[n, w & set(parents[n])]]) for w in worlds
        ]
        ratios.append(
            sum(weight for weight, world in zip(weights, worlds, strict=True) if query.holds(world)) / sum(weights)
        )
    return min(ratios), max(ratios)


def random_network(rng, size):
    names = list("abcdef"[:size])
    parents = {name: sorted(rng.sample(names[:at], min(at, rng.choice([1, 1, 2])))) for at, name in enumerate(names)}
    boxes = {(name, true): random_box(rng) for name in names for true, _ in cases_of(parents[name])}
    query, observed = rng.sample(names, 2)
    return parents, boxes, atom(query), rng.choice([TRUE, atom(observed), ~atom(observed)])


@pytest.mark.parametrize("seed", seeds(16))
def test_small_networks_meet_the_enumerated_bounds(seed):
    network = parents, boxes, query, evidence = random_network(random.Random(seed), 3 + seed % 2)
    answer = Reasoner.from_text(network_text(parents, boxes)).ask(f"{query.text} | {evidence.text}")
    lower, upper = by_enumeration(*network)
    assert answer.settled
    slack = 0 if answer.status == "exact" else Fraction(1, 10**6)
    assert 0 <= lower - answer.lower <= slack and 0 <= answer.upper - upper <= slack


@pytest.mark.parametrize("seed", seeds(3))
def test_larger_networks_enclose_them(seed):
    network = parents, boxes, query, evidence = random_network(random.Random(seed), 5)
    answer = Reasoner.from_text(network_text(parents, boxes), timeout=1).ask(f"{query.text} | {evidence.text}")
    lower, upper = by_enumeration(*network)
    assert answer.lower <= lower and upper <= answer.upper


@pytest.mark.parametrize("seed", seeds(60))
def test_independent_atoms_under_any_formulas(seed):
    rng, names = random.Random(seed), list("abcdef")
    parents, boxes = {name: [] for name in names}, {(name, frozenset()): random_box(rng) for name in names}
    query = oracle.random_formula(rng, names, 4) | (
        oracle.random_formula(rng, names, 2) & oracle.random_formula(rng, names, 2)
    )
    evidence = rng.choice([TRUE, oracle.random_formula(rng, names, 1), oracle.random_formula(rng, names, 5)])
    text = (
        "".join("[{}, {}] :: {}.".format(*box, name) for (name, _), box in boxes.items())
        + f"independent {', '.join(names)}."
    )
    assert ask(text, f"{query.text} | {evidence.text}") == by_enumeration(parents, boxes, query, evidence)


@pytest.mark.parametrize("seed", seeds(15))
def test_symptoms_independent_given_a_cause(seed):
    rng, symptoms = random.Random(seed), list("bcde")
    parents = {"a": [], **{name: ["a"] for name in symptoms}}
    boxes = {(name, true): random_box(rng) for name in parents for true, _ in cases_of(parents[name])}
    text = "\n".join(line for line in network_text(parents, boxes).splitlines() if "independent" not in line)
    text += "independent b, c, d, e | a. independent b, c, d, e | not a."
    query, evidence = atom(rng.choice("aab")), oracle.random_formula(rng, symptoms[1:], 3)
    answer = Reasoner.from_text(text).ask(f"{query.text} | {evidence.text}")
    assert answer.settled
    assert (answer.lower, answer.upper) == pytest.approx(by_enumeration(parents, boxes, query, evidence), abs=1e-6)


def test_a_large_fault_tree_with_a_noisy_alarm():
    text = """pair(N) :- between(1, 100, N). side(a). side(b). [1e-3, 2e-3] :: fails(N, S) :- pair(N), side(S).
        independent { fails(N, S) : pair(N), side(S) }. defined down/0. down :- pair(N), fails(N, a), fails(N, b).
        0.99 :: alarm | down. 0.001 :: alarm | not down."""
    priors = [1 - (1 - Fraction(rate, 1000) ** 2) ** 100 for rate in (1, 2)]
    assert ask(text, "down") == tuple(priors)
    assert ask(text, "down | alarm") == tuple(990 * p / (990 * p + 1 - p) for p in priors)


def test_independence_can_make_a_conflict():
    reasoner = Reasoner.from_text("0.5 :: a. 0.5 :: b. 0.3 :: a, b. independent a, b.")
    assert reasoner.ask("a").status == "inconsistent"
    reasoner.retract("0.3 :: a, b")
    assert result(reasoner.ask("a, b")) == interval("0.25")
    reasoner.tell("0 :: c, a")
    assert reasoner.ask("b | c, a").status == "impossible"
