"""`usually`, `inherit` and `maxent`."""

import csv
import random
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from kb.language.printer import show
from reasoner import Reasoner
from reasoner.api import as_query
from reasoner.modes.inherit import lexicographic
from reasoner.modes.maxent.entropy import joint
from reasoner.outcome import Outcome
from tests import oracle
from tests.oracle import Conditional, Formula
from tests.support import MODELS, ask, interval, random_case, result, seeds

INFOCF = MODELS / "infocf"


def taxonomy_case(seed):
    """Classes with clashing properties, so that inheritance has choices to make."""
    rng = random.Random(seed)
    a, b, c, p, q = map(oracle.atom, "abcpq")
    statements = [Conditional(a, b, *interval(1)), Conditional(rng.choice([a, b]), c, *interval(1), rng.random() < 0.5)]
    for _ in range(rng.randint(3, 5)):
        weight = rng.choice([(*interval(1), True), (*interval(1), True), interval("0.8", 1), interval("0.6", "0.9")])
        statements.append(Conditional(rng.choice([p, ~p, q, ~q]), rng.choice([a, b, c, c, p & a]), *weight))
    query, evidence = rng.choice([p, q, p & q]), rng.choice([b, c, b & c, c & ~p, a & q])
    return (
        (statements, query, evidence),
        "".join(s.text for s in statements) + "uncertain p/0, q/0.",
        f"{query.text} | {evidence.text}",
    )


def mixed_case(seed):
    return (
        taxonomy_case(seed)
        if seed % 2
        else random_case(seed, (3, 4), (2, 6), usually=[1.0, 0.5, 0.0][seed % 3], strict=0.1)
    )


@pytest.mark.parametrize("seed", seeds(80))
def test_bounds_and_inherit_agree_with_the_oracle(seed):
    case, text, query = mixed_case(seed)
    reasoner = Reasoner.from_text(text)
    bounds, inherited = (result(reasoner.ask(query, mode)) for mode in ("bounds", "inherit"))
    assert bounds == oracle.bounds(*case)
    assert inherited == oracle.inherit(*case)
    assert bounds == inherited or bounds[0] <= inherited[0] <= inherited[1] <= bounds[1]


@pytest.mark.parametrize("seed", seeds(40))
def test_usually_is_the_limit_of_weights_near_one(seed):
    (conditionals, query, evidence), text, asked = mixed_case(seed)
    near = [Conditional(c.then, c.given, 1 - Fraction(1, 10**30), c.upper) if c.usually else c for c in conditionals]
    limit, approach = ask(text, asked), oracle.bounds(near, query, evidence)
    if isinstance(limit, str):
        assert isinstance(approach, str) or oracle.bounds(conditionals, query, evidence) == limit
    else:
        assert max(abs(x - y) for x, y in zip(limit, approach, strict=True)) < 1e-9


@pytest.mark.parametrize("seed", seeds(40))
def test_leaving_out_idle_conditionals_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr(lexicographic, "LIGHTENED_FROM", 0)
    case, text, query = taxonomy_case(seed) if seed % 2 else random_case(seed, (3, 4), (3, 6), usually=0.15)
    assert ask(text, query, "inherit") == oracle.inherit(*case)


@pytest.mark.parametrize("seed", seeds(30))
def test_candidates_under_many_strict_statements(seed):
    case, text, query = random_case(seed, (4, 4), (4, 7), strict=0.4)
    assert ask(text, query, "inherit") == oracle.inherit(*case)


RISKS = """
1 :: woman | carrier.  1 :: woman | cancer.  1 :: woman | older.  1 :: carrier | brca1.
[0, 0.123] :: cancer | woman.  [0.6, 0.8] :: cancer | brca1.
[0.3, 0.4] :: older | woman.  [0.7, 0.9] :: lump | cancer.
"""


@pytest.mark.parametrize(
    "evidence, wanted",
    [
        ("brca1, older", ("0.6", "0.8")),
        ("brca1, woman", ("0.6", "0.8")),
        ("older", (0, "0.123")),
        ("brca1, lump", (0, 1)),  # a symptom still rules out the base rates
    ],
)
def test_a_class_does_not_override_its_subclass(evidence, wanted):
    assert ask(RISKS, f"cancer | {evidence}", "inherit") == interval(*wanted)


def greatest_entropy(conditionals, query, evidence):
    worlds, linked = oracle.relevant(conditionals, query, evidence)
    linked = [Conditional(c.then, c.given, *interval("0.99", 1)) if c.usually else c for c in linked]
    worlds = [w for w in worlds if oracle.can_happen(worlds, linked, Formula("", w.__eq__, frozenset()))]
    if not any(map(evidence.holds, worlds)):
        return "impossible" if worlds else "inconsistent"
    rows = np.array([[0] * len(worlds), *(row for each in linked for row in each.rows(worlds))], float)

    def dual(multipliers):
        scores = multipliers @ rows
        return logsumexp(scores), rows @ np.exp(scores - logsumexp(scores))

    options = {"ftol": 0, "gtol": 1e-13, "maxiter": 10**4}
    found = minimize(
        dual, np.zeros(len(rows)), jac=True, bounds=[(0, None)] * len(rows), method="L-BFGS-B", options=options
    )
    weights = np.exp(found.x @ rows - found.fun)
    return weights @ list(map((query & evidence).holds, worlds)) / (weights @ list(map(evidence.holds, worlds)))


@pytest.mark.parametrize("seed", seeds(60))
def test_maxent_agrees_with_a_general_optimiser(seed):
    case, text, query = random_case(seed, (3, 4), (2, 5), usually=0.15 * (seed % 2))
    answer, wanted = Reasoner.from_text(text).ask(query, "maxent"), greatest_entropy(*case)
    if isinstance(wanted, str):
        assert answer.status == wanted
        return
    assert answer.status == "approximate"
    assert answer.lower == answer.upper == pytest.approx(wanted, abs=2e-5)
    if "usually" not in text:
        lower, upper = ask(text, query)
        assert lower - 1e-7 <= answer.lower <= upper + 1e-7


@pytest.mark.parametrize(
    "text, query, wanted",
    [
        ("1e-40 :: a. 0.3 :: b | a.", "a, b", Fraction(3, 10**41)),
        ("[1e-400, 2e-400] :: a. 0.3 :: b | a.", "a", Fraction(2, 10**400)),
        ("1e-12 :: d. 0.99 :: t | d. 1e-15 :: t | not d.", "not d | t", Fraction(1, 991)),
        ("0.5 :: a. 0.499999 :: a, b.", "a, not b", Fraction(1, 10**6)),
        ("0.5 :: a. 0.499999999999999999999 :: a, b.", "a, not b", Fraction(1, 10**21)),
        ("0.5 :: a. 0.499999999999 :: a, b. 0.3 :: c | a. 0.3 :: c | a, b.", "c | a, not b", Fraction(3, 10)),
    ],
)
def test_maxent_keeps_the_digits_of_small_probabilities(text, query, wanted):
    assert abs(Reasoner.from_text(text).ask(query, "maxent").lower / wanted - 1) < 1e-6


@pytest.mark.parametrize("seed", seeds(15))
def test_joint_cells_are_what_maxent_answers(seed):
    _, text, _ = random_case(seed, (3, 4), (2, 5), usually=0.1)
    reasoner = Reasoner.from_text(text + " 1e-30 :: rare | a.")
    grounded = reasoner.inquiry.ground(as_query("a, b, rare").statement.formula)
    nodes = {show(atom): node for node, atom in grounded.names.items()}
    cells = joint(grounded.problem, [nodes["a"], -nodes["b"], nodes["rare"]], reasoner.workspace)
    if isinstance(cells, Outcome):
        assert cells.status == reasoner.ask("a, b", "maxent").status == "inconsistent"
        return
    for index, cell in ((index, cells.get(index, 0)) for index in range(8)):
        query = ", ".join("not " * (not (index ^ 2) >> bit & 1) + name for bit, name in enumerate(["a", "b", "rare"]))
        assert abs(cell - reasoner.ask(query, "maxent").lower) <= cell / 10**5


def test_maxent_on_a_chain_of_many_tables():
    text = "0.5 :: x(0). 0.9 :: x(M) | x(N) :- step(N, M). 0.3 :: x(M) | not x(N) :- step(N, M)."
    answer = Reasoner.from_text(text + "step(N, M) :- between(0, 199, N), M is N + 1.").ask("x(3)", "maxent")
    assert answer.lower == pytest.approx(0.75 - 0.25 * 0.6**3, abs=1e-7)


def test_maxent_names_a_width_that_it_cannot_hold():
    text = "n(N) :- between(1, 25, N). [0.1, 0.9] :: x(A) | x(B) :- n(A), n(B), A < B."
    answer = Reasoner.from_text(text).ask("x(1)", "maxent")
    assert answer.status == "unsupported"
    assert "width 25" in answer.message


def test_many_diamonds_need_no_listing_of_best_sets():
    text = "n(N) :- between(1, 25, N). usually :: p(N) | q :- n(N). usually :: not p(N) | r :- n(N). usually :: s | q."
    assert ask(text, "s | q, r", "inherit") == interval(1)
    assert ask(text, "p(7) | q, r", "inherit") == interval(0, 1)


def test_a_certainty_that_rests_on_usually_is_marked():
    reasoner = Reasoner.from_text("usually :: flies | bird. 1 :: animal | bird.")
    assert [reasoner.ask(f"{name} | bird").in_the_limit for name in ("flies", "not flies", "animal")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    "mode, extra", [("inherit", ""), ("maxent", "[0.4, 1] :: a, b."), ("bounds", "usually :: a | c.")]
)
def test_independence_is_never_ignored(mode, extra):
    answer = Reasoner.from_text(f"0.5 :: a. 0.5 :: b. independent a, b. {extra}").ask("a, b", mode)
    assert answer.status == "unsupported"
    assert "independent a, b" in answer.message


@pytest.mark.skipif(not INFOCF.is_dir(), reason="InfOCF's example files are not here")
@pytest.mark.parametrize("mode, column", [("bounds", "p_entailment"), ("inherit", "lexicographic")])
def test_agrees_with_infocf(mode, column):
    expected = defaultdict(list)
    with (INFOCF / "expected.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            expected[row["base"], row["queries"]].append(row[column] == "True")
    for files, entailed in expected.items():
        answers = Reasoner().run(*(INFOCF / name for name in files), mode=mode)
        assert [answer.status == "impossible" or answer.lower == 1 for answer in answers] == entailed, files
    assert sum(map(len, expected.values())) == 667
