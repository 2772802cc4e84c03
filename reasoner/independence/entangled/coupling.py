"""Independent blocks beside atoms that may depend on them in any way, or statements that span them.

The rest sees the blocks only through `classes`. Given the probability of each, it is a smaller Problem.
Bounds on unions of classes give outer bounds, and the vertices that attain those give inner ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from kb.ground.circuit import FALSE, TRUE, Circuit
from kb.ground.problem import Conditional, OneOf, Problem
from reasoner.independence.compiled.arithmetic import Compiled
from reasoner.independence.entangled.classes import Classes
from reasoner.independence.model import Variable
from reasoner.independence.search.extremes import extremes
from reasoner.independence.search.presolve import at_ends
from reasoner.independence.search.screening import Point
from reasoner.outcome import APPROXIMATE, EXACT, PARTIAL, Outcome, Progress
from reasoner.workspace import Workspace

ALL_UNIONS_UP_TO = 5  # classes
OPEN = "the independent atoms are tied to others in too many ways to close the gap; the tight bounds lie inside these"

Solve = Callable[[Problem, Workspace], Outcome]


class Range(NamedTuple):
    """Bounds on the probability of some classes, outright or `given` some others."""

    classes: Sequence[int]
    lower: Fraction
    upper: Fraction
    given: Sequence[int] = ()


def solve(rest: Problem, variables: Sequence[Variable], general: Solve, workspace: Workspace) -> Outcome:
    """`rest` has no statement on the variables' own distributions. Raises OutOfRoom."""
    classes = Classes(rest, variables, workspace.deadline)
    marginals, known, statuses = _Marginals(classes, workspace.deadline), Progress(), set()
    for side in (1, -1):
        ranges, points = marginals.ranges(at_ends(classes.compiled, side))
        if (outer := general(marginals.problem(ranges), workspace)).lower is None or outer.upper is None:
            return Outcome(outer.status, note=outer.note)
        known.enclose(lower=outer.lower) if side > 0 else known.enclose(upper=outer.upper)
        at_points = (general(marginals.problem(marginals.shares(at)), workspace) for at in points)
        for inner in at_points if points else [outer]:
            if inner.status == EXACT and inner.lower is not None and inner.upper is not None:
                known.attain(inner.lower)
                known.attain(inner.upper)
            if known.attained and known.attained[side < 0] == (known.lower, known.upper)[side < 0]:
                statuses.add(EXACT)
                break
        else:
            statuses.add(PARTIAL if points else outer.status)
    if PARTIAL in statuses:
        return Outcome(PARTIAL, known.lower, known.upper, note=OPEN, attained=known.attained)
    return Outcome(APPROXIMATE if APPROXIMATE in statuses else EXACT, known.lower, known.upper)


class _Marginals:
    """What is known of the probabilities of the classes."""

    def __init__(self, classes: Classes, deadline: Deadline) -> None:
        self._rest, self._atoms, self._live = classes.rest, classes.atoms, classes.live
        self._circuit, self._deadline = classes.compiled.circuit, deadline
        self._landmarks = [
            [at for at, each in enumerate(by_class) if each == truth]
            for by_class in classes.residuals.values()
            for truth in (TRUE, FALSE)
        ]

    def problem(self, ranges: Sequence[Range]) -> Problem:
        circuit = Circuit(self._rest.nodes)

        def union(classes: Sequence[int]) -> int:
            return circuit.any_of([self._atoms[at] for at in classes])

        weights = [Conditional(union(x.classes), union(x.given) if x.given else TRUE, x.lower, x.upper) for x in ranges]
        statements = *self._rest.constraints, OneOf(tuple(self._atoms)), *weights
        return self._rest._replace(nodes=circuit.freeze(), constraints=statements)

    def shares(self, point: Point) -> list[Range]:
        scales, each = [table.scale for table in point], np.eye(len(self._atoms), dtype=int).astype(object)
        points = [table.point(exactly=True) for table in point]
        sums = self._circuit.evaluate(points, each, self._deadline, scales=scales).root
        return [Range([at], share := Fraction(total, prod(scales)), share) for at, total in enumerate(sums)]

    def ranges(self, compiled: Compiled) -> tuple[list[Range], list[Point]]:
        """Bounds on unions of classes; and vertices to try, unless all that the bounds allow is attained."""
        if all(table.is_point for table in compiled.tables):
            return self.shares(compiled.tables), []  # type: ignore[arg-type]
        everything = range(len(self._atoms))
        ranges, points, exact = list[Range](), {}, True
        # Outright bounds say little within evidence that may be rare, so it gets bounds of its own.
        for given in ((), self._live)[: 1 + (1 < len(self._live) < len(everything))]:
            for union in self._unions(given or everything):
                inside, within = np.isin(everything, union), np.isin(everything, given or everything)
                payoffs = np.array([inside, within & ~inside], int)
                asked = compiled._replace(payoffs=payoffs, complete=not given, trends=())
                found, ends = extremes(iter([asked]), self._deadline, Progress())
                self._deadline.check()
                if found.lower is not None and found.upper is not None:
                    ranges.append(Range(union, found.lower, found.upper, given))
                points.update({tuple([tuple(table.point(True).ravel()) for table in end]): end for end in ends if end})
                exact &= found.status == EXACT
        return ranges, [] if len(everything) <= 2 and exact else list(points.values())

    def _unions(self, among: Sequence[int]) -> Iterable[tuple[int, ...]]:
        if len(among) <= ALL_UNIONS_UP_TO:
            return [own for size in range(1, len(among)) for own in combinations(among[:-1], size)]
        return dict.fromkeys([*zip(among), *[tuple(sorted({*each} & {*among})) for each in self._landmarks]])
