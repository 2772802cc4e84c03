"""Branch and bound for independence in general.

Each independence says P(a, b | s) = t * u, with t = P(a | s) and u = P(b | s). Given a box for t and u,
McCormick's four rows relax it, so the linear core proves an outer bound. Fixing every t, or every u,
makes it linear, so the core also finds distributions that satisfy it exactly. Boxes are narrowed and
split, weakest bound first, until the two sides meet.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, count, product

from kb.deadline import OutOfTime
from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Independent, Problem
from reasoner.independence.entangled.equalities import Equation, implied_rows
from reasoner.linear.core import least
from reasoner.linear.system import Constraint, Optimum, System, between, row
from reasoner.linear.theory import pose
from reasoner.outcome import APPROXIMATE, EXACT, IMPOSSIBLE, INCONSISTENT, ONE, ZERO, Outcome, out_of_time
from reasoner.workspace import Workspace

TOLERANCE = Fraction(1, 10**6)
RELATIVE_TOLERANCE = Fraction(1, 10**4)  # for a small upper bound
PATIENCE = 8  # further boxes tried for an exact answer once within the tolerance
LONGEST_END = 1 << 60  # denominator past which the end of a box is rounded outward

Ratio = tuple[int, int]  # an event, and the condition that it implies
Boxes = dict[Ratio, tuple[Fraction, Fraction]]


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    theory, target, given, _ = pose(problem, workspace)
    statements = [statement for statement in problem.constraints if isinstance(statement, Independent)]
    equations = list(dict.fromkeys(each for statement in statements for each in _equations(theory.circuit, statement)))
    relaxation = _Relaxation(theory.system, equations, workspace)
    low, high = _Search(relaxation, target, given, False), _Search(relaxation, -target, given, True)
    try:
        while unfinished := [search for search in (low, high) if not search.finished]:
            for search in unfinished:
                search.step()
                if search.refuted:
                    return Outcome(IMPOSSIBLE if _Search(relaxation, -TRUE, TRUE, False).finds_any() else INCONSISTENT)
    except OutOfTime:
        if not (low.close and high.close):
            return out_of_time(low.outer, 1 - high.outer, _gap_note(low, high))
    exact = low.outer == low.attained and high.outer == high.attained
    return Outcome(EXACT if exact else APPROXIMATE, low.outer, 1 - high.outer)


def _gap_note(low: _Search, high: _Search) -> str:
    if low.attained is None or high.attained is None:
        return ""
    lower, upper = float(low.attained - low.outer), float(high.attained - high.outer)
    return f"time ran out; the tight bounds lie inside these, by at most {lower:.2g} and {upper:.2g}"


def _equations(circuit: Circuit, statement: Independent) -> Iterator[Equation]:
    """Each conjunction from one block is independent of each conjunction from the blocks before it."""
    given, earlier = statement.given, list[int]()
    for block in statement.blocks:
        for rest, own in product(_subsets(earlier), _subsets(block)):
            one, other = circuit.both(given, *rest), circuit.both(given, *own)
            yield Equation(given, one, other, circuit.both(one, other))
        earlier += block


def _subsets(members: Sequence[int]) -> list[tuple[int, ...]]:
    return [chosen for size in range(len(members)) for chosen in combinations(members, size + 1)]


class _Relaxation:
    def __init__(self, system: System, equations: list[Equation], workspace: Workspace) -> None:
        self.circuit, self.equations, self.workspace = system.circuit, equations, workspace
        self._system = system.adding(implied_rows(system, equations, workspace.deadline))
        self.sides = [(each.one, each.given) for each in equations], [(each.other, each.given) for each in equations]
        self.widest: Boxes = dict.fromkeys([*self.sides[0], *self.sides[1]], (ZERO, ONE))

    def system(self, boxes: Boxes) -> System:
        rows: list[Constraint] = []
        for (event, given), (lower, upper) in boxes.items():
            rows += between(self.circuit, event, given, lower, upper)
        for given, one, other, both in self.equations:
            t, u = boxes[one, given], boxes[other, given]
            if t[0] == t[1] or u[0] == u[1]:
                rows.append(row([(both, 1), (other, -t[0]) if t[0] == t[1] else (one, -u[0])], equal=True))
                continue
            for i, j in ((0, 0), (1, 1), (0, 1), (1, 0)):
                if t[i] != i or u[j] != j:  # otherwise the row is a law of probability
                    terms = (both, 1), (other, -t[i]), (one, -u[j]), (given, t[i] * u[j])
                    rows.append(row((event, value if i == j else -value) for event, value in terms))
        return self._system.adding(rows)

    def narrowed(self, boxes: Boxes, ratios: list[Ratio], cut: list[Constraint]) -> Boxes:
        """Each ratio's range under the relaxation, where its condition has weight."""
        boxes = dict(boxes)
        for event, given in ratios:
            if boxes[event, given][0] < boxes[event, given][1]:
                system = self.system(boxes).adding(cut)
                lower = least(system, event, given, self.workspace).value
                if lower is not None:
                    opposite = least(system, -event, given, self.workspace).value or ZERO
                    old = boxes[event, given]
                    boxes[event, given] = max(old[0], _shortened(lower)), min(old[1], 1 - _shortened(opposite))
        return boxes


class _Search:
    """For the least P(target | given): `outer` is proved, and `attained` has a witness."""

    def __init__(self, relaxation: _Relaxation, target: int, given: int, is_upper: bool) -> None:
        self._relaxation, self._target, self._given, self._is_upper = relaxation, target, given, is_upper
        self._numbers, self._spare = count(), PATIENCE
        self._open: list[tuple[Fraction, int, Boxes, list[Ratio]]] = [(ZERO, -1, relaxation.widest, [])]
        self.attained: Fraction | None = None

    @property
    def outer(self) -> Fraction:
        return min([ONE if self.attained is None else self.attained, *(entry[0] for entry in self._open[:1])])

    @property
    def refuted(self) -> bool:
        return not self._open and self.attained is None

    @property
    def close(self) -> bool:
        if self.attained is None:
            return False
        gap = self.attained - self.outer
        return gap <= TOLERANCE and (not self._is_upper or gap <= RELATIVE_TOLERANCE * (1 - self.attained))

    @property
    def finished(self) -> bool:
        return self.outer == self.attained or self._spare < 0

    def finds_any(self) -> bool:
        while self.attained is None and self._open:
            self.step()
        return self.attained is not None

    def step(self) -> None:
        """Work on the box with the weakest bound. It stays open until its successors are known."""
        self._spare -= self.close
        successors = self._expand(*self._open[0][1:])
        heapq.heappop(self._open)
        for bound, boxes, loose in successors:
            heapq.heappush(self._open, (bound, next(self._numbers), boxes, loose))

    def _expand(self, number: int, boxes: Boxes, loose: list[Ratio]) -> list[tuple[Fraction, Boxes, list[Ratio]]]:
        relaxation = self._relaxation
        boxes = relaxation.narrowed(boxes, loose, self._cut())
        relaxed = self._least(boxes)
        if relaxed.value is None or self._beaten(relaxed.value):
            return []
        ratios, errors = self._read(relaxed, boxes)
        if not any(errors):
            self.attained = relaxed.value
        for side in (1, 0):
            if not self._beaten(relaxed.value):
                self._seek_witness(ratios, side)
        if self._beaten(relaxed.value):
            return []
        if number < 0:
            return [(relaxed.value, boxes, list(boxes))]
        worst = errors.index(max(errors))
        pair = [side[worst] for side in relaxation.sides]
        ratio = max(pair, key=lambda each: min(ratios[each] - boxes[each][0], boxes[each][1] - ratios[each]))
        lower, upper = boxes[ratio]
        middle = _simple_near((3 * ratios[ratio] + (lower + upper) / 2) / 4, (upper - lower) / 16)
        return [(relaxed.value, {**boxes, ratio: half}, list(boxes)) for half in ((lower, middle), (middle, upper))]

    def _beaten(self, bound: Fraction) -> bool:
        return self.attained is not None and bound >= self.attained

    def _cut(self) -> list[Constraint]:
        """Only distributions that do at least as well as the best witness are of interest."""
        circuit = self._relaxation.circuit
        return [] if self.attained is None else between(circuit, self._target, self._given, 0, self.attained)

    def _least(self, boxes: Boxes) -> Optimum:
        return least(self._relaxation.system(boxes), self._target, self._given, self._relaxation.workspace)

    def _read(self, optimum: Optimum, boxes: Boxes) -> tuple[dict[Ratio, Fraction], list[Fraction]]:
        """The ratios in a solution, and by how much it breaks each equation."""
        witness, equations = optimum.witness(), self._relaxation.equations
        y = {event: witness.weight(self._relaxation.circuit, event) for event in {*sum(equations, ())}}
        ratios = {
            (event, given): y[event] / y[given] if y[given] else (box[0] + box[1]) / 2
            for (event, given), box in boxes.items()
        }
        return ratios, [abs(y[both] - ratios[one, given] * y[other]) for given, one, other, both in equations]

    def _seek_witness(self, ratios: dict[Ratio, Fraction], side: int) -> None:
        """Fix one side of every equation, then the other at what that gave."""
        relaxation = self._relaxation
        for fixed in (side, 1 - side):
            boxes = relaxation.widest | {ratio: (ratios[ratio],) * 2 for ratio in relaxation.sides[fixed]}
            if (found := self._least(boxes)).value is None or self._beaten(found.value):
                return
            self.attained, ratios = found.value, self._read(found, boxes)[0]


def _shortened(value: Fraction) -> Fraction:
    """No larger, with a denominator that keeps later arithmetic short."""
    if value.denominator <= LONGEST_END:
        return value
    scale = LONGEST_END << max(0, value.denominator.bit_length() - value.numerator.bit_length())
    return Fraction(value * scale // 1, scale)


def _simple_near(value: Fraction, slack: Fraction) -> Fraction:
    return value.limit_denominator(int(1 / slack) + 1)
