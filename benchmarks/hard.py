"""Suites on the bases of `hard_families`. Each yields a header and then rows."""

from fractions import Fraction

from benchmarks.hard_families import FAMILIES
from benchmarks.measure import check

SHAPES = [
    *[("rare", 140), ("scales", 140), ("union", 30), ("sparse_union", 60), ("grid", 15), ("grid", 25), ("cube", 6)],
    *[("rare_union", 40), ("lattice", 20), ("friends", 200), ("hindsight", 1000)],
]
CONFLICTS = [("conflicts", 100), ("diamonds", 100), ("exceptions", 50)]
CUT_SHORT = "grid", 17


def _run(bench, family, size, *options):
    lines, model = FAMILIES[family](size, bench.seed)
    path = bench.file(f"{family}.kb", "\n".join(lines))
    return bench.python("-m", "reasoner", "run", path, "--json", *options, patience=600), model


def _bounds(answer):
    return f"{answer['lower']:.6g} to {answer['upper']:.6g}"


def shapes(bench):
    """The model behind the weights is one distribution that satisfies them, so its value lies within the bounds."""
    yield "Input", "Status", "Bounds", "Time", "Memory", "Against `dense 140`"
    dense = bench.product("dense", 140)
    for family, size in SHAPES:
        run, model = _run(bench, family, size)
        (answer,) = run.answers
        check(answer["lower"] - 1e-12 <= model <= answer["upper"] + 1e-12, family)
        if family == "hindsight" and run.status == "exact":  # either kind of slip has at most size / 1000
            check(Fraction(answer["lower_exact"]) == max(0, 1 - Fraction(size, 1000)), family)
        elif family != "friends":
            check(answer["upper"] - answer["lower"] < 1 or family in ("grid", "cube", "lattice"), family)
        ratio = f"{run.seconds / dense.seconds:.1f}x"
        yield f"`{family} {size}`", run.status, _bounds(answer), run.time, run.memory, ratio


def cut_short(bench):
    """What is proved and attained within parts of the time that the exact answer takes."""
    yield "Input", "Timeout", "Status", "Bounds", "Least attained"
    whole, _ = _run(bench, *CUT_SHORT)
    (exact,), name = whole.answers, f"`{CUT_SHORT[0]} {CUT_SHORT[1]}`"
    for share in (0.5, 0.7, 0.9):
        (answer,) = _run(bench, *CUT_SHORT, "--timeout", timeout := round(share * whole.seconds, 1))[0].answers
        attained = answer.get("attained_lower", 1)
        check(answer["lower"] <= exact["lower"] <= attained and exact["upper"] <= answer["upper"], "a partial answer")
        yield name, f"{timeout} s", answer["status"], _bounds(answer), f"{attained:.6g}" if attained < 1 else ""
    yield name, f"none: {whole.time}", exact["status"], _bounds(exact), ""


def conflicting(bench):
    """Two classes of one rank leave the hull of their intervals, and a subclass keeps its own."""
    yield "Input", "Status", "Bounds", "Time"
    allowed = {"conflicts": {(0.1, 0.2), (0.8, 0.9), (0.1, 0.9), (0, 1)}, "diamonds": {(0.05, 0.95)}}
    for family, size in CONFLICTS:
        run, _ = _run(bench, family, size, "--mode", "inherit")
        found = tuple(round(run.answers[0][end], 9) for end in ("lower", "upper"))
        check(found in allowed.get(family, {(0.8, 0.9) if size % 2 else (0.1, 0.2)}), family)
        yield f"`{family} {size}`, `inherit`", run.status, _bounds(run.answers[0]), run.time
