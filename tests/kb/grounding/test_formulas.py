"""Counting, `_` under `not`, and what is relevant whatever the query."""

import decimal
import gc
import random
import sys
from fractions import Fraction
from itertools import product

import pytest

from kb.ground.circuit import Circuit
from kb.grounding.snapshot import Snapshot
from kb.language.printer import show
from reasoner import InputError, Reasoner
from tests.kb.grounding.test_choices import formula, ground
from tests.support import ask, interval, seeds

SITES = "at(a, n). at(b, n). at(c, s). 0.1 :: f(a). 0.2 :: f(b). 0.4 :: f(c)."


@pytest.mark.parametrize("size, count", [(size, count) for size in range(6) for count in range(-1, size + 2)])
def test_the_counter_counts(size, count):
    circuit = Circuit()
    atoms = [circuit.atom() for _ in range(size)]
    literal = circuit.at_least(count, atoms)
    for world in product((0, 1), repeat=size):
        assert circuit.evaluate(literal, dict(zip(atoms, world, strict=True)), 1) == (sum(world) >= count)


@pytest.mark.parametrize("count", [3, 998])
def test_counting_costs_the_count_times_the_length(count):
    text = "n(X) :- between(1, 1000, X). uncertain f/1."
    assert len(ground(text, f"at_least {count} {{ f(X) : n(X) }}").problem.nodes) < 8000


@pytest.mark.filterwarnings("error::reasoner.InputWarning")
@pytest.mark.parametrize(
    "more, query, wanted",
    [
        ("", "at_least 2 { f(a), f(a) }", interval(0)),
        ("", "at_least 1 { f(X) : at(X, n) }, not at_least 1 { f(X) : at(X, s) }", interval(0, "0.3")),
        ("", "at_least 2 { at(a, n), at(a, s), at(c, s) }", interval(1)),
        ("", "at_least 1 { at_least 2 { f(X) : at(X, S) } : at(_, S) }", interval(0, "0.1")),
        ("down(S) :- at_least 1 { f(X) : at(X, S) }.", "down(n)", interval("0.2", "0.3")),
        ("need(n, 2). down :- need(S, K), at_least K { f(X) : at(X, S), X \\= c }.", "down", interval(0, "0.1")),
        ("0.25 :: at_least 1 { f(X) : at(X, S) } :- at(a, S).", "f(a), f(b)", interval("0.05")),
        ("defined d/1. d(S) :- at_least 1 { f(X) : at(X, S) }. 0.2 :: d(n).", "f(b) | f(a)", interval(1)),
        ("0 :: at_least 2 { f(X) : at(X, _) }.", "f(a) ; f(c)", interval("0.5")),
        ("assert at_least 2 { f(X) : at(X, n) }.", "f(a)", interval(1)),
        ("assert not f(_).", "f(a)", interval(0)),
        ("0.5 :: not f(_).", "f(a) ; f(b) ; f(c)", interval("0.5")),
        ("1 :: ok | not f(_).", "ok", interval("0.3", 1)),
        ("", "f(a) | not at(a, _)", "impossible"),
        ("", "f(a), not at(d, _)", interval("0.1")),
    ],
)
def test_counting_and_wildcards_wherever_they_stand(more, query, wanted):
    (answer,) = Reasoner.from_text(SITES + more).ask_all(query)
    assert ((answer.lower, answer.upper) if answer.status == "exact" else answer.status) == wanted


def test_a_wildcard_in_evidence_is_no_constant():
    answers = Reasoner.from_text("[0, 1] :: f(a). assert not f(_).").ask_all("f(X)")
    assert [(answer.query, answer.upper) for answer in answers] == [("f(a)", 0)]


def test_a_named_variable_under_not_is_another_statement():
    text = "[0, 1] :: f(a), f(b). 0.5 :: not f(X). assert 0.5 :: not f(_)."
    assert ask(text, "f(a), f(b)") == interval("0.5")


def test_a_comprehension_links_only_its_members():
    grounded = ground(SITES + "0.25 :: at_least 1 { f(X) : at(X, n) }.", "f(c)")
    assert [show(each.statement) for each in grounded.instances] == ["0.4 :: f(c)"]


@pytest.mark.parametrize(
    "more, words",
    [
        ("d :- at_least 1 { f(X) : f(X) }.", "guard must be crisp"),
        ("assert at_least 1 { f(X) : f(X) }.", "guard must be crisp"),
        ("0.5 :: g :- at_least 1 { at(a, n) }.", "cannot stand in a guard"),
        ("n(X) :- between(1, 3000, X). assert at_least 1500 { f(X) : n(X) }.", "limit of"),
        ("assert f(Sam).", "variable Sam"),
        ("assert f(_) ; f(a).", "variable _"),
    ],
)
def test_bad_input(more, words):
    with pytest.raises(InputError, match=words):
        Reasoner.from_text(SITES + more)


def test_a_weight_on_the_defined_atom_that_is_asked_about():
    text = "defined wet/1. 0.3 :: rain. out(lawn). wet(X) :- rain, out(X). 0.2 :: wet(car). slow :- wet(car) ; rain."
    assert ask(text, "wet(car)") == ask(text, "slow") == "inconsistent"
    assert ask(text, "wet(lawn)") == interval("0.3")


@pytest.mark.parametrize(
    "evidence",
    ["assert a, not a.", "a. not a.", "assert a. assert not a.", "seen. a :- seen. not a.", "d :- a. a. assert not d."],
)
def test_evidence_that_contradicts_itself_is_relevant(evidence):
    assert ask(f"0.3 :: a. 0.5 :: b. {evidence}", "b") == "impossible"


@pytest.mark.parametrize("seed", seeds(60))
def test_unrelated_evidence_is_relevant_just_when_it_cannot_hold(seed):
    def satisfiable(circuit, literals):
        atoms = circuit.atoms(literals)
        worlds = (dict(zip(atoms, world, strict=True)) for world in product((0, 1), repeat=len(atoms)))
        return any(all(circuit.evaluate(literal, world, 1) for literal in literals) for world in worlds)

    rng = random.Random(seed)
    clauses = [[(name, rng.random() < 0.5) for name in rng.sample("abcd", rng.choice([1, 2, 2, 2]))] for _ in range(7)]
    text = "0.5 :: q. uncertain a/0, b/0, c/0. d :- a, b."
    text += "".join(f"assert {' ; '.join('not ' * (not sign) + name for name, sign in each)}." for each in clauses)
    worlds = ({"a": a, "b": b, "c": c, "d": a and b} for a, b, c in product((False, True), repeat=3))
    possible = any(all(any(world[name] == sign for name, sign in each) for each in clauses) for world in worlds)
    base = Reasoner.from_text(text).base
    state = Snapshot(base.program, base.facts, base.observations, base.deadline, satisfiable=satisfiable)
    problem = state.ground(formula("q")).problem
    assert not problem.evidence if possible else not satisfiable(Circuit(problem.nodes), problem.evidence)


@pytest.mark.parametrize("collecting", [True, False])
def test_the_hosts_settings_change_nothing_and_stay(collecting):
    third, limit = "0." + "3" * 5000, getattr(sys, "get_int_max_str_digits", int)()
    set_limit = getattr(sys, "set_int_max_str_digits", int)
    try:
        set_limit(640)
        (gc.enable if collecting else gc.disable)()
        with decimal.localcontext(decimal.Context(prec=2, Emax=9, Emin=-9, traps=list(decimal.getcontext().traps))):
            grounded = ground(f"r({third}). P :: a :- r(Q), P is Q / 1e20.", "a")
            assert show(grounded.instances[0].statement) == f"3.{'3' * 4999}e-21 :: a"
        assert gc.isenabled() == collecting
    finally:
        set_limit(limit)
        gc.enable()
    assert grounded.problem.constraints[0].lower == Fraction(10**5000 - 1, 3 * 10**5020)
