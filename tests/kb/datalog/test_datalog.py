"""Crisp rules, against clingo."""

import random
from itertools import product

import clingo
import pytest

from reasoner import InputError, Reasoner
from tests.support import seeds

CONSTANTS = range(4)


def random_rule(rng, head, predicates):
    """`predicates` maps each name to its arity and stratum. Returns the head and the body's literals."""

    def literal(name, terms):
        args = [
            str(rng.choice(CONSTANTS)) if rng.random() < 0.1 else rng.choice(terms) for _ in range(predicates[name][0])
        ]
        return (f"{name}({', '.join(args)})" if args else name), args

    stratum = predicates[head][1]
    positive = [
        literal(rng.choice([p for p in predicates if predicates[p][1] <= stratum]), "XYZ")
        for _ in range(rng.randint(1, 3))
    ]
    bound = sorted({arg for _, args in positive for arg in args if arg.isalpha()}) or ["0"]
    body = [text for text, _ in positive]
    if rng.random() < 0.25:
        body.append(f"W is ({rng.choice(bound)} + {rng.choice(bound)}) mod 4")
        bound.append("W")
    if rng.random() < 0.4:
        body.append(
            "not " + literal(rng.choice([p for p in predicates if predicates[p][1] < stratum]), [*bound, "_"])[0]
        )
    if rng.random() < 0.3:
        body.append(f"{rng.choice(bound)} {rng.choice(['<', '>=', '!=', '='])} {rng.choice(bound)}")
    rng.shuffle(body)
    return literal(head, bound)[0], body


def random_program(rng):
    predicates = {"e": (2, 0), "f": (1, 0), "p": (2, 1), "q": (2, rng.randint(1, 2))}
    predicates |= {"r": (rng.randint(0, 3), rng.randint(1, 2)), "s": (1, rng.randint(1, 3))}
    clauses = [(f"e({x}, {y})", []) for x, y in product(CONSTANTS, repeat=2) if rng.random() < 0.3 or (x, y) == (0, 1)]
    clauses += [(f"f({x})", []) for x in rng.sample(CONSTANTS, 2)] + [("p(3, 0)", [])] * (rng.random() < 0.3)
    clauses += [random_rule(rng, head, predicates) for head in "pqrs" for _ in range(rng.randint(1, 2))]
    closures = [
        ["p(X, Y)", "e(Y, Z)"],
        ["e(X, Y)", "p(Y, Z)"],
        ["p(X, Y)", "p(Y, Z)"],
        ["e(Y, X)", "p(Y, Z)", "not f(Y)"],
    ]
    clauses += [("p(X, Z)", body) for body in rng.sample(closures, rng.randint(0, 2))]
    rng.shuffle(clauses)
    return predicates, "\n".join(f"{head} :- {', '.join(body)}." if body else f"{head}." for head, body in clauses)


def clingo_model(text):
    control = clingo.Control(["--warn=none"])
    control.add(text.replace(" is ", " = ").replace(" mod ", " \\ "))
    control.ground()
    with control.solve(yield_=True) as models:
        return {(s.name, tuple(a.number for a in s.arguments)) for s in next(iter(models)).symbols(atoms=True)}


def solutions(reasoner, query):
    return [answer.query for answer in reasoner.ask_all(query) if answer.lower]


@pytest.mark.parametrize("seed", seeds(150))
def test_agrees_with_clingo(seed):
    rng = random.Random(seed)
    predicates, text = random_program(rng)
    model, reasoner = clingo_model(text), Reasoner.from_text(text)
    for name in rng.choices(list(predicates)[2:], k=12):
        pattern = [rng.choice([*CONSTANTS, "A", "A", "B", "C"]) for _ in range(predicates[name][0])]

        def written(args, name=name):
            return f"{name}({', '.join(map(str, args))})" if args else name

        def fits(args, pattern=pattern):
            values = dict(zip(pattern, args, strict=True)) | {constant: constant for constant in CONSTANTS}
            return tuple(map(values.get, pattern)) == args

        assert solutions(reasoner, written(pattern)) == [
            written(args) for n, args in sorted(model) if n == name and fits(args)
        ]


@pytest.mark.parametrize("step", ["reach(X, Y), edge(Y, Z)", "edge(X, Y), reach(Y, Z)", "reach(X, Y), reach(Y, Z)"])
def test_closure_of_a_long_chain_from_either_end(step):
    reasoner = Reasoner.from_text(f"reach(X, Y) :- edge(X, Y). reach(X, Z) :- {step}.")
    reasoner.add_facts("edge", [(n, n + 1) for n in range(3000)])
    assert len(reasoner.ask_all("reach(0, X)")) == len(reasoner.ask_all("reach(X, 3000)")) == 3000
    assert reasoner.ask("reach(0, 3000)").lower == 1
    assert reasoner.ask("reach(3000, 0)").upper == 0


def test_a_later_fact_joins_a_transitive_predicate():
    reasoner = Reasoner.from_text("e(1, 2). p(X, Y) :- e(X, Y). p(X, Z) :- p(X, Y), p(Y, Z).")
    reasoner.tell("p(2, 3)")
    assert solutions(reasoner, "p(1, X)") == ["p(1, 2)", "p(1, 3)"]


@pytest.mark.parametrize("body", ["n(X), X \\= 0, Y is 1 / X", "Y is 1 / X, n(X), X \\= 0", "n(X), Y is 1 / X, ok(X)"])
def test_arithmetic_that_the_body_excludes_is_no_error(body):
    assert solutions(Reasoner.from_text(f"n(0). n(4). ok(4). inverse(Y) :- {body}."), "inverse(Y)") == ["inverse(0.25)"]


@pytest.mark.parametrize("rule, words", [("p(Y) :- n(X), Y is 1 / X.", "zero"), ("p(X) :- m(X), X > 3.", "ten is not")])
def test_undefined_arithmetic_is_an_error(rule, words):
    with pytest.raises(InputError, match=words):
        Reasoner.from_text(f"n(0). m(ten). {rule}").ask_all("p(A)")


def test_a_known_argument_does_not_start_endless_counting():
    reasoner = Reasoner.from_text("p(3). q(2). q(1). p(X) :- Y is X + 1, p(Y), q(X).")
    assert [reasoner.ask(f"p({n})").lower for n in (1, 5)] == [1, 0]


def test_constants_that_python_confuses_stay_apart():
    reasoner = Reasoner.from_text("p(1). p('1'). p(1.0). p(true). q(X) :- p(X).")
    assert solutions(reasoner, "q(X)") == ["q(1)", "q('1')", "q('true')"]


def test_queries_with_tests_and_wildcards():
    reasoner = Reasoner.from_text("age(ann, 17). age(bob, 40). likes(ann, tea).")
    assert solutions(reasoner, "age(P, A), A > 18") == ["age(bob, 40), 40 > 18"]
    assert solutions(reasoner, "age(P, 40), not likes(P, _)") == ["age(bob, 40), not likes(bob, _)"]
