"""Rules against clingo, and the time from text to a ground Problem. All inputs are generated."""

import random
from fractions import Fraction
from importlib.util import find_spec
from itertools import product

from benchmarks.measure import check, timed

REACHES = "reaches(X, Y) :- next(X, Y). reaches(X, Z) :- {}."
CUT_OFF = "cut_off :- next(X, _), next(Y, _), not reaches(X, Y). whole :- not cut_off."
STEPS = {"left": "reaches(X, Y), next(Y, Z)", "right": "next(X, Y), reaches(Y, Z)"}


def rules(bench):
    """Whole processes. On a ring of n, n * n facts are derived."""
    yield "Input", "Time", "Memory", "clingo", "Ratio of times"
    for side, size in [("left", 600), ("right", 600), ("left", 1000)]:
        shared = REACHES.format(STEPS[side]) + CUT_OFF
        text = f"next(X, Y) :- between(0, {size - 1}, X), Y is (X + 1) mod {size}. {shared} ?- whole."
        ours = bench.python("-m", "reasoner", "run", bench.file("ring.kb", text), "--json")
        check(ours.answers[0]["lower"] == 1, "ring")
        peer = "not installed", ""
        if find_spec("clingo"):
            path = bench.file("ring.lp", f"next(X, (X + 1) \\ {size}) :- X = 0..{size - 1}. {shared} #show whole/0.")
            theirs = bench.python("-m", "clingo", path)
            check("whole" in theirs.output, "clingo")
            peer = theirs.time, f"{ours.seconds / theirs.seconds:.1f}"
        yield f"a ring of {size:,}, {side} recursion", ours.time, ours.memory, *peer


def hidden_chain(n, rng):
    text = f"step(S, T) :- between(1, {n}, T), S is T - 1. 0.5 :: rain(0) <- true."
    text += "0.7 :: rain(T) <- step(S, T), rain(S). 0.3 :: rain(T) <- step(S, T), not rain(S)."
    text += "0.9 :: umbrella(T) <- step(_, T), rain(T). 0.2 :: umbrella(T) <- step(_, T), not rain(T)."
    text += "".join(f"assert {rng.choice(['', 'not '])}umbrella({t})." for t in range(1, n + 1))
    return text, f"rain({n // 2})", lambda problem: (len(problem.mechanisms), len(problem.evidence)) == (2 * n + 1, n)


def bayesian_network(n, rng):
    text = ""
    for node in range(n):
        parents = [node - 1, *rng.sample(range(node - 1), rng.randint(0, node > 1))] if node else []
        for states in product("abc", repeat=len(parents)):
            weights = [rng.randint(1, 400), rng.randint(1, 400)]
            weights.append(1000 - sum(weights))
            heads = (f"{weight}/1000 :: v{node}({state})" for weight, state in zip(weights, "abc", strict=True))
            body = ", ".join(f"v{parent}({state})" for parent, state in zip(parents, states, strict=True))
            text += f"one_of {{ {', '.join(heads)} }} <- {body or 'true'}.\n"
    rows = text.count("\n")
    return text, f"v0(a) | v{n - 1}(b)", lambda problem: sum(len(each.choices) for each in problem.mechanisms) == rows


def lottery(n, rng):
    text = f"player(P) :- between(1, {n}, P). one_of {{ wins(P) : player(P) }}. ticket. fair."
    text += f"mass ticket {{ 0.1 :: wins(1). 0.9 :: not wins(1). }} mass fair {{ 1/{n} :: wins(P) :- player(P). }}"
    return text, "wins(1)", lambda problem: [len(each.members) for each in problem.constraints] == [n, 2, n]


def asserted_weights(n, rng):
    weights = [Fraction(rng.randint(10, 99), 100) for _ in range(n)]
    text = "".join(f"assert {weight} :: x{at + 1} | x{at}." for at, weight in enumerate(weights))
    return text, "x1 | x0", lambda problem: [each.lower for each in problem.constraints] == weights


def asserted_rates(n, rng):
    text = "crisp rate/2. P :: fails(C) :- rate(C, P)." + "".join(f"assert rate({at}, {at}/{n})." for at in range(n))
    return text, "fails(1)", lambda problem: [each.lower for each in problem.constraints] == [Fraction(1, n)]


def grounding(bench):
    """In one process, with no solving. The check is on the Problem."""
    from reasoner import Reasoner
    from reasoner.api import as_query

    yield "Input", "Loading", "Grounding", "Grounding again"
    for shape, sizes in [
        (hidden_chain, (1000, 10_000)),
        (bayesian_network, (37, 450)),
        (lottery, (100_000,)),
        (asserted_weights, (2000, 20_000)),
        (asserted_rates, (2000, 20_000)),
    ]:
        for size in sizes:
            text, query, is_right = shape(size, random.Random(bench.seed))
            loading, reasoner = timed(Reasoner.from_text, text)
            runs = [timed(reasoner.inquiry.ground, as_query(query).statement.formula) for _ in range(2)]
            check(all(is_right(grounded.problem) for _, grounded in runs), shape.__name__)
            times = (f"{1000 * seconds:,.1f} ms" for seconds in (loading, runs[0][0], runs[1][0]))
            yield f"{shape.__name__.replace('_', ' ')}, {size:,}", *times
