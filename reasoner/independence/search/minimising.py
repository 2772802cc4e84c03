"""The least conditional probability, by Dinkelbach's method and branch and bound.

P(target | evidence) is below t somewhere just when (1 - t) P(target, evidence) - t P(not target, evidence) is
negative at some vertex. Each better vertex gives a new t, until a search of all regions finds none. The search
runs first in floats, with t a little below what is attained, and then exactly, if the model is small.
"""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Sequence
from fractions import Fraction

import numpy as np

from kb.deadline import Deadline
from reasoner.independence.compiled.arithmetic import Compiled
from reasoner.independence.compiled.tables import Listed
from reasoner.independence.search.screening import Memo, Point, Region, Screen, Screened, Threat
from reasoner.lp.floats import Array
from reasoner.outcome import ONE, ZERO

TOLERANCE = Fraction(1, 2_000_000)  # relative to a bound
COARSE_TOLERANCE = Fraction(1, 10_000)  # relative to 1 less a bound, where that is smaller
FIRST_GAP, SMALL_GAP = 32.0, 0.002  # in the log odds
IDLE_TURNS = 8  # for each region, once a small gap is proved: a closer bound costs about as much as the tight one
EASY = 3  # regions


def shaded(probability: Fraction, share: float | Fraction) -> Fraction:
    """With its odds lower by this share."""
    return probability * (1 - Fraction(share)) / (1 - probability * Fraction(share))


def exact_probability(compiled: Compiled, point: Point, deadline: Deadline) -> Fraction | None:
    circuit, _, payoffs, complete, *_ = compiled
    scales = [table.scale for table in point]
    asked = payoffs[: 1 if complete else 2].astype(object)
    found = circuit.evaluate([table.point(exactly=True) for table in point], asked, deadline, scales=scales).root
    whole = math.prod(scales) if complete else sum(found)
    return Fraction(found[0], whole) if whole else None


class Minimum:
    """`outer` is proved. `attained` is the probability at `point`, and 1 while no point is known to give less."""

    def __init__(self, compiled: Compiled, is_complement: bool, exactly: bool, deadline: Deadline) -> None:
        """If it `is_complement`, the bound to report is 1 less this one. Unless `exactly`, floats guide the search."""
        self._compiled, self._is_complement, self._deadline = compiled, is_complement, deadline
        self._screen = screen = None if exactly else Screen(compiled, deadline)
        self.outer, self.attained = ZERO, ONE
        self.point: Point | None = None
        self._last = screen.start(compiled.tables) if screen else []  # where the next descent starts

    @property
    def inner(self) -> Fraction:
        """No less than what `point` gives, rounding included."""
        return 1 - shaded(1 - self.attained, 0 if self._screen is None else 4 * self._compiled.circuit.rounding)

    def in_best_of(self, forms: Sequence[Compiled]) -> Minimum:
        """This search anew, in the form of the model whose relaxation comes nearest to what is attained."""
        best = max(forms, key=lambda form: Screen(form, self._deadline).relaxed(self.attained))
        other = Minimum(best, self._is_complement, False, self._deadline)
        other.outer = self.outer
        return other

    def approach(self) -> Iterator[None]:
        """Come within the tolerance. Yields after each region."""
        self._improve(self._last)
        while not (yield from self._refute(self.attained - self._tolerance(), exactly=False)):
            pass

    def relax(self) -> None:
        """Prove a first outer bound in a pass or two, from the least mass for the target and the most against it."""
        is_quick = all(isinstance(table, Listed) for table in self._compiled.tables)  # no linear programs
        if self._screen and (is_quick or self._screen.is_normalised):
            self.outer = max(self.outer, shaded(self._screen.least_share(), 4 * self._compiled.circuit.rounding))

    def tighten(self) -> Iterator[None]:
        """Prove ever closer outer bounds, for the case that time runs out. Far ones take few regions."""
        gap = FIRST_GAP
        while gap > TOLERANCE:
            regions, search = 0, self._refute(shaded(self.attained, -math.expm1(-gap)), exactly=False)
            for regions, _ in enumerate(search):  # noqa: B007
                yield from [None] * (1 if gap > SMALL_GAP else IDLE_TURNS)
            gap *= 0.5 if regions < EASY else 0.75

    def prove(self) -> Iterator[None]:
        """Find the exact value. `outer` stays as it is until that is done."""
        value = self.point and exact_probability(self._compiled, self.point, self._deadline)
        self.attained = value if isinstance(value, Fraction) else ONE
        while not (yield from self._refute(self.attained, exactly=True)):
            pass

    def _tolerance(self) -> Fraction:
        bound = 1 - self.attained if self._is_complement else self.attained
        return min(TOLERANCE * bound, COARSE_TOLERANCE * (1 - bound))

    def _improve(self, point: Point, exactly: bool = False) -> None:
        screen = self._screen
        if exactly or not screen:
            value = exact_probability(self._compiled, point, self._deadline) if point else None
            if value is not None and value < self.attained:
                self.attained, self.point = value, point
            return
        while (value := screen.probability(point)) is not None and value < self.attained:
            self.attained, self.point = value, point
            point = self._last = screen.descend(self._compiled.tables, point, value)[0]

    def _refute(self, threshold: Fraction, exactly: bool) -> Generator[None, None, bool]:
        """Prove that nothing is below the threshold, or else find something that is, and return False."""
        screen, pending = self._screen, [Screened(self._compiled.tables, self._last)]
        exactly = exactly or not screen
        while pending and threshold:
            yield
            found = screen.screen(pending.pop(), threshold, exactly) if screen else pending.pop()
            if found.region is not None and not found.beaten and (exactly or not found.threat):
                found = self._exactly(found.region, threshold, found)
            if found.beaten:
                self._improve(found.point, exactly)
                return False
            if found.region is not None and found.threat:
                pending += _halves(found.region, found.point, found.threat, found.memo)
        rounding = 0 if exactly else 4 * self._compiled.circuit.rounding
        self.outer = max(self.outer, shaded(threshold, rounding))
        return True

    def _exactly(self, region: Region, threshold: Fraction, floats: Screened) -> Screened:
        """The relaxation in exact numbers. If it is negative, some row's contexts disagree, or it is attained."""
        circuit, (yes, no) = self._compiled.circuit, self._compiled.payoffs.astype(object)
        below, whole = threshold.as_integer_ratio()
        relaxed = circuit.enclose(region, (whole - below) * yes - below * no, self._deadline)
        if relaxed.root[0] >= 0:
            return Screened(None, floats.point)
        if floats.threat:
            return floats
        point, threat = list[Listed](), None
        for step, inside in zip(circuit.steps, relaxed.insides, strict=True):
            if step.table is not None:
                self._deadline.check()
                vertex, torn = _compromise(region, step.table, step.rows, inside)
                point.append(vertex)
                threat = torn or threat
        value = exact_probability(self._compiled, point, self._deadline)
        return Screened(region, point, value is not None and value < threshold, threat)


def _compromise(region: Region, number: int, rows: Array, inside: Array) -> tuple[Listed, Threat | None]:
    """The vertices that suit the contexts best on the whole, and the row of a context that wants another."""
    table = region[number]
    pooled = np.zeros(table.envelope.shape[1:], object)
    np.add.at(pooled, rows, inside[0].sum(1))
    vertex = table.cheapest(pooled)
    for costs in () if table.is_point else (inside[0], *-inside[1:]):
        regrets = vertex.least(rows, costs) - table.least(rows, costs)
        case, context = np.unravel_index(regrets.argmax(), regrets.shape)
        if regrets[case, context] > 0:
            pooled[rows[case]] = costs[case, context]
            return vertex, Threat(number, int(rows[case]), table.cheapest(pooled))
    return vertex, None


def _halves(region: Region, point: Point, threat: Threat, memo: Memo | None) -> list[Screened]:
    """Part the rival from the incumbent, on the state where they differ most. The rival's half is searched first."""
    number, row, rival = threat
    own, other = point[number].point(exactly=True)[row], rival.point(exactly=True)[row]
    state = int(abs(own - other).argmax())
    halves = region[number].halves(row, state, Fraction(own[state] + other[state], 2))
    near, far = halves if own[state] < other[state] else halves[::-1]
    moved = [*point[:number], far.cheapest(-point[number].point()), *point[number + 1 :]]
    return [
        Screened([*region[:number], near, *region[number + 1 :]], point, memo=memo),
        Screened([*region[:number], far, *region[number + 1 :]], moved),
    ]
