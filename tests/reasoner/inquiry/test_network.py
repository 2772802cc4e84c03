"""A network that is written out is compiled once, and must answer as grounding does."""

import random
from fractions import Fraction
from itertools import product

import pytest

from reasoner import Reasoner
from reasoner.api import as_query
from reasoner.independence.compiled import sum_product
from reasoner.inquiry.network import network_outcome
from tests.support import result, seeds


def random_network(rng):
    """Each node's states, its parents, and a row for some of their cases. Many weights are 0."""
    network = {}
    for node in range(rng.randint(2, 7)):
        states, parents = rng.randint(1, 3), rng.sample(sorted(network), min(len(network), rng.choice([0, 1, 1, 2])))
        rows = {}
        for case in product(*[range(network[parent][0]) for parent in parents]):
            shares = [rng.choice([0, 0, 1, 2, 5]) for _ in range(states)]
            whole = sum(shares) + rng.choice([0, 0, 0, 3]) or 1
            if not rows or rng.random() < 0.9:
                rows[case] = [Fraction(share, whole) for share in shares]
        network[node] = states, parents, rows
    return network


def text_of(network):
    return "\n".join(
        " ; ".join(f"{share} :: v{node}({state})" for state, share in enumerate(row))
        + f" <- {', '.join(f'v{parent}({state})' for parent, state in zip(parents, case, strict=True)) or 'true'}."
        for node, (_, parents, rows) in network.items()
        for case, row in rows.items()
    )


def probability(network, literals):
    total = 0
    for world in product(*[range(states + 1) for states, _, _ in network.values()]):
        if all((world[node] == state) == holds for node, state, holds in literals):
            weight = 1
            for node, (states, parents, rows) in network.items():
                row = rows.get(tuple(world[parent] for parent in parents), [0] * states)
                if not (weight := weight * [*row, 1 - sum(row)][world[node]]):
                    break
            total += weight
    return total


@pytest.mark.parametrize("seed", seeds(40))
def test_many_queries_agree_with_grounding_and_with_every_world(seed, monkeypatch):
    rng = random.Random(seed)
    network = random_network(rng)
    kept, grounding = Reasoner.from_text(text_of(network)), Reasoner.from_text(text_of(network))
    grounding.workspace.compiler = "elimination"
    for _ in range(6):
        nodes = rng.choices(sorted(network), k=rng.randint(1, 4))
        literals = [(node, rng.randrange(network[node][0]), rng.random() < 0.6) for node in nodes]
        query, *evidence = [f"{'' if holds else 'not '}v{node}({state})" for node, state, holds in literals]
        query += f" | {evidence.pop()}" if evidence and rng.random() < 0.3 else ""
        found, wanted = (each.ask(query, evidence=evidence) for each in (kept, grounding))
        assert found == wanted
        if given := probability(network, literals[1:]):
            with kept.supposing(evidence):
                outcome = network_outcome(kept.base, formula := as_query(query).statement.formula)
                with monkeypatch.context() as patch:
                    patch.setattr(sum_product, "allowance", lambda steps: -1)
                    in_floats = network_outcome(kept.base, formula)
            assert in_floats.status == "approximate" and in_floats.lower <= outcome.lower <= in_floats.upper
            assert in_floats.upper - in_floats.lower <= outcome.lower / 10**9
            assert outcome.lower == found.lower == probability(network, literals) / given


RAIN = "0.5 :: rain <- true.\n0.8 :: wet <- rain.\n"


@pytest.mark.parametrize(
    ("change", "lower", "upper"),
    [
        ("0.2 :: wet <- not rain", "1/2", "1/2"),
        ("0.5 :: wet <- true", "7/10", "7/10"),
        ("0.5 :: rain <- wet", "2/5", "2/5"),
        ("[0, 0.2] :: wet <- not rain", "2/5", "1/2"),
        ("rain :- true", "4/5", "4/5"),
        ("observe 0.25 :: rain", "1/5", "1/5"),
        ("rain ; wet", "4/5", "4/5"),
    ],
)
def test_a_change_after_a_query_is_seen(change, lower, upper):
    reasoner = Reasoner.from_text(RAIN)
    assert reasoner.ask("wet").lower == Fraction(2, 5)
    reasoner.tell(change)
    assert result(reasoner.ask("wet")) == (Fraction(lower), Fraction(upper))
    reasoner.undo()
    assert reasoner.ask("wet").lower == Fraction(2, 5)


def test_a_fact_on_a_head_and_widening_are_seen(tmp_path):
    reasoner = Reasoner.from_text(RAIN)
    assert reasoner.ask("wet").lower == Fraction(2, 5)
    assert result(reasoner.ask("wet", widen="0.1")) == (Fraction(7, 25), Fraction(27, 50))
    (path := tmp_path / "fact.kb").write_text("rain.")
    reasoner.load(path)
    assert reasoner.ask("wet").lower == Fraction(4, 5)


def test_unlinked_evidence_that_only_a_cycle_could_make_true():
    reasoner = Reasoner.from_text(RAIN + "0.5 :: hen <- egg. 0.5 :: egg <- hen.")
    assert result(reasoner.ask("wet", evidence=["hen"])) == "impossible"
    assert reasoner.ask("wet", evidence=["not hen"]).lower == Fraction(2, 5)


def test_one_rule_with_a_long_body():
    causes = [f"cause{at}" for at in range(40)]
    text = "".join(f"0.9 :: {cause} <- true.\n" for cause in causes) + f"0.5 :: effect <- {', '.join(causes)}."
    assert Reasoner.from_text(text).ask("effect").lower == Fraction(9, 10) ** 40 / 2


@pytest.mark.parametrize("digits", [9, 170, 400])
def test_weights_too_small_for_floats(digits, monkeypatch):
    monkeypatch.setattr(sum_product, "allowance", lambda steps: -1)
    text = f"1e-{digits} :: a <- true. 1e-{digits} :: b <- a. 1e-{digits} :: c <- b. 0.5 :: d <- c."
    answer, wanted = Reasoner.from_text(text).ask("d"), Fraction(1, 2 * 1000**digits)
    assert wanted * Fraction("0.999999") < answer.lower <= wanted <= answer.upper < wanted * Fraction("1.000001")
