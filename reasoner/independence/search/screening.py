"""What floating point can prove of a region: a set of candidate vertices for each row.

The question is whether some choice of vertices makes the expected payoff negative. Three bounds can say no.
1. The relaxation, in which each context picks its own vertex.
2. Dominance: a vertex goes if, by interval derivatives, it never does better than the incumbent's.
3. A telescoping sum. Move the tables from the incumbent's vertices to any others, last step first. Each move
   gains at most its interval derivative, in which all that lies inside is still the incumbent's.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from reasoner.independence.compiled.arithmetic import Compiled, Pass, Step
from reasoner.independence.compiled.tables import Listed, Table
from reasoner.lp.floats import Array

Region = list[Table]
Point = list[Listed]  # with one candidate in each row

MOST_ASCENTS = 30
WORTH_ANOTHER_ROUND = 0.85  # of the candidates are left


class Threat(NamedTuple):
    """A row to branch on, and a vertex that differs there from the incumbent's."""

    table: int
    row: int
    rival: Listed


class Memo(NamedTuple):
    """What holds for any part of a region that keeps the incumbent: the pass at that point, and a bound on rounding."""

    incumbent: Pass
    noise: float


class Screened(NamedTuple):
    """`region` is what is left, or None. If `beaten`, the payoff at `point` is negative."""

    region: Region | None
    point: Point
    beaten: bool = False
    threat: Threat | None = None
    memo: Memo | None = None


class Screen:
    """Raises FloatingPointError, under `np.errstate`, if the numbers leave the range of floats."""

    def __init__(self, compiled: Compiled, deadline: Deadline) -> None:
        self._circuit, self._payoffs, self._deadline = compiled.circuit, compiled.payoffs.astype(float), deadline
        self.is_normalised = compiled.complete and compiled.circuit.is_diagram
        self._tables, self._centre = compiled.tables, [table.centre() for table in compiled.tables]
        self._steps = [at for at, step in enumerate(self._circuit.steps) if step.table is not None]
        self._factors = self._circuit.evaluate(self._centre, self._payoffs, deadline).factors

    def probability(self, point: Point) -> Fraction | None:
        """Within the circuit's rounding. None if the evidence is impossible there."""
        yes, no = map(Fraction, self._at([table.point() for table in point], self._payoffs).root.tolist())
        return yes / (yes + no) if yes or no else None

    def relaxed(self, threshold: Fraction) -> float:
        """The relaxation's least payoff at this threshold, against the probability of the evidence at the centre."""
        least = self._circuit.enclose(self._tables, self._weighed(threshold), self._deadline, self._factors).root[0]
        return float(least / (self._at(self._centre, self._payoffs).root.sum() or 1))

    def least_share(self) -> Fraction:
        """No probability is below this, within the circuit's rounding."""

        def ends(payoffs: Array) -> Array:
            return self._circuit.enclose(self._tables, payoffs, self._deadline, self._factors).root

        yes = Fraction(ends(self._payoffs[0])[0])
        return yes if self.is_normalised or not yes else yes / (yes + Fraction(ends(self._payoffs[1])[1]))

    def start(self, region: Region) -> Point:
        """A vertex that is downhill from the centre, where all that can happen does."""
        yes, no = self._at(self._centre, self._payoffs).root
        payoffs, points = no * self._payoffs[0] - (yes or 1) * self._payoffs[1], list(self._centre)
        point = self._downhill(region, points, self._at(points, payoffs[None]))[0]
        for at, table in enumerate(region) if self.probability(point) is None else ():
            if not table.is_point:  # one table at a time keeps the evidence possible
                point[at] = self._downhill(region, points, self._at(points, -self._payoffs.sum(0)[None]))[0][at]
                points[at] = point[at].point()
        return point

    def descend(self, region: Region, point: Point, threshold: Fraction) -> tuple[Point, Pass]:
        """Block coordinate descent: move all rows to their best vertices, or else only the table that gains most."""
        payoffs = self._weighed(threshold)[None]
        found = self._at([table.point() for table in point], payoffs)
        for _ in range(MOST_ASCENTS):
            moved, gains = self._downhill(region, [table.point() for table in point], found)
            best = gains.index(max(gains))
            for trial in (moved, [*point[:best], moved[best], *point[best + 1 :]]) if gains[best] > 0 else ():
                if (tried := self._at([table.point() for table in trial], payoffs)).root < found.root:
                    point, found = trial, tried
                    break
            else:
                break
        return point, found

    def screen(self, known: Screened, threshold: Fraction, strictly: bool) -> Screened:
        """Whether a probability below the threshold is ruled out: `strictly`, or up to the circuit's rounding."""
        circuit, payoffs, (region, point, _, _, memo) = self._circuit, self._weighed(threshold), known
        while region is not None:
            intervals = circuit.enclose(region, payoffs, self._deadline, self._factors)
            if intervals.root[0] >= 0 and not strictly:
                break
            envelopes = [table.envelope for table in region]
            if memo is None:
                point, incumbent = self.descend(region, point, threshold)
                largest = self._at([each[1] for each in envelopes], abs(payoffs)[None]).root[0]
                memo = Memo(incumbent, 4 * circuit.rounding * largest)
            incumbent, noise = memo
            if incumbent.root[0] < -noise * strictly:
                return Screened(region, point, beaten=True)
            if intervals.root[0] >= noise:
                break
            outsides = circuit.outsides(intervals, envelopes, self._deadline)
            moves = {at: _Moves(step, region, point, outsides[at]) for at, step in self._open(region)}
            losses = {at: each.least_change(incumbent.insides[at]) for at, each in moves.items()}
            worst = {at: each.min(1, keepdims=True) for at, each in losses.items()}
            slack = incumbent.root[0] + sum([each.sum() for each in worst.values()]) - noise * (len(moves) + 2)
            if slack >= 0:
                break
            smaller, threat, widest = list(region), None, noise
            for at, each in moves.items():
                if isinstance(table := region[each.table], Listed):
                    least, doubt = each.range_of_change(intervals.insides[at])
                    useful = (least < noise) & (slack + losses[at] < worst[at])
                    if not (kept := useful | (table.candidates == point[each.table].candidates)).all():
                        smaller[each.table] = table.keeping(kept)
                    # What is most in doubt blurs the other rows most.
                    if (doubt := doubt * useful).max() > widest:
                        row, candidate = divmod(int(doubt.argmax()), table.breadth)
                        widest, threat = (
                            doubt.max(),
                            Threat(each.table, row, table.among(table.candidates[:, [candidate]])),
                        )
            before, after = (sum([table.freedom for table in each]) for each in (region, smaller))
            if after >= WORTH_ANOTHER_ROUND * before:
                return Screened(smaller, point, False, threat, memo)
            region = smaller
        return Screened(None, point)

    def _open(self, region: Region) -> list[tuple[int, Step]]:
        steps = ((at, self._circuit.steps[at]) for at in self._steps)
        return [entry for entry, table in zip(steps, region, strict=True) if not table.is_point]

    def _weighed(self, threshold: Fraction) -> Array:
        if 0 < min(threshold, 1 - threshold) < 1e-290:
            raise FloatingPointError
        return float(1 - threshold) * self._payoffs[0] - float(threshold) * self._payoffs[1]

    def _at(self, points: Sequence[Array], payoffs: Array) -> Pass:
        return self._circuit.evaluate(points, payoffs, self._deadline, self._factors)

    def _downhill(self, region: Region, points: Sequence[Array], found: Pass) -> tuple[Point, list[float]]:
        """Each row at its best vertex while the others stay, and what each table gains by that."""
        outsides = self._circuit.outsides(found, [each[None] for each in points], self._deadline)
        moved, gains = [], []
        for at, table, point in zip(self._steps, region, points, strict=True):
            slopes = np.zeros(point.shape)
            if not table.is_point:
                np.add.at(slopes, self._circuit.steps[at].rows, (outsides[at][0][:, None] @ found.insides[at][0])[:, 0])
            moved.append(table.cheapest(slopes))
            gains.append(0.0 if table.is_point else float(((point - moved[-1].point()) * slopes).sum()))
        return moved, gains or [0.0]


class _Moves:
    """From the incumbent's vertex to each candidate, in the rows of one step. Results are by row and candidate."""

    def __init__(self, step: Step, region: Region, point: Point, outside: Array) -> None:
        assert step.table is not None
        self.table, self._rows, (self._low, self._high) = step.table, step.rows, outside[:, :, None, :]
        self._candidates, self._point = region[step.table], point[step.table].point()
        if isinstance(self._candidates, Listed):
            self._moves = (self._candidates.vertices - self._point[:, None])[step.rows]

    def least_change(self, inside: Array) -> Array:
        """A lower bound on what the move adds to the payoff, while what lies inside stays at one point."""
        table, rows = self._candidates, self._rows
        if isinstance(table, Listed):
            return self._by_row(self._ends([self._moves @ inside[0].swapaxes(1, 2)]).min(0))
        now = (inside[0] @ self._point[rows, :, None])[..., 0]  # each context takes its own worst vertex
        signs = (1, -1) if (self._low < 0).any() else (1,)
        return self._by_row(self._ends([(s * table.least(rows, s * inside[0]) - now)[:, None] for s in signs]).min(0))

    def range_of_change(self, inside: Array) -> tuple[Array, Array]:
        """For an interval inside: a lower bound, and the width up to an upper one."""
        low, high = inside.swapaxes(2, 3)
        middle, radius = self._moves @ (low + high) / 2, abs(self._moves) @ (high - low) / 2
        ends = self._ends([middle - radius, middle + radius])
        least = self._by_row(ends.min(0))
        return least, self._by_row(ends.max(0)) - least

    def _ends(self, changes: list[Array]) -> Array:
        return np.array([change * side for change in changes for side in (self._low, self._high)])

    def _by_row(self, by_context: Array) -> Array:
        sums = np.zeros((len(self._point), by_context.shape[1]))
        np.add.at(sums, self._rows, by_context.sum(2))
        return sums
