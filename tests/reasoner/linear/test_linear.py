"""Every method of the linear core, against the oracle and against one another."""

import random
from fractions import Fraction
from functools import partial

import pytest

from benchmarks import families
from kb.deadline import Deadline
from reasoner import Reasoner
from reasoner.api import as_query
from reasoner.linear import frechet
from reasoner.linear import local_polytope as tree
from reasoner.linear.core import least
from reasoner.linear.system import ExactlyOne
from reasoner.linear.theory import pose
from reasoner.lp.highs import Highs
from reasoner.lp.program import LinearProgram
from reasoner.lp.simplex import Basis
from tests import oracle
from tests.oracle import TRUE, Conditional, Formula
from tests.support import ask, interval, random_case, result, seeds

METHODS = [
    (None, "auto", 32),
    ("worlds", "z3", 32),
    ("worlds", "highs", 32),
    ("tree", "z3", 32),
    ("tree", "highs", 32),
    ("columns", "z3", 32),
    ("columns", "highs", 32),
    ("columns", "highs", 0),  # few enough that the interior-point search runs
]


def forced(text, method, solver, few_rows):
    reasoner = Reasoner.from_text(text)
    reasoner.workspace.method, reasoner.workspace.solver, reasoner.workspace.few_rows = method, solver, few_rows
    return reasoner


def check_multipliers(system, target, given, optimum):
    """They prove the bound in every world that the certain constraints among them allow."""
    circuit, used = system.circuit, [system.constraints[at] for at in optimum.multipliers]
    atoms = circuit.atoms([target, given, *(event for each in used for event in each.events)])
    for world in oracle.all_worlds(atoms) if len(atoms) <= 6 else ():
        holds = partial(circuit.evaluate, masks=dict.fromkeys(world, 1), everywhere=1)
        if all(sum(map(holds, each.events)) == 1 for each in used if isinstance(each, ExactlyOne)):
            prices = zip(used, optimum.multipliers.values(), strict=True)
            paid = sum(m * c * holds(event) for row, m in prices if m for event, c in zip(*row[:2], strict=True))
            assert holds(given) * (holds(target) - optimum.value) >= paid
    assert all(m >= 0 or system.constraints[at].equal for at, m in optimum.multipliers.items())


def check_witnesses(reasoner, query):
    """Each bound's witness satisfies every constraint and attains the bound."""
    problem = reasoner.inquiry.ground(as_query(query).statement.formula).problem
    theory, target, given, _ = pose(problem, reasoner.workspace)
    circuit = theory.circuit
    for side in (target, -target):
        optimum = least(theory.system, side, given, reasoner.workspace)
        check_multipliers(theory.system, side, given, optimum)
        witness = optimum.witness()
        assert min(witness.weights) > 0
        assert witness.weight(circuit, circuit.both(side, given)) == optimum.value * witness.weight(circuit, given)
        for constraint in theory.system.constraints:
            if isinstance(constraint, ExactlyOne):
                assert sum(witness.worlds(circuit, event) for event in constraint.events) == witness.everywhere
            else:
                slack = sum(c * witness.weight(circuit, event) for event, c in zip(*constraint[:2], strict=True))
                assert slack == 0 if constraint.equal else slack >= 0


def check_methods(methods, text, query, wanted):
    for method in methods:
        reasoner = forced(text, *method)
        assert result(reasoner.ask(query)) == wanted, method
        if not isinstance(wanted, str):
            check_witnesses(reasoner, query)


@pytest.mark.parametrize("seed", seeds(45))
def test_every_method_agrees_with_the_oracle(seed):
    case, text, query = random_case(seed, atoms=(3, 6))
    check_methods(METHODS, text, query, oracle.bounds(*case))


@pytest.mark.parametrize("seed", seeds(30))
def test_groups_and_wide_formulas(seed):
    rng, names = random.Random(seed), list("abcdefgh")
    groups = [rng.sample(names, rng.randint(2, 5)) for _ in range(2)]
    wide = [oracle.random_formula(rng, names, size) for size in (8, 7, 6)]
    weights = [
        Conditional(wide[0], TRUE, *interval("0.2", "0.7")),
        *(oracle.random_conditional(rng, names, strict=0) for _ in "123"),
    ]
    text = "".join(f"one_of {{ {', '.join(group)} }}." for group in groups) + "".join(each.text for each in weights)
    worlds = [world for world in oracle.all_worlds(names) if all(len(world & set(group)) == 1 for group in groups)]
    wanted, query = oracle.tight(worlds, weights, wide[1], wide[2]), f"{wide[1].text} | {wide[2].text}"
    check_methods(METHODS[::2], text, query, wanted)


@pytest.mark.parametrize("seed", seeds(30))
def test_weights_far_below_floating_point(seed):
    (conditionals, query, evidence), _, asked = random_case(seed, strict=0)
    rng, tiny = random.Random(seed), []
    for each in conditionals:
        scale = Fraction(1, 10 ** rng.choice([0, 7, 12, 30, 400]))
        tiny.append(Conditional(each.then, each.given, each.lower * scale, each.upper * scale))
    text = "".join(each.text for each in tiny) + "uncertain a/0, b/0, c/0, d/0, e/0."
    wanted = oracle.bounds(tiny, query, evidence)
    for method in METHODS[2::2] + METHODS[-1:]:
        assert result(forced(text, *method).ask(asked)) == wanted, method


@pytest.mark.parametrize("family", ["band", "dense", "survey", "rules"])
@pytest.mark.parametrize("seed", seeds(2))
def test_tree_and_columns_agree_beyond_the_oracle(family, seed):
    *statements, query = families.text(family, 14, seed).splitlines()
    answers = set()
    for method in (("tree", "highs", 32), ("columns", "highs", 4)):
        reasoner = forced("\n".join(statements), *method)
        answers.add(tuple(result(reasoner.ask(each)) for each in (query, "x3, x9 | not x12", "x1 ; x14")))
        check_witnesses(reasoner, query)
    assert len(answers) == 1


@pytest.mark.parametrize("seed", seeds(4))
def test_windows_give_what_the_whole_tree_gives(seed, monkeypatch):
    *statements, query = families.text("band", 90, seed).splitlines()
    queries, text = [query, "x40 | x41, not x42", "x5 | x80", "x88"], "\n".join(statements)
    whole = [result(answer) for answer in map(Reasoner.from_text(text).ask, queries)]
    monkeypatch.setattr(tree, "WINDOWS_FROM", 0)
    monkeypatch.setattr(tree, "FIRST_WINDOW", 2)
    reasoner = Reasoner.from_text(text)
    assert [result(reasoner.ask(each)) for each in queries] == whole
    check_witnesses(reasoner, query)


@pytest.mark.parametrize("seed", seeds(30))
def test_exact_pivots_reach_the_optimum_from_any_basis(seed):
    rng = random.Random(seed)
    rows = [[rng.choice([0, 0, 1, 2, -1, -3]) for _ in range(8)] for _ in range(5)]
    normal = [rng.randint(0, 1) for _ in range(8)]
    cost = [each * rng.randint(0, 1) for each in normal]
    program = LinearProgram(8, [{j: c for j, c in enumerate(row) if c} for row in rows], cost=dict(enumerate(cost)))
    last = program.normalise({j: 1 for j, each in enumerate(normal) if each})
    wanted = oracle.minimise(cost, rows, normal)
    for columns, tight in [(set(), set()), ({8}, {last})]:
        basis = Basis(program, columns, tight, Deadline())
        basis.pivot_to_optimum()
        assert program.proved(*basis.solution()[1:]).value == (2 if wanted is None else wanted)
    assert program.proved(*Highs(program, Deadline()).solve()[1:]).value == (2 if wanted is None else wanted)


@pytest.mark.parametrize("seed", seeds(30))
def test_masses_bound_every_set_by_its_belief(seed):
    rng, names = random.Random(seed), list("ab")
    entries = [
        (oracle.random_formula(rng, names, rng.randint(1, 2)), Fraction(rng.randint(1, 4), 12)) for _ in range(3)
    ]
    weight, query = oracle.random_conditional(rng, [*names, "s"]), oracle.random_formula(rng, [*names, "s"], 2)
    text = f"mass s {{ {' '.join(f'{mass} :: {focus.text}.' for focus, mass in entries)} }}"
    text += f"{weight.text} [0, 1] :: a, b, s."
    frame, rows = oracle.all_worlds(names), []
    for chosen in oracle.all_worlds(range(len(frame))):
        inside = Formula("", lambda world, chosen=chosen: frame.index(world - {"s"}) in chosen, frozenset())
        belief = sum(mass for focus, mass in entries if all(inside.holds(w) for w in frame if focus.holds(w)))
        rows.append(Conditional(inside, oracle.atom("s"), Fraction(belief), Fraction(1)))
    assert ask(text, f"{query.text} | s") == oracle.tight(
        oracle.all_worlds("abs"), [weight, *rows], query, oracle.atom("s")
    )


@pytest.mark.parametrize("seed", seeds(30))
def test_merging_atoms_that_one_formula_reads(seed, monkeypatch):
    monkeypatch.setattr(frechet, "WORTHWHILE_FROM", 0)
    rng, names = random.Random(seed), list("abcdef")
    weights = [oracle.random_conditional(rng, [name], strict=0.05) for name in rng.sample(names, 5)]
    weights = [Conditional(each.then, TRUE, each.lower, each.upper) for each in weights]
    weights.append(oracle.random_conditional(rng, names[:3], usually=0.3))
    query = oracle.random_formula(rng, names, 5)
    evidence = rng.choice([TRUE, oracle.random_formula(rng, names, 2)])
    text = "".join(each.text for each in weights) + "".join(f"uncertain {name}/0." for name in names)
    assert ask(text, f"{query.text} | {evidence.text}") == oracle.bounds(weights, query, evidence)
    assert ask(text, f"{query.text} | {evidence.text}", "inherit") == oracle.inherit(weights, query, evidence)


def test_a_long_chain_is_exact():
    *statements, query = families.text("chain", 300).splitlines()
    assert ask("\n".join(statements), query) == (Fraction(9, 10) ** 301, 1 - Fraction(1, 20) * Fraction(9, 10) ** 300)


def test_a_large_group():
    text = "n(N) :- between(1, 600, N). one_of { wins(N) : n(N) }. [1/1200, 1/300] :: wins(N) :- n(N)."
    assert ask(text, "wins(1) | wins(1) ; wins(2) ; wins(3)") == interval("1/9", "2/3")


@pytest.mark.parametrize("seed", seeds(20))
def test_a_vote_is_merged_into_one_atom(seed, monkeypatch):
    rng = random.Random(seed)
    lows = [rng.choice([0, 1, 2, 5, 8]) for _ in range(rng.randint(3, 7))]
    text = "".join(f"[{low}/10, {low + rng.randint(0, 2)}/10] :: a{at}." for at, low in enumerate(lows)) + "0.4 :: b."
    members = [f"{rng.choice(['', '', 'not '])}a{at}" for at in rng.sample(range(len(lows)), len(lows))]
    vote = f"at_least {rng.randint(2, len(lows) - 1)} {{ {', '.join(members)} }}"
    query = rng.choice([vote, f"not {vote}", f"b | {vote}", f"{vote} ; a0, b"])
    wanted = result(Reasoner.from_text(text).ask(query))
    monkeypatch.setattr("reasoner.linear.frechet.WORTHWHILE_FROM", 0)
    assert result(Reasoner.from_text(text).ask(query)) == wanted


def test_a_wide_vote_with_no_independence():
    text = "n(X) :- between(1, 300, X). [0.1, 0.2] :: f(X) :- n(X)."
    answers = [result(Reasoner.from_text(text).ask(f"at_least {k} {{ f(X) : n(X) }}")) for k in (11, 100)]
    assert answers == [interval("2/29", 1), interval(0, "0.6")]


@pytest.mark.parametrize("seed", seeds(30))
def test_leaving_out_barren_conditionals_changes_nothing(seed, monkeypatch):
    rng, names, text = random.Random(seed), ["a", "b"], "[0.2, 0.7] :: a. uncertain b/0."
    for name in "cdefg":
        known, (one, other) = names + [name] * (rng.random() < 0.1), rng.sample(names, 2)
        anything = [oracle.random_formula(rng, known, rng.randint(1, 3)).text for _ in range(rng.choice([1, 1, 2]))]
        table = [f"{one}, {other}", f"{one}, not {other}", rng.choice([f"not {one}", f"not {one}", f"not {other}"])]
        for condition in rng.choice([anything, table]):
            weight, sign = rng.choice(["0", "0.3", "[0.6, 0.9]", "1"]), rng.choice(["", "not "])
            text += f" {weight} :: {sign}{name} | {condition}."
        names.append(name)
    query = " | ".join(oracle.random_formula(rng, names[:4], 2).text for _ in "qe")
    wanted = result(Reasoner.from_text(text).ask(query))
    monkeypatch.setattr("reasoner.linear.barren.WORTHWHILE_FROM", 0)
    assert result(Reasoner.from_text(text).ask(query)) == wanted
