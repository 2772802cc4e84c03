"""Independent blocks beside atoms that may depend on them in any way, or statements that span them.

The rest sees the blocks only through classes: two of their joint states are in one class if every formula
that is read becomes the same function of the other atoms. Given the probability of each class, the rest is a
smaller Problem. Bounds on unions of classes give outer bounds, and the vertices that attain those give inner ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from kb.deadline import OutOfRoom
from kb.ground.circuit import FALSE, TRUE, Circuit, image
from kb.ground.problem import Conditional, OneOf, Problem, literals_of
from reasoner.independence.compiled.arithmetic import Compiled
from reasoner.independence.compiled.bdd import FALSE_EDGE, TRUE_EDGE
from reasoner.independence.compiled.diagram import Levelled, attempts
from reasoner.independence.compiled.portfolio import coding_of, compiled_from, implicit, table_for
from reasoner.independence.factorising import renamed
from reasoner.independence.model import Variable, trends
from reasoner.independence.search.extremes import extremes
from reasoner.independence.search.presolve import at_ends
from reasoner.independence.search.screening import Point
from reasoner.outcome import APPROXIMATE, EXACT, PARTIAL, Outcome, Progress
from reasoner.workspace import Workspace

MOST_CLASSES, ALL_UNIONS_UP_TO = 512, 5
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
    classes, known, statuses = _Classes(rest, variables, workspace), Progress(), set()
    for side in (1, -1):
        ranges, points = classes.ranges(at_ends(classes.compiled, side))
        if (outer := general(classes.problem(ranges), workspace)).lower is None or outer.upper is None:
            return Outcome(outer.status, note=outer.note)
        known.enclose(lower=outer.lower) if side > 0 else known.enclose(upper=outer.upper)
        for inner in (general(classes.problem(classes.shares(at)), workspace) for at in points) if points else [outer]:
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


class _Classes:
    def __init__(self, rest: Problem, variables: Sequence[Variable], workspace: Workspace) -> None:
        self._deadline, circuit = workspace.deadline, Circuit(rest.nodes)
        fixed = [rest.condition, *rest.evidence, *[at for each in rest.constraints for at in literals_of(each)]]
        heads = {head for variable in variables for head in variable.heads}
        reading = set(heads)
        for node in (cone := circuit.cone([rest.target, *fixed])):
            reading.update([node] if any(abs(each) in reading for each in circuit.nodes[node] or ()) else [])
        roots = sorted(reading.intersection(map(abs, [rest.target, *fixed])))
        others = [node for node in circuit.atoms(roots) if node not in heads]
        # One diagram serves all the roots: below the variables, an atom selects each.
        selectors = [circuit.atom() for _ in (*roots, TRUE)]
        union = circuit.any_of(map(circuit.both, selectors, (*roots, TRUE)))
        codings = list(map(coding_of, variables))
        tables = list(map(table_for, variables, codings))
        tries = attempts(circuit, union, codings, implicit(tables), selectors + others, self._deadline)
        if (found := next(filter(None, tries), None)) is None or len(found.ends) > MOST_CLASSES:
            raise OutOfRoom
        self.compiled = compiled_from(found, codings, tables, trends(circuit, rest.target, fixed))

        self._circuit = new = Circuit()
        images = {node: new.atom() for node in cone if circuit.nodes[node] is None and node not in heads}
        self._atoms = [new.atom() for _ in found.ends]
        residuals = list(_residuals(found, len(roots), new, [images[atom] for atom in others]))
        for root, by_class in zip(roots, residuals, strict=True):
            images[root] = new.any_of(map(new.both, self._atoms, by_class))
        circuit.copy_into(new, [rest.target, *fixed], images)
        self._landmarks = [
            [at for at, each in enumerate(by_class) if each == truth]
            for by_class in residuals
            for truth in (TRUE, FALSE)
        ]
        seen = [each for each in (rest.condition, *rest.evidence) if abs(each) in reading]
        class_images = [
            dict(zip(roots, [each[at] for each in residuals], strict=True)) for at in range(len(self._atoms))
        ]
        # The classes that the evidence allows.
        self._live = [
            at for at, within in enumerate(class_images) if all(image(each, within) != FALSE for each in seen)
        ]
        self._rest = Problem(
            (),
            (*[renamed(each, lambda x: image(x, images)) for each in rest.constraints], OneOf(tuple(self._atoms))),
            tuple([image(literal, images) for literal in rest.evidence]),
            image(rest.target, images),
            image(rest.condition, images),
        )

    def problem(self, ranges: Sequence[Range]) -> Problem:
        circuit = self._circuit.fork()

        def union(classes: Sequence[int]) -> int:
            return circuit.any_of([self._atoms[at] for at in classes])

        weights = [Conditional(union(x.classes), union(x.given) if x.given else TRUE, x.lower, x.upper) for x in ranges]
        return self._rest._replace(nodes=circuit.freeze(), constraints=(*self._rest.constraints, *weights))

    def shares(self, point: Point) -> list[Range]:
        scales, each = [table.scale for table in point], np.eye(len(self._atoms), dtype=int).astype(object)
        points = [table.point(exactly=True) for table in point]
        sums = self.compiled.circuit.evaluate(points, each, self._deadline, scales=scales).root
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


def _residuals(found: Levelled, roots: int, circuit: Circuit, atoms: Sequence[int]) -> Iterator[list[int]]:
    """For each root, the formula over `atoms` that it becomes in each class."""
    diagram, first = found.diagram, found.cut + roots + 1
    below = np.flatnonzero(diagram.level >= first)
    literals = {TRUE_EDGE: TRUE, FALSE_EDGE: FALSE}
    for edge in below[np.argsort(-diagram.level[below])].tolist():
        if edge not in literals:
            atom, low, high = atoms[diagram.level[edge] - first], diagram.low[edge], diagram.high[edge]
            literals[edge] = circuit.any_of([circuit.both(atom, literals[high]), circuit.both(-atom, literals[low])])
    for selected in range(roots):
        edges = np.array(found.ends)
        for selector in range(roots + 1):
            edges = diagram.cofactors(edges, found.cut + selector)[selector == selected]
        yield [literals[edge] for edge in edges.tolist()]
