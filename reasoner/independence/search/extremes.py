"""Both bounds of a compiled model, and whether they are exact.

The model's size alone decides whether exact numbers are tried. Where floats run out of range, they do all the work.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count, islice
from math import prod
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline, OutOfTime
from kb.stages import stage
from reasoner.independence.compiled.arithmetic import Compiled
from reasoner.independence.compiled.effort import OVERHEAD_OF_A_STEP, allowance, exact_work
from reasoner.independence.compiled.tables import Implicit, Listed
from reasoner.independence.search import rays
from reasoner.independence.search.minimising import Minimum, exact_probability, shaded
from reasoner.independence.search.presolve import for_one_side, requisite
from reasoner.independence.search.screening import Point
from reasoner.outcome import APPROXIMATE, EXACT, IMPOSSIBLE, Outcome, Progress, out_of_time

PASSES_IN_A_PROOF, FEWEST_REGIONS = 10, 20
LARGE = 1 << 17  # cells, from which time may run out in the first region
HEAD_START = 8  # regions, before any time goes to weaker bounds
LONG = 100  # regions, after which it pays to look for the form with the tightest relaxation


class Extremes(NamedTuple):
    """`points` attain the lower and the upper bound, where they are known."""

    outcome: Outcome
    points: tuple[Point | None, Point | None] = (None, None)


def extremes(forms: Iterator[Compiled], deadline: Deadline, progress: Progress) -> Extremes:
    """`forms` are compilations of one model; a second is taken only for a search, and the rest for a long one."""
    low, high = _presolved(next(forms))
    method: Callable[[bool], Extremes]
    if settled := all(table.is_point for table in (*low.tables, *high.tables)):
        name, method = "evaluation", partial(_evaluated, low, high, deadline)
    elif not low.circuit.is_diagram and rays.are_few(low):
        name, method = "extreme rays", partial(_by_rays, low, deadline)
    else:
        low, high = _presolved(second) if (second := next(forms, None)) else (low, high)
        name, method = "branch and bound", partial(_searched, (low, high), forms, deadline, progress)
    # Floats guide a search, except where it is just a linear program or two.
    guided = name == "branch and bound" and [type(each) for each in low.tables if not each.is_point] != [Implicit]
    underflows = any(table.underflows for table in (*low.tables, *high.tables))
    with stage(name, cells=low.circuit.cells):
        if (guided or _work(low) > _allowance(low)) and not underflows:
            # In a diagram nothing is scaled up again, so what underflows is lost only from a tiny result.
            lenient = settled and low.circuit.is_diagram
            with suppress(FloatingPointError), np.errstate(all="raise", under="ignore" if lenient else "raise"):
                return method(False)
        return method(True)


def _presolved(compiled: Compiled) -> tuple[Compiled, Compiled]:
    """For the lower bound, and for the upper."""
    if all(table.is_point for table in compiled.tables):
        return compiled, compiled
    if compiled.circuit.is_diagram:
        return for_one_side(compiled, 1), for_one_side(compiled, -1)
    return (smaller := requisite(compiled)), smaller


def _work(compiled: Compiled) -> int:
    """Of one pass in exact numbers."""
    circuit, tables = compiled[:2]
    cells = sum(
        [prod(step.shape) * (1 if step.table is None else tables[step.table].breadth) for step in circuit.steps]
    )
    return exact_work(cells, [table.scale for table in tables])


def _allowance(compiled: Compiled) -> int:
    return allowance(len(compiled.circuit.steps), compiled.circuit.is_diagram)


def _outcome(lower: Fraction | None, upper: Fraction | None, rounding: float) -> Outcome:
    if lower is None or upper is None:
        return Outcome(IMPOSSIBLE)
    outward = shaded(lower, 4 * rounding), 1 - shaded(1 - upper, 4 * rounding)
    return Outcome(EXACT if outward == (lower, upper) else APPROXIMATE, *outward)


def _evaluated(low: Compiled, high: Compiled, deadline: Deadline, exactly: bool) -> Extremes:
    circuit = low.circuit

    def probability(point: Point) -> Fraction | None:
        if exactly:
            return exact_probability(low, point, deadline)
        sums = circuit.evaluate([table.point() for table in point], low.payoffs.astype(float), deadline).root
        if circuit.is_diagram and sums.min() < 1e-200:
            raise FloatingPointError
        yes, no = map(Fraction, sums.tolist())
        return yes / (yes + no) if yes or no else None

    one, other = ([table for table in side.tables if isinstance(table, Listed)] for side in (low, high))
    lower = probability(one)
    upper = lower if one == other else probability(other)
    return Extremes(_outcome(lower, upper, 0 if exactly else circuit.rounding), (one, other))


def _by_rays(compiled: Compiled, deadline: Deadline, exactly: bool) -> Extremes:
    found, rounding = rays.probabilities(compiled, exactly, deadline), compiled.circuit.rounding
    return Extremes(_outcome(min(found, default=None), max(found, default=None), 0 if exactly else 4 * rounding))


def _searched(
    first: tuple[Compiled, Compiled], others: Iterator[Compiled], deadline: Deadline, progress: Progress, exactly: bool
) -> Extremes:
    """The two sides take turns, so that both have something to show if time runs out."""
    forms = [_sides(first)]
    both = [Minimum(side, bool(at), exactly, deadline) for at, side in enumerate(forms[0])]
    searches = dict(enumerate([_steps(each, exactly) for each in both]))
    try:
        for each in both if first[0].circuit.cells > LARGE else ():
            each.relax()
        for turn in count():
            if turn == LONG and not exactly:
                forms += [_sides(_presolved(other)) for other in others]
                for at in searches if forms[1:] else ():
                    both[at] = both[at].in_best_of([sides[at] for sides in forms])
                    searches[at] = _steps(both[at], exactly)
            if not (searches := {at: search for at, search in searches.items() if next(search, False)}):
                break
            low, high = both
            progress.enclose(low.outer, 1 - high.outer)
            for value in [low.inner] * bool(low.point) + [1 - high.inner] * bool(high.point):
                progress.attain(value)
    except OutOfTime:
        progress.enclose(both[0].outer, 1 - both[1].outer)
        return Extremes(out_of_time(progress.lower, progress.upper, attained=progress.attained))
    (low, high), lowest = both, first[0]
    if low.point is None and high.point is None:
        return Extremes(Outcome(IMPOSSIBLE))
    if not exactly and _work(lowest) <= _allowance(lowest):
        regions = _regions_in_a_proof(lowest)
        with suppress(OutOfTime), stage("exact proof"):
            all(len(list(islice(each.prove(), regions))) < regions for each in both)
    status = EXACT if all(each.outer == each.attained for each in both) else APPROXIMATE
    return Extremes(Outcome(status, low.outer, 1 - high.outer), (low.point or high.point, high.point or low.point))


def _regions_in_a_proof(compiled: Compiled) -> int:
    if not all(isinstance(table, Listed) for table in compiled.tables):
        return FEWEST_REGIONS
    work = _work(compiled) + OVERHEAD_OF_A_STEP * len(compiled.circuit.steps)
    passes = PASSES_IN_A_PROOF * _allowance(compiled) // work
    return passes if compiled.circuit.is_diagram else passes + FEWEST_REGIONS  # a diagram's allowance is ample


def _sides(presolved: tuple[Compiled, Compiled]) -> tuple[Compiled, Compiled]:
    """The upper bound is 1 less the least probability that the target fails."""
    low, high = presolved
    return low, high._replace(payoffs=high.payoffs[::-1])


def _steps(minimum: Minimum, exactly: bool) -> Iterator[bool]:
    """Step through the search, giving every third turn to weaker bounds once it proves long."""
    fallback = minimum.tighten()
    for turn, _ in enumerate(minimum.prove() if exactly else minimum.approach()):
        yield True
        if not turn and not minimum.outer:
            minimum.relax()
        if not turn or (turn > HEAD_START and turn % 2):
            next(fallback, None)
