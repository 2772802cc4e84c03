"""Chance rules and blocks: seeded models, and the suites that time them beside ProbLog.

python -m benchmarks.chance SHAPE SIZE [SEED] > file.kb
"""

import random
import re
import sys
from fractions import Fraction
from itertools import combinations
from math import comb

from benchmarks import families
from benchmarks.measure import check

COMPILERS = ("ddnnf", "sdd", "sddx")


def smokers(n, seed):
    """Influence between friends, with cycles. A few people have many friends."""
    r, ends = random.Random(seed), [0, 1]
    yield "friend(p0, p1). friend(p1, p0)."
    for i in range(2, n):
        for j in sorted({r.choice(ends), r.choice(ends)}):
            ends += [i, j]
            yield f"friend(p{i}, p{j}). friend(p{j}, p{i})."
    yield "person(X) :- friend(X, _)."
    yield "0.3 :: smokes(X) <- person(X).\n0.2 :: smokes(X) <- friend(X, Y), smokes(Y)."
    yield f"assert smokes(p0).\n?- smokes(p{n - 1})."


def mesh(n, seed):
    """Two-way links on an n by n grid, each up by chance."""
    for i in range(n):
        for j in range(n):
            yield from (f"link(n{i}_{j}, n{a}_{b})." for a, b in ((i + 1, j), (i, j + 1)) if max(a, b) < n)
    yield "0.6 :: up(X, Y) <- link(X, Y).\nreach(n0_0).\nreach(Y) :- reach(X), (up(X, Y) ; up(Y, X))."
    yield f"?- reach(n{n - 1}_{n - 1})."


def weather(n, seed):
    """A hidden Markov chain of n steps, each one observed."""
    r = random.Random(seed)
    yield f"step(S, T) :- between(1, {n}, T), S is T - 1.\n0.5 :: rain(0) <- true."
    yield "0.7 :: rain(T) <- step(S, T), rain(S).\n0.3 :: rain(T) <- step(S, T), not rain(S)."
    yield "0.9 :: umbrella(T) <- step(_, T), rain(T).\n0.2 :: umbrella(T) <- step(_, T), not rain(T)."
    yield from (f"assert {r.choice(['', 'not '])}umbrella({t})." for t in range(1, n + 1))
    yield f"?- rain({n // 2})."


def acquaintances(n, seed):
    """A symmetric, transitive relation over all the links among n people."""
    yield from (f"link(p{i}, p{j})." for i, j in combinations(range(n), 2))
    yield "0.2 :: knows(X, Y) <- link(X, Y).\nknows(X, Y) :- knows(Y, X).\nknows(X, Z) :- knows(X, Y), knows(Y, Z)."
    yield f"?- knows(p0, p{n - 1})."


def blocks(n, seed, count=0, size=0, rates=""):
    """A fault tree of n parts, of which `count` blocks of `size` may each fail together in any way."""
    parts = random.Random(seed).sample(range(n), n)
    yield from (f"site({part}, {at // size if at < count * size else n + at})." for at, part in enumerate(parts))
    yield "independent { { fails(P) : site(P, S) } : site(_, S) }."
    yield from (line.replace("e-7", rates or "e-7") for line in families.fault_tree(n, seed))


SHAPES = {shape.__name__: shape for shape in (smokers, mesh, weather, acquaintances, blocks)}


def text(shape, n, seed, **options):
    return "\n".join(SHAPES[shape](n, seed, **options)) + "\n"


def as_problog(model):
    model = re.sub(r"assert (.*)\.", r"evidence(\1).", re.sub(r"\?- (.*)\.", r"query(\1).", model))
    return model.replace(" <- true", "").replace("<-", ":-").replace("not ", "\\+")


def ours(bench, model, *options):
    return bench.python("-m", "reasoner", "run", bench.file("chance.kb", model), "--json", *options, patience=600)


def against_problog(bench):
    """ProbLog's time is that of its best compiler."""
    yield "Input", "Status", "Time", "Memory", "Against", "Faster by"
    runs, peers = {}, {}
    for case in [("smokers", 16), ("weather", 1000)]:
        runs[case] = run = ours(bench, model := text(*case, bench.seed))
        path, patience = bench.file("chance.pl", as_problog(model)), bench.patience
        for compiler in COMPILERS:
            theirs = bench.python("-m", "problog", "-k", compiler, path, patience=patience)
            if found := re.search(r":\s+([0-9.e-]+)\s*$", theirs.output):
                check(abs(float(found[1]) - run.answers[0]["lower"]) < 1e-6, case)
                patience = theirs.seconds
            if found or (case not in peers and not theirs.finished):
                peers[case] = theirs
        ratio = f"{'' if peers[case].finished else 'over '}{peers[case].seconds / run.seconds:.1f}x"
        yield "`{} {}`".format(*case), run.status, run.time, run.memory, f"ProbLog: {peers[case].time}", ratio
    peer = "ProbLog on `weather 1000`", peers["weather", 1000]
    for shape, size, options, (name, other) in [
        ("smokers", 25, (), peer),
        ("mesh", 7, (), peer),
        ("acquaintances", 8, (), peer),
        ("weather", 10_000, (), ("`weather 1000`", runs["weather", 1000])),
        ("weather", 1000, ("--widen", "0.01"), ("`weather 1000`", runs["weather", 1000])),
    ]:
        run = ours(bench, text(shape, size, bench.seed), *options)
        check(run.status in ("exact", "approximate"), shape)
        check(shape != "acquaintances" or Fraction(run.answers[0]["lower_exact"]) == linked(size), shape)
        label, ratio = " ".join([shape, str(size), *options]), f"{other.seconds / run.seconds:.2f}x"
        yield f"`{label}`", run.status, run.time, run.memory, f"{name}: {other.time}", ratio


def linked(n, absent=Fraction(4, 5)):
    """The chance that two given people are connected, by Gilbert's recurrence."""
    whole = [None, 1]
    for k in range(2, n + 1):
        whole.append(1 - sum(comb(k - 1, j - 1) * whole[j] * absent ** (j * (k - j)) for j in range(1, k)))
    return sum(comb(n - 2, k - 2) * whole[k] * absent ** (k * (n - k)) for k in range(2, n + 1))


def common_causes(bench):
    yield "Rates near", "Blocks", "Status", "Time", "Ratio to no block"
    for rates, near in (("e-7", "1e-6"), ("e-3", "0.01")):
        plain = ours(bench, text("blocks", 100, bench.seed, rates=rates))
        for count, size in ((1, 12), (20, 3)):
            run = ours(bench, text("blocks", 100, bench.seed, count=count, size=size, rates=rates))
            (inner,), (outer,) = plain.answers, run.answers
            check(outer["lower"] <= inner["lower"] <= inner["upper"] <= outer["upper"], "blocks")
            yield near, f"{count} of {size}", run.status, run.time, f"{run.seconds / plain.seconds:.1f}"


if __name__ == "__main__":
    print(text(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 1), end="")
