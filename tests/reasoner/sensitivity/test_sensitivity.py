"""Slopes against solving again, importance against conditioning, and cut sets against brute force."""

import random
from fractions import Fraction
from math import prod

import pytest

from reasoner import Reasoner
from reasoner.api import as_query
from reasoner.independence import solving
from reasoner.sensitivity import derivatives
from reasoner.sensitivity import slopes as sloping
from reasoner.sensitivity.cut_sets import cut_sets
from reasoner.sensitivity.importance import _events, _exposed, importance
from tests import oracle
from tests.oracle import TRUE, Conditional, atom
from tests.reasoner.independence import vertices
from tests.reasoner.independence.test_product import question, small_program, tied_together
from tests.support import random_case, seeds

STEP = Fraction(1, 10**12)


@pytest.fixture(autouse=True)
def as_for_large_models(monkeypatch):
    monkeypatch.setattr(derivatives, "FEW", 0)


def grounded(text, query):
    reasoner = Reasoner.from_text(text)
    return reasoner.inquiry.ground(as_query(query).statement.formula), reasoner.workspace


def fault_tree(rng, names):
    gates = [atom(name) for name in names]
    for _ in names:
        one, other = rng.sample(gates, 2)
        gates.append(one & other if rng.random() < 0.5 else one | other)
    return gates[-1] | (gates[-2] & gates[-3])


def random_model(seed):
    """Chance rules, blocks, a fault tree, independence under a condition, or none."""
    rng, kind = random.Random(seed), seed % 5
    if kind == 0:
        rules, names = small_program(rng, 300, precise=1 if seed % 2 else 0.4)
        return vertices.text_of(rules, []), question(rng, names)[2]
    if kind in (1, 2):
        blocks = [vertices.random_block(rng, names) for names in (["ab", "cd", "e"] if kind == 1 else "abcde")]
        asked = tied_together(rng, list("abcde"))[2] if seed % 2 else fault_tree(rng, "abcde").text
        return vertices.text_of([], blocks), asked
    if kind == 3:
        weights = "".join(
            f"[0.{rng.randint(1, 4)}1, 0.{rng.randint(5, 8)}3] :: {x}."
            for x in ["h", "a | h", "b | h", "a | not h", "b | not h"]
        )
        return weights + "independent a, b | h. independent a, b | not h.", "h | a, not b"
    return random_case(seed, strict=0)[1:]


@pytest.mark.parametrize("seed", seeds(75))
def test_slopes_lie_between_those_of_a_small_exact_change_either_way(seed):
    found, workspace = grounded(*random_model(seed))
    problem = found.problem
    if (now := solving.solve(problem, workspace)).status != "exact":
        assert now.status == "approximate" or sloping.slopes(problem, now, workspace) == now
        return
    ranked = {each.weight: each for each in sloping.slopes(problem, now, workspace).ranked}
    for weight, (lower, upper) in sloping._intervals(problem):
        slope = ranked.get(weight, [0] * 5)
        for end in (end for end in (0, 1) if 0 < (lower, upper)[end] < 1):
            steps = {step: (lower + step * (1 - end), upper + step * end) for step in (STEP, -STEP)}
            moved = {step: sloping._solved(problem, weight, *ends, workspace) for step, ends in steps.items()}
            for side, name in enumerate(["lower", "upper"]):
                rates = [
                    (getattr(each, name) - getattr(now, name)) / step
                    for step, each in moved.items()
                    if each.status == "exact"
                ]
                assert len(rates) < 2 or min(rates) - 1e-6 <= slope[1 + 2 * side + end] <= max(rates) + 1e-6, weight
        if weight in ranked:
            middle = (lower + upper) / 2
            wanted, midpoint = sloping._solved(problem, weight, middle, middle, workspace), slope.midpoint()
            assert (midpoint.lower, midpoint.upper) == pytest.approx((wanted.lower, wanted.upper), abs=1e-6)


@pytest.mark.parametrize(
    "text, query, wanted",
    [
        ("[0, 0.3] :: a. [0.5, 1] :: b | a.", "a, b", {0: (0.5, 0, 0, 1), 1: (0, 0, 0, 0.3)}),
        (
            "[0, 0.3] :: a. [0.5, 1] :: b | a. 0.5 :: c. independent { a, b }, c.",
            "a, b, c",
            {0: (0.25, 0, 0, 0.5), 1: (0, 0, 0, 0.15)},
        ),
        ("[0.2, 0.3] :: a. [0.8, 0.9] :: b | a.", "b", {0: (0.8, 0, -0.1, 0), 1: (0.2, 0, 0, 0.2)}),
        (
            "[0.1, 0.2] :: a. [0.3, 0.4] :: b. [0.4, 0.5] :: not c. independent { a, b }, c.",
            "(a ; b), c",
            {0: (0, 0, 0, 0.6), 1: (0.5, 0, 0, 0.6), 2: (0, -0.3, -0.6, 0)},
        ),
    ],
)
def test_slopes_by_hand(text, query, wanted):
    found, workspace = grounded(text, query)
    ranked = sloping.slopes(found.problem, solving.solve(found.problem, workspace), workspace).ranked
    assert {each.weight: each[1:5] for each in ranked} == {at: pytest.approx(x, abs=1e-5) for at, x in wanted.items()}


def test_slopes_keep_their_statements_when_barren_ones_are_left_out(monkeypatch):
    monkeypatch.setattr("reasoner.linear.barren.WORTHWHILE_FROM", 0)
    found, workspace = grounded("[0.1, 0.6] :: c | b. [0.2, 0.3] :: a. [0.3, 0.5] :: d | a. [0.8, 0.9] :: b | a.", "b")
    ranked = sloping.slopes(found.problem, solving.solve(found.problem, workspace), workspace).ranked
    by_lower_end = {float(found.problem.constraints[each.weight].lower): each[1:5] for each in ranked}
    assert by_lower_end == {0.2: pytest.approx((0.8, 0, -0.1, 0)), 0.8: pytest.approx((0.2, 0, 0, 0.2))}


@pytest.mark.parametrize("seed", seeds(50))
def test_importance_is_the_answer_given_each_event(seed):
    found, workspace = grounded(*random_model(seed))
    problem = found.problem
    if (now := solving.solve(problem, workspace)).lower is None:
        assert importance(problem, now, workspace) == now
        return
    ranked = {each.event: each for each in importance(problem, now, workspace).ranked}
    for event in _events(problem):
        exposed, literal = _exposed(problem, event)
        assert solving.solve(exposed, workspace).upper == pytest.approx(now.upper, abs=1e-6)
        wanted = [
            solving.solve(exposed._replace(evidence=(*problem.evidence, x)), workspace) for x in (literal, -literal)
        ]
        assert (event in ranked) == all(each.lower is not None for each in wanted)
        for given, answer in zip(ranked[event][1:3], wanted, strict=True) if event in ranked else ():
            assert (given.lower, given.upper) == pytest.approx((answer.lower, answer.upper), abs=1e-6)


def test_the_four_measures():
    found, workspace = grounded("0.1 :: a. 0.2 :: b. 0.5 :: c. independent a, b, c.", "a ; b, c")
    ranked = importance(found.problem, solving.solve(found.problem, workspace), workspace).ranked
    measures = next(each for each in ranked if found.names[each.event].name == "a")[3:]
    assert measures == tuple(pytest.approx((each, each)) for each in (0.9, 0.09 / 0.19, 1 / 0.19, 1.9))


@pytest.mark.parametrize("seed", seeds(45))
def test_cut_sets_are_the_minimal_worlds_likeliest_first(seed):
    rng, names = random.Random(seed), list("abcdefg")
    query = fault_tree(rng, names) if seed % 2 else tied_together(rng, names)[0]
    chances = {name: Fraction(rng.randint(1, 60), 100) for name in names}
    blocks = [[*names], ["abc", "de", "f", "g"], ["abcdefg"]][seed % 3]
    text = vertices.text_of(
        [], [(x, [Conditional(atom(at), TRUE, chances[at], chances[at]) for at in x]) for x in blocks]
    )
    true = [world for world in oracle.all_worlds(names) if query.holds(world)]
    minimal = {world for world in true if not any(other < world for other in true)}

    def most(world):
        return prod(min([chances[name] for name in block if name in world], default=1) for block in blocks)

    found, workspace = grounded(text, query.text)
    count, sets, left = cut_sets(found.problem, 3, workspace)
    listed = [(frozenset(found.names[event].name for event in events), outcome.upper) for events, outcome in sets]
    assert (count, left) == (len(minimal), 0)
    assert all(world in minimal and upper == most(world) for world, upper in listed)
    assert [upper for _, upper in listed] == sorted(map(most, minimal), reverse=True)[:3]


def test_cut_sets_of_choices_keep_observed_events_and_exclusive_heads():
    text = "0.1 :: a ; 0.2 :: b <- true. 0.3 :: c <- true. 0.4 :: d <- true."
    text += "0.5 :: top <- a, b. 0.5 :: top <- a, c. top :- d, c."
    found, workspace = grounded(text, "top | c")
    count, sets, _ = cut_sets(found.problem, 5, workspace)
    assert (count, [(len(events), outcome.lower) for events, outcome in sets]) == (
        2,
        [(1, Fraction(2, 5)), (2, Fraction(1, 20))],
    )


def test_no_cut_set_has_two_alternatives():
    text = "one_of { summer, winter }. 0.1 :: hot <- summer. 0.2 :: ice <- winter. 0.3 :: leak <- true."
    assert Reasoner.from_text(text).cut_sets("hot, ice ; leak").count == 1


def test_cut_sets_name_uncertain_atoms_beside_chance_rules():
    found, workspace = grounded("0.05 :: a. 0.2 :: b. independent a, b. 0.5 :: c <- b.", "a ; c")
    sets = [events for events, _ in cut_sets(found.problem, 5, workspace).sets]
    assert [[found.names[each].name for each in events if isinstance(each, int)] for events in sets] == [["b"], ["a"]]


def test_measures_keep_their_sign_where_the_answer_may_be_0():
    found, workspace = grounded("[0, 0.1] :: a. [0, 0.2] :: b. [0, 0.5] :: c. independent a, b, c.", "a ; b, c")
    ranked = importance(found.problem, solving.solve(found.problem, workspace), workspace).ranked
    assert [(each.criticality[0], each.achievement[0] >= 1) for each in ranked] == [(0, True)] * 3
