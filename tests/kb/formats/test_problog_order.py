"""Variables that have no value yet, or never get one. The values are ProbLog's."""

import random
import warnings

import pytest
from problog.errors import ProbLogError

from reasoner import InputError, Reasoner
from tests.kb.formats.test_problog import ours, theirs
from tests.support import seeds

pytestmark = pytest.mark.filterwarnings("ignore:The use of")
FACTS = (
    ":- use_module(library(lists)). 0.3::h(1). 0.6::h(2). k(1). k(2). 0.5::a. "
    "any(_). same(X, X). some(1, _). some(2, 2).\n"
)


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("q(X, Y) :- X = Y, \\+ h(X), k(Y). query(q(_, _)).", "\\+"),
        ("q :- any(X), \\+ h(X), k(X). query(q).", "\\+"),
        ("q :- same(X, Y), X \\= 1, k(Y). query(q).", "\\="),
        ("q :- some(1, X), X == 1, k(X). query(q).", "=="),
        ("q :- member(X, [1, Y]), integer(X), k(X), k(Y). query(q).", "integer"),
        ("q :- (k(X); any(X)), forall(a, h(X)), k(X). query(q).", "forall"),
        ("q :- memberchk(1, [X, 1]), h(X). query(q).", "memberchk"),
        ("r(X) :- \\+ h(X). q :- X = Y, r(X), k(Y). evidence(q).", "\\+"),
        ("r(X) :- k(X). r(X) :- s(X). s(X) :- r(X). s(_). q :- r(X), \\+ h(X), k(X). query(q).", "\\+"),
        ("q :- \\+ (any(X), X \\= 1, h(X)). query(q).", "\\="),
        ("query(h(X)) :- any(X), X \\= 1, k(X).", "\\="),
    ],
)
def test_a_variable_that_only_looks_bound_is_refused(text, goal, write):
    with pytest.raises(InputError, match="X, which may have no value yet") as raised:
        Reasoner.from_files(write("a.pl", FACTS + text))
    assert (raised.value.place.line, raised.value.place.text) == (2, goal)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("q :- X = Y, k(Y), \\+ h(X).", 0.82),
        ("q :- same(X, Y), same(Y, 1), \\+ h(X).", 0.7),
        ("r(X, Y) :- X = Y, \\+ h(X), k(Y). q :- r(_, 1).", 0.7),
        ("q :- some(2, X), \\+ h(X).", 0.4),
        ("q :- X = Y, X == Y, h(Y).", 0.72),
        ("q :- any(X), h(X), X \\= 1.", 0.6),
        ("0.2::e(1, 3). to(X, X). to(X, Y) :- e(X, Z), to(Z, Y). q :- to(1, Y), \\+ k(Y).", 0.2),
        ("q :- a, any(_).", 0.5),
        ("q :- h(1). q :- k(1), any(Z).", 1),
        ("q :- \\+ (any(Z), h(1)).", 0.7),
    ],
)
def test_values_that_come_in_time_or_are_not_needed(text, wanted, write, run):
    text = f"{FACTS}{text} query(q)."
    assert ours(run(write("a.pl", text))) == pytest.approx({"q": wanted}) == theirs(text)


def test_a_choice_needs_all_its_values(write):
    with pytest.raises(InputError, match=r":2:18: a probabilistic rule is not supported if Z may get no value"):
        Reasoner.from_files(write("a.pl", FACTS + "0.5::q :- a, any(Z). query(q)."))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("q(X) :- X \\== 1, h(X). query(q(_)).", "is read as `true`"),
        ("q(X) :- X \\== 3, h(X). query(q(_)). query(q(1)).", "waits for X to get a value"),
        ("unasked :- any(X), \\+ h(X), k(X). q(X) :- h(X). query(q(_)).", "waits for X to get a value"),
    ],
)
def test_warnings(text, said, write):
    with pytest.warns(match=said):
        answers = Reasoner().run(write("a.pl", FACTS + text))
    assert ours({each.query: each for each in answers}) == {"q(1)": 0.3, "q(2)": 0.6} == theirs(FACTS + text)


def random_program(rng):
    def goal(level, depth):
        x, y = rng.choice("XYZ"), rng.choice("XXYYZ12")
        options = [f"h({x})", f"k({x})", f"any({x})", f"same({x}, {y})", f"some({y}, {x})", f"{x} = {y}"]
        options += [f"{x} \\= {y}", f"{x} == {y}", f"{x} is {y} + 1", *[f"p0({x}, {y})"] * 2 * level]
        if depth < 2:
            first, second = goal(level, depth + 1), goal(level, depth + 1)
            options += [f"\\+ {first}", f"\\+ {first}", f"\\+ ({first}, {second})", f"({first}; {second})"]
        return rng.choice(options)

    lines = []
    for level in (0, 1):
        body = [goal(level, 0) for _ in range(rng.randint(1, 3))]
        for variable in "XYZ":
            body.insert(rng.choice([0, rng.randint(0, len(body))]), f"k({variable})")
        lines.append(f"{rng.choice(['', '0.7::'])}p{level}(X, Y) :- {', '.join(body)}.")
    return FACTS + " ".join(lines) + " evidence(h(2), false)." * rng.randint(0, 1) + " query(p1(_, _)). query(a)."


@pytest.mark.parametrize("seed", seeds(5))
def test_random_orders_give_the_same_answer_or_none(seed, write):
    rng, compared = random.Random(seed), 0
    for text in (random_program(rng) for _ in range(30)):
        try:
            with warnings.catch_warnings(action="ignore"):
                answers, wanted = Reasoner().run(write("a.pl", text)), theirs(text)
        except (InputError, ProbLogError):
            continue
        assert ours({each.query: each for each in answers}) == pytest.approx(wanted), text
        compared += 1
    assert compared >= 10
