"""Column generation: its pricing against brute force, its news on the way, and answers that are cut short."""

import random
from fractions import Fraction
from itertools import count

import pytest

from benchmarks.hard_families import FAMILIES
from kb.deadline import Deadline, OutOfTime
from kb.ground.circuit import Circuit
from reasoner import Reasoner
from reasoner.api import as_query
from reasoner.boolean.certain import ExactlyOne, always
from reasoner.linear.columns import generation, pricing
from reasoner.linear.core import approach
from reasoner.linear.nearness import Nearness
from reasoner.linear.system import Bracket, resumed
from reasoner.linear.theory import pose
from reasoner.modes import MODES, Mode
from tests import oracle
from tests.reasoner.linear.test_linear import check_methods, check_witnesses, forced
from tests.support import interval, random_case, result, seeds


def random_costs(rng):
    """Near-certain rules, whose exceptions cost much, or else any events."""
    circuit, costs, scale = Circuit(), {}, rng.choice([1, 10**30])
    atoms = [circuit.atom() for _ in range(9)]
    if rng.random() < 0.5:
        for at, atom in enumerate(atoms[2:], 2):
            parents, price = rng.sample(atoms[:at], 2), rng.randint(0, 9)
            costs |= {circuit.both(*parents, atom): -price, circuit.both(*parents, -atom): 9 * price}
        costs[atoms[-1]] = 60
    else:
        for _ in range(14):
            literals = [atom * rng.choice([1, -1]) for atom in rng.sample(atoms, rng.choice([1, 2, 3, 7]))]
            costs[circuit.all_of(literals) * rng.choice([1, -1])] = rng.randint(-9, 9)
    certain = [ExactlyOne(tuple(rng.sample(atoms, 3))), always(-circuit.both(*atoms[:2], -atoms[5]))]
    costs = {event: cost * scale + rng.randint(0, 1) for event, cost in costs.items()}
    return circuit, atoms, costs, certain[rng.choice([0, 1, 2, 2]) :]


@pytest.mark.parametrize("seed", seeds(60))
def test_pricing_agrees_with_brute_force(seed, monkeypatch):
    circuit, atoms, costs, certain = random_costs(random.Random(seed))
    monkeypatch.setattr(pricing, "QUICK", pricing.Effort(seed % 2 * 1000, 1000))  # with 0, support is always tried
    monkeypatch.setattr(pricing, "THOROUGH", pricing.Effort(8, 3))
    monkeypatch.setattr("reasoner.linear.columns.beam.MERGED_FROM", 1)
    prices = {}
    for world in oracle.all_worlds(atoms):
        masks = dict.fromkeys(world, 1)
        if all(sum(circuit.evaluate(event, masks, 1) for event in each.events) == 1 for each in certain):
            prices[world] = sum(cost * circuit.evaluate(event, masks, 1) for event, cost in costs.items())
    least = min(prices.values())

    def found(worlds):
        true = (
            {atom for atom in atoms if atom in worlds.values and worlds.values[atom][at]} for at in range(worlds.size)
        )
        return [prices[frozenset(world)] for world in true]  # a world that is not allowed has no price

    search = pricing.Search(circuit, certain, [*costs, *atoms, 1], Deadline())
    for extra in (0, 1):  # the cheapest world costs just 0, and then just under
        worlds = search.prove({**costs, 1: costs.get(1, 0) - least - extra}, atoms)
        assert found(worlds) == [least] * worlds.size and bool(worlds.size) == extra
    for effort in (pricing.Effort(4, 2), pricing.Effort(1000, 1000)):
        worlds, floor, complete = search.estimate(costs, atoms, effort, 50)
        assert floor <= min([least, *found(worlds)])
        if complete and least < 0 and max(costs.values()) < 1000:
            assert floor == least == found(worlds)[0] and max(found(worlds)) < 0


def parts(family, size, seed):
    *statements, query = "\n".join(FAMILIES[family](size, seed)[0]).splitlines()
    return "\n".join(statements), query


@pytest.mark.parametrize(
    "family, size", [("scales", 12), ("union", 8), ("rare_union", 9), ("grid", 5), ("lattice", 4), ("friends", 7)]
)
@pytest.mark.parametrize("seed", seeds(2))
def test_all_news_on_the_way_is_true(family, size, seed):
    text, query = parts(family, size, seed)
    lower, upper = result(forced(text, "tree", "highs", 32).ask(query))
    reasoner = forced(text, "columns", "highs", 2)
    problem = reasoner.inquiry.ground(as_query(query).statement.formula).problem
    theory, target, given, _ = pose(problem, reasoner.workspace)
    for side, value, opposite in ((target, lower, upper), (-target, 1 - upper, 1 - lower)):
        steps = approach(theory.system, side, given, reasoner.workspace)
        while isinstance(news := resumed(steps), Bracket):
            attained = news.attained and news.attained()
            assert news.proved <= value and (attained is None or value <= attained <= opposite)
        assert news.value == value
    check_witnesses(reasoner, query)


@pytest.mark.parametrize("seed", seeds(30))
def test_repair_in_place_of_rounding_agrees_with_the_oracle(seed, monkeypatch):
    monkeypatch.setattr(generation, "exact_mixture", lambda *_: None)
    case, text, query = random_case(seed, atoms=(3, 6))
    check_methods([("columns", "highs", 0)], text, query, oracle.bounds(*case))


@pytest.mark.parametrize("seed", seeds(3))
def test_repair_finds_the_witnesses_of_rare_events(seed, monkeypatch):
    text, query = parts("scales", 14, seed)
    mixtures, repaired = [], generation.repaired
    monkeypatch.setattr(generation, "exact_mixture", lambda *_: None)
    monkeypatch.setattr(generation, "repaired", lambda *given: mixtures.append(repaired(*given)) or mixtures[-1])
    check_methods([("columns", "highs", 2)], text, query, result(forced(text, "tree", "highs", 32).ask(query)))
    assert any(mixtures)


def test_the_chain_between_a_querys_atoms_is_nearer_than_a_hubs_neighbours():
    circuit = Circuit()
    hub, middle, end, *leaves = (circuit.atom() for _ in range(30))
    links = [*((hub, leaf) for leaf in leaves), (hub, middle), (middle, end), (middle,)]
    nearest = Nearness(circuit, links, Deadline()).order([hub, end], 5)
    assert sorted(nearest[:3]) == [27, 28, 29] and nearest[3:] == [0, 1]


@pytest.mark.parametrize("family, size", [("union", 6), ("grid", 4)])
def test_a_search_that_starts_from_other_weights_ends_the_same(family, size, monkeypatch):
    monkeypatch.setattr("reasoner.linear.columns.generation.LONG_SEARCH", 0)
    text, query = parts(family, size, 0)
    by_columns, by_tree = forced(text, "columns", "highs", 2), forced(text, "tree", "highs", 32)
    for amount in (0.01, 0.001, 0.05):
        assert result(by_columns.ask(query, widen=amount)) == result(by_tree.ask(query, widen=amount))


def test_a_partial_answer_tightens_with_the_work_allowed(monkeypatch):
    text, query = parts("grid", 6, 0)
    (lower, upper), found = result(forced(text, "tree", "highs", 32).ask(query)), []
    for steps in (int(800 * 1.4**power) for power in range(40)):
        monkeypatch.setattr("reasoner.linear.bounds.monotonic", count(0, 0.1).__next__)
        reasoner = forced(text, "columns", "highs", 2)
        problem = reasoner.inquiry.ground(as_query(query).statement.formula).problem
        with reasoner.workspace.deadline.within_steps(steps):
            outcome = MODES["bounds"].solve_in_time(problem, reasoner.workspace)
        if outcome.status == "exact":
            break
        least, greatest = outcome.attained or (lower, upper)
        assert outcome.lower <= lower <= least <= greatest <= upper <= outcome.upper
        found.append(outcome)
    assert found[0].lower == 0 and found[-1].lower > lower - Fraction(1, 100) and found[-1].attained[0] < upper


@pytest.mark.parametrize(
    "weight, wanted, said",
    [("[0.2, 0.4]", ("0.2", "0.4"), "lie inside these unless"), ("0.3", ("0.3", "0.3"), "these are the bounds unless")],
)
def test_the_nearest_statements_enclose_an_answer_that_has_no_witness(weight, wanted, said, monkeypatch):
    def too_slow(*_):
        raise OutOfTime

    monkeypatch.setattr(Mode, "solve", too_slow)
    answer = Reasoner.from_text(f"{weight} :: a | b. 0.5 :: b | c. 0.5 :: c.").ask("a | b")
    assert (answer.status, answer.lower, answer.upper) == ("partial", *interval(*wanted))
    assert said in answer.message and answer.attained is None
