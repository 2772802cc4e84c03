"""Crisp rules, against clingo."""

import random
from itertools import permutations, product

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


@pytest.mark.parametrize("seed", seeds(40))
def test_closures_whose_last_step_may_be_like_the_others(seed):
    rng = random.Random(seed)
    text = "".join(f"e({x}, {y}). " for x, y in product(CONSTANTS, repeat=2) if rng.random() < 0.25)
    text += "e(0, 1). f(1). g(X, Y) :- p(Y, X), f(X). " + "p(3, 0). " * (rng.random() < 0.1)
    moves = [("{0}", "e({0}, {1})"), ("{0}", "e({1}, {0}), not f({1})"), ("{0}", "g({0}, {1})"), ("2", "f({1})")]
    moves.append(("{0}", "e({0}, W), {1} is (W + 1) mod 4"))
    for at, (start, body) in enumerate(rng.sample(moves, rng.randint(1, 3))):
        text += f"p({start}, B) :- {body}. ".format("A", "B") * (not at or rng.random() < 0.8)
        text += f"p({start}, Z) :- {body}, p(Y, Z). ".format("X", "Y") * (rng.random() < 0.9)
    model = sorted(args for name, args in clingo_model(text) if name == "p")
    for column, value in product((0, 1), CONSTANTS):
        found = solutions(Reasoner.from_text(text), f"p(X, {value})" if column else f"p({value}, X)")
        assert found == [f"p{args}" for args in model if args[column] == value]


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


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("sqrt(X)", "2"),
        ("exp(-X / 4)", "0.367879441171442"),
        ("1 - exp(-X * 1e-20)", "4e-20"),
        ("log(1 + X * 1e-20)", "4e-20"),
        ("1 - pow(1 - X * 1e-13, 0.5)", "2.0000000000002e-13"),
        ("log10(pow(10, X + 1))", "5"),
        ("pow(1/3, -X) + pow(X, 0.5)", "83"),
        ("pow(-1, pow(10, 30) + 1)", "-1"),
        ("pow(0.999, X * 2500)", "0.0000451733459770486"),
        ("pow(1 - 1e-12, 1e12)", "0.367879441171258"),
        ("pow(1 + 1e-40, 1e40)", "2.71828182845905"),
        ("pow(1e-400, 1 / (X * 100))", "0.1"),
    ],
)
def test_functions(expression, value):
    assert solutions(Reasoner.from_text(f"n(4). f(Y) :- n(X), Y is {expression}."), "f(Y)") == [f"f({value})"]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("log(X - 4)", r"log\(0\) has no value"),
        ("exp(X * 1000)", "too large"),
        ("pow(X, 1e30)", "too large"),
        ("pow(X, 1e9000 + 0.5)", "too large"),
        ("pow(-X, 0.5)", "has no value"),
        ("pow(X - 4, -1)", "has no value"),
        ("sqrt(ten)", "ten is not a number"),
        ("pow(X + 1)", "cannot have arguments"),
        ("exp(" * 300 + "X" + ")" * 300, "levels of nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_a_function_without_a_value_is_an_error(expression, words):
    with pytest.raises(InputError, match=words):
        Reasoner.from_text(f"n(4). f(Y) :- n(X), Y is {expression}.").ask_all("f(Y)")


def test_the_name_of_a_function_can_be_a_predicate():
    reasoner = Reasoner.from_text("log(a). log(-1/2). log(true). exp(X) :- log(X).")
    assert set(solutions(reasoner, "exp(X)")) == {"exp(a)", "exp(-0.5)", "exp('true')"}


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


def outcome(text, query):
    try:
        return solutions(Reasoner.from_text(text), query)
    except InputError as error:
        return error.message.split()[-1]


@pytest.mark.parametrize(
    "literals, symbol",
    [
        (["n(X)", "Y is 1 / X", "Z is 2 / X"], ","),
        (["some(X)", "inverse(X, Y)", "n(Y)"], ","),
        (["none(X)", "inverses(X)"], ","),
        (["n(X)", "inverses(X)", "not some(X)"], ","),
        (["m(X)", "X > 3", "number(X)"], ","),
        (["some(4)", "inverses(7)", "1 is 1 / 0"], ";"),
    ],
)
def test_the_order_of_literals_never_decides_an_error(literals, symbol):
    text = "n(0). n(4). some(4). m(ten). m(5). crisp none/1. inverse(X, Y) :- n(X), Y is 1 / X."
    text += "inverses(Y) :- inverse(_, Y)."
    first, *others = (outcome(f"{text} p :- {symbol.join(order)}.", "p") for order in permutations(literals))
    assert all(other == first for other in others)


def test_two_undefined_literals_do_not_excuse_each_other():
    assert outcome("n(0). p :- n(X), Y is 1 / X, Z is 2 / X.", "p") == "zero"


@pytest.mark.parametrize("sum_", ["Y is X + 2", "Y is 2 + X", "Y is X - 2", "Y is 2 - X", "Y is X + 1/2"])
def test_a_sum_gives_the_same_rows_from_either_end(sum_):
    reasoner = Reasoner.from_text(f"p(X, Y) :- between(0, 5, X), {sum_}.")
    ends = [reasoner.ask_all(f"p(X, {y})") for y in [*range(-4, 9), *(n + 0.5 for n in range(6)), "ten"]]
    assert sorted(each.query for end in ends for each in end if each.lower) == sorted(solutions(reasoner, "p(X, Y)"))


@pytest.mark.parametrize("step", ["r(X, Y), e(Y, Z)", "e(X, Y), r(Y, Z)", "r(X, Y), r(Y, Z). r(9, 9)"])
def test_many_ground_calls_of_a_closure(step):
    text = f"n(X) :- between(1, 40, X). e(X, Y) :- n(X), n(Y), Y =:= X + 1. r(X, Y) :- e(X, Y). r(X, Z) :- {step}."
    found = solutions(Reasoner.from_text(text), "n(X), n(Y), X \\= Y, not r(X, Y)")
    assert len(found) == 40 * 39 // 2 and found[0].endswith("not r(2, 1)")


def test_a_symmetric_and_transitive_predicate():
    text = "same(a, b). same(c, b). same(d, e). same(X, Y) :- same(Y, X). same(X, Z) :- same(X, Y), same(Y, Z)."
    assert solutions(Reasoner.from_text(text), "same(c, X)") == ["same(c, a)", "same(c, b)", "same(c, c)"]


def test_a_long_chain_of_rules():
    text = "p0(1)." + "".join(f"p{n + 1}(X) :- p{n}(X)." for n in range(2000))
    assert solutions(Reasoner.from_text(text), "p2000(X)") == ["p2000(1)"]
    text = "p0." + "".join(f"p{n + 1} :- not p{n}." for n in range(100))
    assert solutions(Reasoner.from_text(text), "p100") == ["p100"]


CALLER_BOUND = """double(X, Y) :- Y is 2 * X. quadruple(X, Z) :- double(Y, Z), double(X, Y). big(X) :- X > 3.
n(2). n(5). fib(0, 0). fib(1, 1). fib(N, F) :- fib(A, G), fib(B, H), N > 1, A is N - 1, B is N - 2, F is G + H.
"""


@pytest.mark.parametrize(
    "query, wanted",
    [
        ("quadruple(3, Z)", ["quadruple(3, 12)"]),
        ("fib(80, F)", ["fib(80, 23416728348467685)"]),
        ("big(X), n(X)", ["big(5), n(5)"]),
        ("n(X), not big(X)", ["n(2), not big(2)"]),
    ],
)
def test_the_caller_binds_what_the_body_computes_with(query, wanted):
    assert solutions(Reasoner.from_text(CALLER_BOUND), query) == wanted


@pytest.mark.parametrize(
    "more, query, line, words",
    [
        ("", "big(X)", 1, "big/1 is called with no value for X"),
        ("", "quadruple(X, 8)", 1, "no value for X"),
        ("", "not big(_)", 1, "no value for _"),
        ("bad(Y) :- double(X, Y). worse :- bad(2).", "n(2)", 3, "double/2 is called"),
        ("0.5 :: u(X) :- big(X).", "n(2)", 3, "big/1 is called"),
    ],
)
def test_an_unbound_call_is_reported_at_the_call(more, query, line, words):
    with pytest.raises(InputError, match=words) as caught:
        Reasoner.from_text(CALLER_BOUND + more).ask_all(query)
    assert caught.value.place.line == line and (caught.value.place.file == "<text>") == bool(more)


@pytest.mark.parametrize(
    "test, wanted",
    [
        ("number(X)", ["0.5", "3"]),
        ("integer(X)", ["3"]),
        ("atom(X)", ["a"]),
        ("dif(X, 3), not fail", ["0.5", "a"]),
        ("X == a", ["a"]),
        ("number(X), X * 2 =:= 1", ["0.5"]),
        ("number(X), X =\\= 1 + 2", ["0.5"]),
    ],
)
def test_prologs_tests(test, wanted):
    reasoner = Reasoner.from_text(f"q(a). q(3). q(0.5). p(X) :- {test}, q(X).")
    assert solutions(reasoner, "p(X)") == [f"p({each})" for each in wanted]


def test_a_name_from_prolog_is_the_users_once_defined():
    assert solutions(Reasoner.from_text("number(one). q(1). q(one). p(X) :- q(X), number(X)."), "p(X)") == ["p(one)"]
    assert solutions(Reasoner.from_text("member(a, b). p(X) :- member(X, _)."), "p(X)") == ["p(a)"]
    assert solutions(Reasoner.from_text("crisp member/2. p(X) :- member(X, _)."), "p(X)") == []
    with pytest.raises(InputError, match="member/2 is not supported"):
        Reasoner.from_text("p(X) :- member(X, _).")


def test_a_host_programs_pydatalog_is_left_alone(monkeypatch):
    from pyDatalog import Logic, pyEngine, pyParser

    names = ["p0", "p1", "p2", "p", "linked", "relevant"]
    hostile = {f"{name}{tail}/{n}": lambda *_: [True] for name in names for n in (1, 2) for tail in ("", n)}
    for name, resolver in hostile.items():
        monkeypatch.setitem(pyEngine.Python_resolvers, name, resolver)
    logic = Logic()
    monkeypatch.setattr(pyParser.Thread_storage, "variables", {"X"})
    before = dict(logic.Db), pyEngine.Fresh_var.tl.counter
    text = "e(1, 2). e(2, 3). p(X, Y) :- e(X, Y). p(X, Z) :- p(X, Y), e(Y, Z). 0.5 :: a. 0.5 :: b | a :- p(1, 3)."
    assert Reasoner.from_text(text).ask("a, b").lower == 0.25
    assert Logic.tl.logic is logic and (dict(logic.Db), pyEngine.Fresh_var.tl.counter) == before
    assert pyParser.Thread_storage.variables == {"X"}
