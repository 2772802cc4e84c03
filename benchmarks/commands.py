"""Suites that time whole processes. Each yields a header and then rows."""

import random

from benchmarks import families, references
from benchmarks.measure import ROOT, check

AGAINST_THE_BASELINE = [
    *[("dense", 30), ("dense", 140), ("survey", 60), ("rules", 80)],
    *[("band", 1000), ("band", 1500), ("band", 5000)],
    *[("survey", 100), ("rules", 150), ("dense", 250)],
]
SHAPES = [
    *[("chain", 300), ("chain", 1000), ("symptoms", 500), ("fault_tree", 300), ("independent_fault_tree", 300)],
    *[("network", 60), ("one_of", 5000), ("left_closure", 100_000), ("right_closure", 100_000)],
]


def against_the_baseline(bench):
    yield "Input", "Status", "Time", "Memory", "Baseline", "Faster by"
    for family, size in AGAINST_THE_BASELINE:
        ours, theirs = bench.product(family, size), bench.baseline(family, size)
        if theirs.finished and ours.status == "exact":
            check(all(abs(ours.answers[0][end] - theirs.answers[0][end]) < 1e-5 for end in ("lower", "upper")), family)
        ratio = f"{'' if theirs.finished else 'over '}{theirs.seconds / ours.seconds:.1f}x"
        yield f"`{family} {size}`", ours.status, ours.time, ours.memory, theirs.time, ratio


def problog_population(size, seed):
    """The nearest that ProbLog can say: point probabilities, with the exceptions written out."""
    rng = random.Random(seed)
    yield "bird(X) :- penguin(X).\nbird(X) :- eagle(X).\n0.02::flies(X) :- penguin(X).\n0.99::flies(X) :- eagle(X)."
    yield "0.92::flies(X) :- bird(X), \\+penguin(X), \\+eagle(X).\nquery(flies(X))."
    yield from (f"{rng.choice(['bird', 'penguin', 'eagle'])}(b{number})." for number in range(size))


def populations(bench):
    yield "Input", "Time", "Memory", "Against", "Ratio of times"
    problog = bench.python("-m", "problog", bench.file("birds.pl", "\n".join(problog_population(1000, bench.seed))))
    check(problog.output.count("flies(") == 1000, "ProbLog")
    small, large = bench.product("population", 10_000), bench.product("population", 100_000)
    check(len(large.answers) == 100_000 and small.status == large.status == "exact", "population")
    birds = bench.python("-m", "reasoner", "run", ROOT / "examples" / "birds.kb")
    imports = bench.python("-c", "import z3, lark, rich")
    for name, run, rival, other in [
        ("`population 10000`", small, "ProbLog on 1,000", problog),
        ("`population 100000`", large, "`population 10000`", small),
        ("`examples/birds.kb`", birds, "importing z3, lark and rich", imports),
    ]:
        yield name, run.time, run.memory, f"{rival}: {other.time}", f"{run.seconds / other.seconds:.2f}"


def shapes(bench):
    yield "Input", "Status", "Time", "Memory"
    for family, size in SHAPES:
        run = bench.product(family, size)
        check(references.is_right(family, families.text(family, size, bench.seed), size, run.answers), family)
        yield f"`{family} {size}`", run.status, run.time, run.memory


def default_reasoning(bench):
    yield "Input", "Status", "Time", "Against", "Ratio of times"
    dense = "the baseline on `dense 30`", bench.baseline("dense", 30)
    for family, size, mode, rival in [
        ("defaults", 200, "bounds", dense),
        ("defaults", 200, "inherit", dense),
        ("taxonomy", 200, "inherit", None),
        ("band", 1000, "maxent", None),
    ]:
        run, tight = bench.product(family, size, "--mode", mode), bench.product(family, size)
        for inner, outer in zip(run.answers, tight.answers, strict=True):
            check("lower" not in outer or outer["lower"] <= inner["lower"] <= inner["upper"] <= outer["upper"], family)
        name, other = rival or ("`bounds`", tight)
        yield (
            f"`{family} {size}`, `{mode}`",
            run.status,
            run.time,
            f"{name}: {other.time}",
            f"{run.seconds / other.seconds:.2f}",
        )
