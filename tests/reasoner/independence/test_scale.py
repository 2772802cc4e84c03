"""Models beyond brute force: against ProbLog, closed forms and other methods; and when time or room runs out."""

import itertools
import random
from fractions import Fraction
from math import comb

import pytest
from problog import get_evaluatable
from problog.errors import InconsistentEvidenceError
from problog.program import PrologString

from benchmarks import chance, families
from kb.deadline import Deadline
from kb.ground.circuit import Circuit
from reasoner import Reasoner
from reasoner.api import as_query
from reasoner.independence import lowering, product, solving
from reasoner.independence.compiled import diagram, portfolio
from reasoner.independence.enclosing import wide
from reasoner.independence.enclosing.ratios import Ratio
from reasoner.independence.entangled import mixtures, signals
from reasoner.independence.model import model_of
from reasoner.independence.search.minimising import Minimum
from tests.reasoner.independence import vertices
from tests.reasoner.independence.test_product import answer_by, assert_close, question, small_program
from tests.support import ask, interval, result, seeds


def model_and_query(text):
    *statements, query = text.splitlines()
    return "\n".join(statements), query


@pytest.mark.parametrize("seed", seeds(25))
def test_point_programs_with_cycles_agree_with_problog(seed):
    rng, people = random.Random(seed), "abcde"
    lines = [f"link({x}, {y})." for x, y in {tuple(rng.sample(people, 2)) for _ in range(8)}]
    lines += [f"person({name})." for name in people]
    rules = [
        "0.{} :: ill(X) <- person(X).",
        "0.{} :: ill(Y) <- link(X, Y), ill(X).",
        "0.{} :: calm(X) ; 0.1 :: tense(X) <- person(X), not ill(X).",
        "0.{} :: tense(Y) <- link(X, Y), tense(X).",
        "0.{} :: tense(X) <- link(X, Y), link(Y, Z), tense(Y), tense(Z).",
        "0.{} :: calm(X) <- link(X, Y), calm(Y), not tense(Y).",
    ]
    lines += [rule.format(rng.randint(1, 9)) for rule in rules[:3] + rng.sample(rules[3:], 2)]
    query, seen = (f"{rng.choice(['ill', 'calm', 'tense'])}({rng.choice(people)})" for _ in "qe")
    text = "\n".join([*lines, f"assert {rng.choice(['', 'not '])}{seen}."])
    try:
        (wanted,) = (
            get_evaluatable().create_from(PrologString(chance.as_problog(f"{text}\n?- {query}."))).evaluate().values()
        )
    except InconsistentEvidenceError:
        assert ask(text, query) == "impossible"
    else:
        assert ask(text, query) == pytest.approx((wanted, wanted))


def test_a_transitive_relation_over_all_links():
    assert ask(*model_and_query(chance.text("acquaintances", 7, 0))) == interval(chance.linked(7))


def test_a_long_hidden_markov_chain_with_intervals():
    """The least likely rain has its posterior odds least after every step, so one recursion gives the bound."""
    text = "step(S, T) :- between(1, 200, T), S is T - 1. 0.5 :: rain(0) <- true."
    text += "[0.7, 0.8] :: rain(T) <- step(S, T), rain(S). [0.2, 0.3] :: rain(T) <- step(S, T), not rain(S)."
    text += "[0.8, 0.9] :: wet(T) <- step(_, T), rain(T). [0.1, 0.2] :: wet(T) <- step(_, T), not rain(T)."
    least = Fraction(1, 2)
    for _ in range(200):
        least = (7 * least + 2 * (1 - least)) / 10
        least = 8 * least / (8 * least + 2 * (1 - least))
    assert ask(text + "".join(f"assert wet({t + 1})." for t in range(200)), "rain(200)")[0] == least


def test_evidence_too_unlikely_for_floats():
    text = "n(N) :- between(1, 1500, N). 0.5 :: h <- true. 0.9 :: e(N) <- n(N), h. 0.1 :: e(N) <- n(N), not h."
    text += "".join(f"assert {'not ' * (n > 751)}e({n})." for n in range(1, 1501))
    assert_close(Reasoner.from_text(text).ask("h"), interval("81/82"))


@pytest.mark.parametrize("seed", seeds(6))
def test_simplifying_and_merging_change_no_answer(seed):
    text, query = model_and_query(chance.text("blocks", 16, seed, count=seed, size=2, rates="e-2"))
    for asked in (query, f"fails(3) | {query[3:]}"):
        plain = answer_by("diagram", [], text, asked)
        assert Reasoner.from_text(text).ask(asked)[3:5] == pytest.approx(plain[3:5], rel=2e-6)


def test_a_diagram_serves_later_queries(monkeypatch):
    text, query = model_and_query(families.text("independent_fault_tree", 200, 5))
    reasoner = Reasoner.from_text(text)
    before = reasoner.ask(query)
    monkeypatch.setattr(diagram, "build", None)
    assert (
        reasoner.ask(query, evidence=["not fails(7)"]).upper
        <= before.upper
        <= reasoner.ask(query, evidence=["fails(7)"]).upper
    )


def without_room(patch, at_first):
    """The model itself cannot be compiled, though its relaxations can."""
    solve, calls = product._solved, iter(at_first)

    def refusing(*arguments):
        if next(calls, False):
            raise product.OutOfRoom
        return solve(*arguments)

    patch.setattr(product, "_solved", refusing)


@pytest.mark.parametrize("seed", seeds(40))
def test_an_enclosure_holds_the_tight_bounds(seed, monkeypatch):
    monkeypatch.setattr("reasoner.independence.enclosing.anytime.FIRST_SIZE", 2)
    rng = random.Random(seed)
    rules, names = small_program(rng, 100)
    query, evidence, asked = question(rng, names)
    if not isinstance(wanted := vertices.bounds(rules, [], query, evidence), str):
        without_room(monkeypatch, [True])
        answer = Reasoner.from_text(vertices.text_of(rules, [])).ask(asked)
        assert answer.lower <= wanted[0] and wanted[1] <= answer.upper


@pytest.mark.parametrize(
    "text, widest",
    [
        (families.text("independent_fault_tree", 120, 3), 1e-4),
        (chance.text("mesh", 4, 0), 0.1),
        (chance.text("weather", 60, 0), 0.01),
    ],
    ids=["fault tree", "mesh", "chain"],
)
def test_out_of_room_the_answer_is_still_of_use(text, widest, monkeypatch):
    text, query = model_and_query(text)
    lower, upper = ask(text, query)
    without_room(monkeypatch, [True])
    answer = Reasoner.from_text(text).ask(query)
    assert answer.status == "partial" and "more time would not help" in answer.message
    assert lower - widest < answer.lower <= lower and upper <= answer.upper < upper + widest


def test_a_model_that_fits_no_room_says_so(monkeypatch):
    rooms = {1 << 9: 4}
    monkeypatch.setattr(diagram, "ROOMS", rooms)
    monkeypatch.setattr(portfolio, "ROOMS", rooms)
    answer = Reasoner.from_text(chance.text("mesh", 5, 0)).ask("reach(n4_4)")
    assert answer.status == "partial" and "memory" in answer.message and 0 < answer.lower < answer.upper < 1


def test_atoms_that_are_not_listed_meet_no_limit():
    text = "n(N) :- between(1, 30, N). [0.1, 0.2] :: x(N) :- n(N). independent { x(N) : n(N) }."
    text += "0.3 :: storm. uncertain odd/0."
    text += "pair :- n(N), M is N + 1, n(M), x(N), x(M). triple :- x(1), x(5), x(9)."
    (low, high), reasoner = ask(text, "pair"), Reasoner.from_text(text)
    assert result(reasoner.ask("pair ; storm")) == (Fraction(3, 10), high + Fraction(3, 10))
    assert result(reasoner.ask("pair, odd")) == (0, high)
    both = ask(text, "pair ; triple")[1]
    assert result(reasoner.ask("pair ; triple, storm")) == (low, both)


def test_queries_that_differ_only_in_their_evidence_share_no_answer():
    reasoner = Reasoner.from_text("0.7 :: a | b. [0.1, 0.3] :: b. 0.5 :: c. independent c, { a, b }.")
    assert result(reasoner.ask("b ; not a | (c ; a), b")) == (1, 1)
    assert result(reasoner.ask("b ; not a | (c ; a), not b")) == (0, 1)


def faults(count):
    text = f"n(X) :- between(1, {count}, X). [0.1, 0.2] :: f(X) :- n(X). independent {{ f(X) : n(X) }}."
    return text + "0.5 :: t <- f(X), n(X)."


def test_a_statement_that_always_holds_changes_nothing():
    assert ask(faults(12) + "1 :: f(1) ; not f(1).", "t") == ask(faults(12), "t")


def test_chance_rules_on_many_atoms_with_one_unlisted():
    """x adds most where no fault is, and least where they are many. At the least, those worlds are so many."""
    text = faults(30) + "0.001 :: x. 0.2 :: t <- x."
    left, spared, lower = Fraction(1, 1000), 0, 1 - Fraction(19, 20) ** 30
    for count in range(30, 0, -1):
        left -= (taken := min(left, comb(30, count) * Fraction(9 ** (30 - count), 10**30)))
        spared += taken / 2**count
    assert ask(text, "t") == (lower + spared / 5, 1 - Fraction(9, 10) ** 30 + Fraction(1, 5000))


def test_too_many_signals_are_enclosed(monkeypatch):
    text = "n(X) :- between(1, 10, X). 0.1 :: f(X) :- n(X). independent { f(X) : n(X) }."
    text += "P :: t <- f(X), n(X), P is 1 / (X + 1). 0.1 :: x. 0.2 :: t <- x."
    lower, upper = ask(text, "f(1) | t")
    monkeypatch.setattr(signals, "MOST_SIGNALS", 8)
    monkeypatch.setattr(mixtures, "WIDEST", 3)
    answer = Reasoner.from_text(text).ask("f(1) | t")
    assert answer.status == "partial" and lower - 0.05 < answer.lower <= lower and upper <= answer.upper < upper + 0.05
    assert lower <= answer.attained[0] <= upper


def test_many_causes_of_unknown_dependence_are_enclosed_under_evidence(monkeypatch):
    monkeypatch.setattr(wide, "KEPT_ATOMS", (1, 2))
    text = "n(X) :- between(1, 30, X). [0.05, 0.1] :: d(X) :- n(X). 0.8 :: s(X) <- d(X), n(X). 0.01 :: s(X) <- n(X)."
    answer = Reasoner.from_text(text + "0.5 :: fever <- d(X), n(X).").ask("d(1) | fever, s(1)")
    present, absent = Fraction("0.05") * Fraction("0.802") / 2, Fraction("0.95") / 100
    assert answer.status == "partial" and present / (present + absent) <= answer.lower < answer.attained[0]


@pytest.mark.parametrize("seed", seeds(20))
def test_choices_as_uncertain_atoms_enclose_the_answer(seed):
    rng = random.Random(seed)
    rules, names = small_program(rng, 300, precise=0.4)
    reasoner = Reasoner.from_text(vertices.text_of(rules, []))
    problem = reasoner.inquiry.ground(as_query(question(rng, names)[2]).statement.formula).problem
    tight, wider = [solving.solve(each, reasoner.workspace) for each in (problem, *lowering.relaxations(problem))]
    if tight.lower is not None:
        assert wider.lower - 1e-6 <= tight.lower and tight.upper <= wider.upper + 1e-6


@pytest.mark.parametrize("more", ["", "[0.4, 0.6] :: d(1) | d(1) ; d(2)."])
def test_chance_rules_on_many_alternatives(more):
    """The odds on d(1) are least when all spare weight goes to those that show the sign most."""
    text = "n(X) :- between(1, 40, X). one_of { d(X) : n(X) }. [0.02, 0.5] :: d(X) :- n(X)."
    reasoner = Reasoner.from_text(text + "P :: sign <- d(X), n(X), P is X / 40. assert sign." + more)
    assert reasoner.ask("d(1)").lower == Fraction(2, 2 * sum(range(41)) + 20 * 40)
    assert reasoner.ask("d(1)", "maxent").lower == pytest.approx(1 / sum(range(41)))
    if not more:  # the upper bound is (0.22 - e) / (16.6 + 39 e) when d(40) must have e more
        assert reasoner.narrow("d(1)").ranked[0].upper_by_lower == pytest.approx(-1 / 16.6 - 0.22 * 39 / 16.6**2)
        assert reasoner.importance("d(1)").ranked[0].atom == "d(1)"


def test_blocks_too_wide_to_list_are_enclosed():
    text = "n(X) :- between(1, 30, X). 0.01 :: f(X) :- n(X). 0.02 :: g(X) :- n(X). top :- f(X), g(X), n(X)."
    answer = Reasoner.from_text(text + "independent { f(X) : n(X) }, { g(X) : n(X) }.").ask("top")
    assert (answer.lower, answer.upper) == pytest.approx((0.0002, 0.006))


def test_evidence_on_one_block_says_nothing_of_another_beside_an_unlisted_atom():
    text = "[0.7, 1] :: a. 0.9 :: b. [0, 0.5] :: c. [0.3, 0.5] :: d. independent { a, b }, { c, d }. 0.7 :: x | d, c."
    assert ask(text, "d ; x | a, not b") == interval("0.3", 1)


def test_a_vote_over_blocks():
    """A block's members may fail all together, or only one at a time."""
    text = "site(C, S) :- between(0, 7, C), S is C mod 2. [0.01, 0.05] :: f(C) :- site(C, _)."
    text += "independent { { f(C) : site(C, S) } : site(_, S) }."
    assert ask(text, "at_least 5 { f(C) : site(C, _) }")[0] == 0
    assert ask(text, "at_least 8 { f(C) : site(C, _) }") == interval(0, "0.0025")
    assert ask(text, "at_least 1 { f(C) : site(C, _) }") == interval("0.0199", "0.36")


def test_absent_effects_tie_no_causes_together():
    text = "n(X) :- between(1, 60, X). [0.1, 0.2] :: d(X) <- n(X). [0.01, 0.02] :: f(Y) <- d(X), n(X), n(Y)."
    answer = Reasoner.from_text(text + "".join(f"assert not f({n + 1})." for n in range(10))).ask("d(1)")
    odds = Fraction(1, 9) * Fraction("0.98") ** 10, Fraction(1, 4) * Fraction("0.99") ** 10
    assert_close(answer, [each / (1 + each) for each in odds])


def test_a_count_over_many_individuals_with_a_common_cause():
    text = "p(X) :- between(1, 60, X). 0.1 :: flu <- true. 0.5 :: ill(X) <- p(X), flu. 0.2 :: ill(X) <- p(X)."
    tails = [sum(comb(60, k) * p**k * (1 - p) ** (60 - k) for k in range(20, 61)) for p in interval("0.6", "0.2")]
    assert ask(text, "at_least 20 { ill(X) : p(X) }") == interval((tails[0] + 9 * tails[1]) / 10)


def test_out_of_room_under_evidence_the_answer_is_still_of_use(monkeypatch):
    rng, parts = random.Random(1), [f"e{at}" for at in range(60)]
    text = "".join(f"{rng.randint(1, 30) / 1000} :: {part} <- true." for part in parts)
    text += "".join(f"g{at} :- {' ; '.join(rng.sample(parts, 3))}." for at in range(24))
    text += "".join(f"top :- g{at}, (g{at + 8} ; g{at + 16}), not {rng.choice(parts)}." for at in range(8))
    value, _ = ask(text, query := "g0 | top, not g1")
    without_room(monkeypatch, [True])
    monkeypatch.setattr("reasoner.independence.enclosing.anytime._sizes", lambda whole: iter([8, 16]))
    answer = Reasoner.from_text(text).ask(query)
    assert answer.status == "partial" and value / 3 < answer.lower < value < answer.upper < 3 * value


@pytest.mark.parametrize("seed", seeds(20))
def test_the_first_outer_bound_of_a_search(seed):
    rng = random.Random(seed)
    rules, names = small_program(rng, 100)
    query, evidence, asked = question(rng, names)
    if not isinstance(wanted := vertices.bounds(rules, [], query, evidence), str):
        reasoner = Reasoner.from_text(vertices.text_of(rules, []))
        model = model_of(reasoner.inquiry.ground(as_query(asked).statement.formula).problem)
        for reasoner.workspace.compiler in ("diagram", "elimination"):
            search = Minimum(next(portfolio.compilations(model, reasoner.workspace)), False, False, Deadline())
            search.relax()
            assert search.outer <= wanted[0]
            assert vertices.vertex_count(rules) > 1 or search.outer == pytest.approx(wanted[0])


def test_out_of_room_a_grid_is_bounded_by_a_blanket(monkeypatch):
    rng, rules = random.Random(1), []
    for row, column in itertools.product(range(8), repeat=2):
        parents = [f"x({x}, {y})" for x, y in ((row - 1, column), (row, column - 1)) if min(x, y) >= 0]
        for body in itertools.product(*[(parent, f"not {parent}") for parent in parents]):
            rules.append(f"{rng.randint(30, 70) / 100} :: x({row}, {column}) <- {', '.join(body) or 'true'}.")
    value, _ = ask(text := "".join(rules), query := "x(4, 4) | (x(7, 7) ; x(7, 6)), x(5, 5)")
    without_room(monkeypatch, [True])
    monkeypatch.setattr("reasoner.independence.enclosing.anytime._sizes", lambda whole: iter([8]))
    answer = Reasoner.from_text(text).ask(query)
    assert answer.status == "partial" and value - 0.1 < answer.lower < value < answer.upper < value + 0.1


def test_evidence_that_leans_one_way_bounds_the_answer_by_its_prior():
    circuit = Circuit()
    coins = {circuit.atom(): (Fraction(1, 5), Fraction(1, 4)) for _ in range(3)}
    first, *others = coins
    either = circuit.any_of([first, circuit.all_of(others)])

    def bounds(evidence):
        return Ratio(circuit, first, [evidence], coins).narrowed(lambda node, size: coins.get(node, (0, 1)), 1)

    assert bounds(circuit.any_of([circuit.both(first, others[0]), others[1]]))[0] == Fraction(1, 5)
    assert bounds(-circuit.both(either, others[0]))[1] == Fraction(1, 4)
