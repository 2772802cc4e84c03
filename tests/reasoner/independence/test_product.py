"""Chance rules and blocks, with each method forced, against listing every vertex."""

import random
from fractions import Fraction
from functools import reduce
from itertools import combinations
from operator import or_

import pytest

from reasoner import Reasoner
from reasoner.api import as_query
from reasoner.independence import credal, polytope, solving
from reasoner.independence.enclosing import wide
from reasoner.independence.entangled import mixtures, signals
from reasoner.independence.search import extremes, rays
from reasoner.outcome import Progress
from tests import oracle
from tests.oracle import TRUE, Conditional, atom
from tests.reasoner.independence import vertices
from tests.support import result, seeds

SEARCHING, IN_FLOATS = (rays, "MOST_CELLS", 0), (extremes, "_allowance", lambda compiled: 0)
METHODS = [
    (None, []),
    ("diagram", []),
    ("diagram", [IN_FLOATS]),
    ("elimination", [SEARCHING]),
    ("elimination", [SEARCHING, IN_FLOATS]),
    ("elimination", [(rays, "MOST_CELLS", 1 << 16)]),
    ("elimination", [(rays, "MOST_CELLS", 1 << 16), IN_FLOATS]),
]


def answer_by(compiler, settings, text, query, timeout=60):
    with pytest.MonkeyPatch.context() as patch:
        for setting in settings:
            patch.setattr(*setting)
        reasoner = Reasoner.from_text(text, timeout=timeout)
        reasoner.workspace.compiler = compiler
        return reasoner.ask(query)


def assert_close(answer, wanted):
    """Outward, right to six digits, and telling even near 1."""
    assert answer.settled, answer
    for found, value, outward in ((answer.lower, wanted[0], -1), (answer.upper, wanted[1], 1)):
        assert 0 <= (found - value) * outward <= min(value / 10**6, (1 - value) / 5000), (answer, wanted)


def check(text, query, wanted, methods=METHODS):
    for compiler, settings in methods:
        answer = answer_by(compiler, settings, text, query)
        if not isinstance(wanted, str) and compiler and answer.status == "approximate":
            assert_close(answer, wanted)
        else:
            assert result(answer) == wanted, (compiler, settings)


def question(rng, names, observable=None):
    query = oracle.random_formula(rng, names, rng.choice([1, 1, 2, 4]))
    evidence = oracle.random_formula(rng, observable or names, rng.randint(1, 3)) if rng.random() < 0.75 else TRUE
    return query, evidence, f"{query.text} | {evidence.text}"


def small_program(rng, most_vertices, **options):
    while vertices.vertex_count((program := vertices.random_program(rng, **options))[0]) > most_vertices:
        pass
    return program


@pytest.mark.parametrize("seed", seeds(50))
def test_chance_rules(seed):
    rng = random.Random(seed)
    rules, names = small_program(rng, 300)
    query, evidence, asked = question(rng, names)
    check(vertices.text_of(rules, []), asked, vertices.bounds(rules, [], query, evidence))


@pytest.mark.parametrize("seed", seeds(15))
def test_weights_far_below_floating_point(seed):
    rng = random.Random(seed)
    rules, names = small_program(rng, 60)
    scales = [1 if rule.exhaustive else Fraction(1, 10 ** rng.choice([0, 9, 170, 400])) for rule in rules]
    rules = [
        vertices.Chance(rule.heads, tuple((x * scale, y * scale) for x, y in rule.weights), rule.body, rule.exhaustive)
        for rule, scale in zip(rules, scales, strict=True)
    ]
    query, evidence, asked = question(rng, names)
    check(vertices.text_of(rules, []), asked, vertices.bounds(rules, [], query, evidence))


def tied_together(rng, names):
    """A query that reads every atom, so that all the blocks are relevant."""
    query, evidence, _ = question(rng, names)
    query = query | (oracle.random_formula(rng, names, len(names)) & oracle.random_formula(rng, names, 3))
    return query, evidence, f"{query.text} | {evidence.text}"


@pytest.mark.parametrize("seed", seeds(40))
def test_blocks(seed):
    rng = random.Random(seed)
    blocks = [vertices.random_block(rng, names) for names in (rng.choice(["ab", "abc"]), "de", rng.choice(["f", "fg"]))]
    query, evidence, asked = tied_together(rng, [name for names, _ in blocks for name in names])
    text, wanted = vertices.text_of([], blocks), vertices.bounds([], blocks, query, evidence)
    check(text, asked, wanted, METHODS[:5])


@pytest.mark.parametrize("seed", seeds(12))
def test_blocks_under_a_query_that_each_atom_moves_one_way(seed):
    rng = random.Random(seed)
    blocks = [vertices.random_block(rng, names) for names in ("abc", "de", "fg")]
    literals = [rng.choice([atom(name), ~atom(name)]) for name in "abcdefg"]
    query = reduce(or_, [x & y for x, y in zip(literals, rng.sample(literals, 7), strict=True)])
    evidence = rng.choice([TRUE, atom("a"), atom("d") | atom("f")])
    wanted = vertices.bounds([], blocks, query, evidence)
    check(vertices.text_of([], blocks), f"{query.text} | {evidence.text}", wanted, METHODS[:3])


@pytest.mark.parametrize("seed", seeds(30))
def test_chance_rules_on_uncertain_atoms(seed):
    rng = random.Random(seed)
    blocks = [vertices.random_block(rng, names) for names in rng.choice([["abc"], ["ab"], ["ab", "c"]])]
    inputs = [name for names, _ in blocks for name in names]
    rules, names = small_program(rng, 8, inputs=inputs)
    query, evidence, asked = tied_together(rng, names)
    text, wanted = vertices.text_of(rules, blocks), vertices.bounds(rules, blocks, query, evidence)
    check(text, asked, wanted, METHODS[:5])
    check(text, asked, wanted, [(None, [(solving, "variables_of", no_room)])][: len(blocks) == 1])


def no_room(*arguments):
    raise solving.OutOfRoom


@pytest.mark.parametrize("seed", seeds(24))
def test_chance_rules_on_alternatives(seed):
    rng, names = random.Random(seed), "abcd"
    lows = [Fraction(rng.randint(0, 3), 10) for _ in names]
    weights = [
        Conditional(atom(x), TRUE, low, low + Fraction(rng.randint(0, 4), 10))
        for x, low in zip(names, lows, strict=True)
    ]
    weights += [oracle.random_conditional(rng, list(names))] * (seed % 3 == 0)
    exclusive = [Conditional(atom(x) & atom(y), TRUE, 0, 0) for x, y in combinations(names, 2)]
    exclusive.append(Conditional(reduce(or_, map(atom, names)), TRUE, 1, 1))
    rules, derived = small_program(rng, 6, inputs=names)
    query, evidence, asked = tied_together(rng, derived[seed % 2 :])
    wanted = vertices.bounds(rules, [(names, weights + exclusive)], query, evidence)
    check(vertices.text_of(rules, [(names, weights)]) + "one_of { a, b, c, d }.", asked, wanted, METHODS[:5])


def assert_enclosed(text, asked, wanted):
    reasoner, progress = Reasoner.from_text(text), Progress()
    problem = reasoner.inquiry.ground(as_query(asked).statement.formula).problem
    wide.enclose(problem, solving.solve, reasoner.workspace, progress)
    assert not progress.is_empty and progress.lower <= wanted[0] and wanted[1] <= progress.upper
    assert all(wanted[0] <= value <= wanted[1] for value in progress.attained or ())


@pytest.mark.parametrize("seed", seeds(24))
def test_gates_and_summaries_enclose_what_is_too_wide(seed):
    rng = random.Random(seed)
    blocks = [vertices.random_block(rng, names) for names in rng.choice([["abc"], ["abc", "de"], ["ab", "c"]])]
    rules, names = small_program(rng, 8, inputs=[name for names, _ in blocks for name in names])
    query, evidence, asked = tied_together(rng, names)
    if not isinstance(wanted := vertices.bounds(rules, blocks, query, evidence), str):
        assert_enclosed(vertices.text_of(rules, blocks), asked, wanted)


def test_a_summary_does_not_rule_out_the_exceptions_to_a_default():
    text = "usually :: not a. usually :: not b. usually :: not c. 0.5 :: seen <- a. 0.5 :: seen <- b ; c."
    assert result(Reasoner.from_text(text).ask("a | seen")) == (0, 1)
    assert_enclosed(text, "a | seen", (0, 1))


@pytest.mark.parametrize("seed", seeds(20))
def test_credal_sets_that_are_not_listed(seed):
    rng = random.Random(seed)
    blocks = [vertices.random_block(rng, "abc")] * (seed % 2)
    rules, names = small_program(rng, 12, inputs="abc" * (seed % 2))
    query, evidence, asked = tied_together(rng, names)
    wanted = vertices.bounds(rules, blocks, query, evidence)
    for compiler in ("diagram", "elimination"):
        unlisted = [(credal, "MOST_LISTED_STATES", 2), (polytope, "LISTED_ATOMS", 0)]
        answer = answer_by(compiler, unlisted, vertices.text_of(rules, blocks) + f"% {seed}", asked, timeout=3)
        if isinstance(wanted, str) or answer.status == "exact":
            assert result(answer) == wanted
        elif answer.status == "approximate":
            assert_close(answer, wanted)
        else:
            assert answer.lower <= wanted[0] and wanted[1] <= answer.upper


def product_rows(chances, worlds):
    """That the listed atoms are independent, with these probabilities."""
    rows = []
    for true in oracle.all_worlds(chances):
        share = Fraction(1)
        for name, chance in chances.items():
            share *= chance if name in true else 1 - chance
        row = [(world & chances.keys() == true) - share for world in worlds]
        rows += [row, [-each for each in row]]
    return rows


@pytest.mark.parametrize("seed", seeds(30))
def test_atoms_that_are_not_listed_may_depend_on_anything(seed, monkeypatch):
    monkeypatch.setattr(solving, "MOST_MEMBERS", 0)
    rng, listed = random.Random(seed), "abc"
    lows = {name: Fraction(rng.randint(1, 6), 10) for name in listed}
    highs = {name: low + Fraction(seed % 2 * rng.randint(0, 2), 10) for name, low in lows.items()}
    rest = vertices.random_block(rng, "xy")[1] + [oracle.random_conditional(rng, list("abx"))] * (seed % 3 == 0)
    query, evidence, asked = tied_together(rng, list("abcxy"))
    weights = [Conditional(atom(name), TRUE, lows[name], highs[name]) for name in listed]
    text = "".join(each.text for each in weights + rest) + "independent a, b, c. uncertain x/0, y/0."
    answer, worlds = Reasoner.from_text(text).ask(asked), oracle.all_worlds("abcxy")
    corners = {
        tuple(ends[name] for name, ends in zip(listed, picks, strict=True)) for picks in [[lows] * 3, [highs] * 3]
    }
    corners.add(tuple(rng.choice([lows, highs])[name] for name in listed))
    rows = [product_rows(dict(zip(listed, corner, strict=True)), worlds) for corner in corners]
    found = [oracle.tight(worlds, rest, query, evidence, each) for each in rows]
    if lows == highs:
        assert result(answer) == found[0]
    for lower, upper in [each for each in found if not isinstance(each, str)]:
        assert answer.lower <= lower and upper <= answer.upper


@pytest.mark.parametrize("seed", seeds(40))
def test_chance_rules_on_listed_and_unlisted_atoms(seed):
    rng = random.Random(seed)
    chances = {name: Fraction(rng.randint(1, 6), 10) for name in "ab"}
    rest = vertices.random_block(rng, "xy")[1] + [oracle.random_conditional(rng, list("abx"))] * (seed % 3 == 0)
    rules, names = small_program(rng, 1, inputs="abxy", precise=1)
    query, evidence, asked = tied_together(rng, names)
    weights = [Conditional(atom(name), TRUE, chance, chance) for name, chance in chances.items()]
    text = vertices.text_of(rules, [("abxy", weights + rest)]) + "independent a, b. 1 :: x ; not x ; y ; a ; b."
    worlds = oracle.all_worlds("abxy")
    rows = product_rows(chances, worlds) + [row for each in rest for row in each.rows(worlds)]
    both, seen = zip(*next(vertices.chances(rules, worlds, query, evidence)), strict=True)
    if oracle.minimise([0] * len(worlds), rows, [1] * len(worlds)) is None:
        wanted = "inconsistent"
    elif (lower := oracle.minimise(both, rows, seen)) is None:
        wanted = "impossible"
    else:
        wanted = lower, 1 - oracle.minimise([y - x for x, y in zip(both, seen, strict=True)], rows, seen)
        assert_enclosed(text, asked, wanted)
    check(text, asked, wanted, [(None, [(method, "solve", no_room)]) for method in (mixtures, signals)])
