"""ProbLog itself is the oracle."""

import random

import problog
import pytest
from problog.errors import InconsistentEvidenceError, ProbLogError
from problog.eval_nodes import NegativeCycle
from problog.program import PrologString

from reasoner import InputError, Reasoner
from tests.support import interval, result, seeds


def theirs(text):
    found = problog.get_evaluatable("ddnnf").create_from(PrologString(text)).evaluate()
    return {str(query).replace("\\+", "not"): value for query, value in found.items() if value > 1e-12}


def ours(answers):
    assert answers and all(each.settled and each.upper - each.lower < 1e-9 for each in answers.values())
    return {query.replace(" ", ""): float(each.lower) for query, each in answers.items() if each.lower > 1e-12}


PEOPLE = "p(1). p(2). p(3). 0.3::f(X) :- p(X). 0.6::g(1). 0.5::g(2). "
IDIOMS = [
    "0.3::a. 0.3::a. b <- not a. c :- not(a), true. d :- fail. query(a). query(b). query(c). query(d). query(\\+a).",
    "0.5::coin(_). same(X, X). q :- coin(1), coin(2), coin(1), same(a, a). query(q). query(coin(x)).",
    "1/3::a; (1/0x10)::b; 1-0.5::c. 0.5**2::d. exp(-1)::e. query(a). query(b). query(c). query(d). query(e).",
    "; ".join(f"0.16666666666666667::d({n})" for n in range(6)) + ". query(d(_)).",
    "w(a, 3). w(b, 1). P::x(K) :- w(K, N), P is N/4. 1/N::y(K); 1-1/N::z(K) :- w(K, N). query(x(_)). query(z(a)).",
    "P::flip(P). q :- flip(0.3), flip(0.4). query(q).",
    "0.5::a(1). 0.5::a(2). 0.4::\\+a(X) :- b(X). b(2). 0.9::c. \\+c :- a(1). query(a(X)). query(c).",
    PEOPLE + "none :- \\+ g(X). lone :- \\+ (f(X), g(X)). query(none). query(lone).",
    PEOPLE + "all :- forall(p(X), f(X)). query(all).",
    PEOPLE + "q(X) :- \\+ g(Y), p(Y), X = Y. r(X) :- p(X), \\+ (g(Y), Y > X). query(q(X)). query(r(X)).",
    PEOPLE + "0.5::q :- f(_). 0.5::r :- f(1); f(2). 0.5::s :- \\+ g(_). query(q). query(r). query(s).",
    PEOPLE + "h(X) :- f(X); g(X). query(h(X)) :- g(X). query(f(X)) :- p(X), X > 2. evidence(h(1)).",
    PEOPLE + "q :- f(X), g(X). evidence(f(X), true) :- p(X), X < 2. evidence(\\+ g(2)). evidence(q, none). query(q).",
    PEOPLE + "seen(1, true). seen(2, false). evidence(f(X), V) :- seen(X, V). evidence(p(1)). query(f(_)).",
    PEOPLE + "q :- f(X), g(X). evidence(g(_), true). query(q).",
    "e(0). e(N) :- N > 0, succ(M, N), \\+ e(M). 0.5::q(N) :- between(1, 4, N), e(N). query(q(_)).",
    "n(-7). n(5). q(A, B, C) :- n(X), A is X // 2 + X mod 3, B is abs(X) * min(X, 1), C is -X ** 2. query(q(_,_,_)).",
    "n(-2.5). n(1.5). q(A, B, C) :- n(X), A is floor(X), B is ceiling(X), C is truncate(X) + sign(X). query(q(_,_,_)).",
    "n(a). n(2). q(X) :- n(X), atom(X), X \\= b. r(Z) :- n(X), number(X), plus(X, 3, Z). query(q(_)). query(r(_)).",
    ":- use_module(library(lists)). 0.5::c(X) :- member(X, [a, b]). q :- call(c, a), call(c(b)). query(q).",
    "s(\"ab\"). 0.5::t('A b'). q :- s(\"ab\"), t('A b'), \\+ s(ab). /* c */ query(q). % d",
    ":- unknown(fail). 0.5::a. q :- a; b. unreached :- c. query(q).",
    "0.5::a. unreached :- nothing. 0.2::mass. 0.1::independent :- mass. query(a). query(independent).",
    "0.5::e(1, 2). 0.5::e(2, 3). path(X, X). path(X, Y) :- e(X, Z), path(Z, Y). query(path(1, _)).",
    PEOPLE + "query(\\+ g(_)).",
    PEOPLE + "q(X) :- p(X), \\+ (g(Y), X > Y; p(7)). query(q(_)).",
    "n(-2). n(0). n(5). q(Y) :- n(X), Y is 2 ** X + X ^ 2. 0.9 ** X::r(X) :- n(X), X > 0. query(q(_)). query(r(_)).",
    "n(0.5). n(1.5). n(-2.5). n(-2.6). n(2.4). q(X, Y) :- n(X), Y is round(X). query(q(_, _)).",
    "next(X, Y) :- succ(X, Y). q(X, Y) :- next(X, 4), next(4, Y), plus(1, 1, 2), \\+ plus(1, 2, 1). query(q(_, _)).",
    "rate(a, 0.001). rate(b, 2e-5). P::fails(X) :- rate(X, R), P is 1 - exp(-R * 100). query(fails(_)).",
    "t(3). t(40). 1 - exp(-((T / 50) ** 1.5))::worn(T) :- t(T). 1 / (1 + e ** (-T))::s(T) :- t(T). query(worn(_)).",
    "n(2). n(9). P::q(X) :- n(X), sqrt(X) > 1.2, P is min(log(X) / 2, abs(sin(X))). query(q(_)).",
    "w(1, 0.16666666666666667, 0.8333333333333334). w(2, 0.2, 0.3). P::a(K); Q::b(K) :- w(K, P, Q). query(b(_)).",
    "n(1). n(2). n(3). sin(X) ** 2::a; cos(X) ** 2::b :- n(X). query(b).",
    "w(a, 1/3). P::x(K) :- w(K, P). query(x(a)).",
    ":- use_module(library(apply)). 0.5::dynamic. 0.3::op(*). 0.1::op(mod). dynamic :- op(_). query(dynamic).",
    ":- use_module(library(lists)). " + PEOPLE + "q :- g(X), memberchk(X, [2, 3]). query(q).",
]


@pytest.mark.parametrize("text", IDIOMS, ids=range(len(IDIOMS)))
def test_idioms(text, write, run):
    assert ours(run(write("a.pl", text))) == pytest.approx(theirs(text))


def test_a_query_has_the_instances_that_something_derives(write, run):
    text = "#!/usr/bin/env problog\n0.5::e(1, 2). 0.5::e(2, 3). two(X, Y) :- e(X, Z), e(Z, Y). query(two(_, _))."
    assert list(run(write("a.pl", text))) == ["two(1, 3)"]


def test_a_query_of_an_uncertain_predicate_has_all_its_instances(write, run):
    paths = write("a.kb", "n(1). 0.2 :: u(X) :- n(X)."), write("a.pl", "q(X) :- u(X). query(q(_)).")
    assert ours(run(*paths)) == {"q(1)": 0.2}
    with pytest.raises(InputError, match="u/1 rests on an uncertain predicate"):
        run(paths[0], write("a.pl", "query(n(X)) :- u(X)."))


def test_output_gets_a_warning(write):
    with pytest.warns(match="prints nothing"):
        answers = Reasoner().run(write("a.pl", "0.5::g(2). q(X) :- g(X), write(f(X)). query(q(_))."))
    assert ours({each.query: each for each in answers}) == {"q(2)": 0.5}


def random_program(rng):
    """Positive recursion is allowed, but negation only reaches back."""

    def literal(level):
        other = rng.randint(0, level)
        negated = other < level and rng.random() < 0.4
        terms = "XY1" + "_" * (other < level)  # ProbLog can take minutes on a recursion through `_`
        return "\\+ " * negated + f"p{other}({rng.choice(terms)})"

    lines = ["e(1, 2). e(2, 1). e(2, 3). e(3, 3). 0.3::p0(1). 0.6::p0(2); 0.3::p0(3)."]
    for level in (1, 1, 2, 2, 3):
        weight = rng.choice(["", "0.4::", "0.7::"])
        head = f"{weight}p{level}(X)" + f"; 0.2::p{level}(Y)" * (bool(weight) and rng.random() < 0.4)
        lines.append(f"{head} :- e(X, Y), {', '.join(literal(level) for _ in range(rng.randint(1, 2)))}.")
    if rng.random() < 0.6:
        lines.append(f"evidence(p{rng.randint(0, 2)}({rng.randint(1, 3)}), {rng.choice(['true', 'false'])}).")
    return "\n".join([*lines, "query(p3(X)) :- e(X, _). query(p0(1))."])


@pytest.mark.parametrize("seed", seeds(20))
def test_random_programs(seed, write, run):
    text = random_program(random.Random(seed))
    answers = run(write("a.pl", text))
    try:
        wanted = theirs(text)
    except InconsistentEvidenceError:
        assert "impossible" in [each.status for each in answers.values()]
    except NegativeCycle:
        pytest.skip("ProbLog sees a negative cycle in this stratified program")
    else:
        assert ours(answers) == pytest.approx(wanted)


@pytest.mark.parametrize(
    "text",
    [
        "query(a).",
        "0.5::a. q :- a, missing(1). query(q).",
        "0.5::f(X). q :- f(_). n(1). r :- n(X), f(X). query(q).",
        "0.4::b(1). 0.4::a(X) :- \\+ b(X). query(a(X)).",
        "0.5::a :- \\+ b. b :- \\+ a. query(a).",
        "0.6::a; 0.6::b. query(a). query(b).",
        "1.5::a. query(a).",
        "w(0.5001). P::a; 0.5::b :- w(P). query(a). query(b).",
        "a; b. query(a).",
        "0.5::a. false :- a. query(a).",
        "0.5::a. 1 < 0. query(a).",
        "0.3::x(X); 0.3::y(Y). query(x(1)).",
        "p(X) :- X > 0. q :- q. q :- p(X). query(q).",
    ],
)
def test_what_problog_refuses_is_refused(text, write):
    with pytest.raises(ProbLogError):
        theirs(text)
    with pytest.raises(InputError):
        Reasoner().run(write("a.pl", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(f(a)).", ":2:3: the function symbol f/1 is not supported"),
        ("p([a, b]).", ":2:3: a list is not supported"),
        ("p([H|T]).", ":2:3: a list is not supported"),
        ("q :- findall(X, p(X), L).", ":2:6: the built-in findall/3 is not supported"),
        ("q :- a, !.", ":2:9: the built-in !/0 is not supported"),
        ("q :- (a -> a ; a).", ":2:9: the built-in ->/2 is not supported"),
        ("q(G) :- G.", ":2:3: calling G is not supported"),
        ("q :- X \\= 1, p(X).", r":2:8: `\\=` is not supported on X, which may have no value yet"),
        ("q(X) :- \\+ p(X), p(X). r :- q(_). p(1). query(r).", r":2:9: `\\\+` is not supported on X"),
        ("q :- (p(X); a), \\+ r(X).", r":2:17: `\\\+` is not supported on X"),
        ("q(X) :- X is 2 ^ 3 * 2.", ":2:20: ProbLog takes this `.` into the exponent"),
        ("p(2/4).", ":2:4: the function symbol //2"),
        ("q(X, Y) :- Y is cot(X).", ":2:17: the function cot/1 is not supported"),
        ("q(X) :- X is 9 ** 9 ** 9.", r"\*\*/2 has no value"),
        ("t(_)::b.", ":2:1: a probability to learn"),
        ("?::b.", ":2:1: a decision"),
        (":- use_module(library(cut)). :- unknown(fail). query(cut(a)).", r":2:54: cut/1(.|\n)*library\(cut\)"),
        (":- initialization(main).", ":2:4: the directive initialization/1 is not supported"),
        ("evidence(a) :- w(1). w(X) :- e(X, Y), \\+ w(Y). e(1, 2).", ":2:1: evidence whose body recurs"),
        ("evidence(a, maybe).", ":2:1: evidence is true, false or none"),
        ("q :- " + "\\+ " * 300 + "a.", "levels of nesting"),
        ("q(X) :- X is 1" + " + X" * 300 + ".", "levels of nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_the_rest_is_refused_by_name_and_line(text, message, write):
    with pytest.raises(InputError, match=message):
        Reasoner.from_files(write("a.pl", "0.5::a.\n" + text))


def test_intervals_and_other_files(write, run):
    write("rules.pl", "[0.2, 0.4]::f(X) :- part(X). query(f(_)).")
    write("part.csv", "name\npump\n")
    answers = run(write("a.problog", ":- consult(rules)."), write("a.kb", 'include "part.csv".'))
    assert {query: result(each) for query, each in answers.items()} == {"f(pump)": interval("0.2", "0.4")}
