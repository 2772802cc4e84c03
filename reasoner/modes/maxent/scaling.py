"""Iterative scaling on a junction tree, in logarithms so that tiny probabilities keep their digits.

Each conditional has one multiplier, which shifts the log odds of its two events: up to its lower
bound, down to its upper, or not at all. A sweep walks the tree and sets each in turn, which is
coordinate descent on the dual. Anderson's method extrapolates from the last sweeps.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kb.deadline import Deadline
from reasoner.decomposition.junction_tree import JunctionTree
from reasoner.linear.system import Row
from reasoner.lp.floats import Array

TOLERANCE = 1e-6  # in the log odds of the answer
ROUNDING = 2e-16
CALM_SWEEPS = 2
MEMORY = 30

log_sum = np.logaddexp.reduce


@dataclass
class _Odds:
    """The log odds of the cells `yes` against `no` must lie from `low` to `high`."""

    number: int
    yes: Array
    no: Array
    low: float = -math.inf
    high: float = math.inf

    def effects(self, multiplier: float) -> tuple[float, float]:
        """What the multiplier adds to the cells of each event."""
        if not multiplier:
            return 0.0, 0.0
        bound = self.low if multiplier > 0 else self.high
        return multiplier * _logistic(-bound), -multiplier * _logistic(bound)


class _Side:
    """One table's view of a separator."""

    def __init__(self, keys: Sequence[int]) -> None:
        _, self.classes, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        self._order, self._starts = np.argsort(self.classes), np.cumsum(sizes) - sizes

    def marginal(self, cells: Array) -> Array:
        return np.logaddexp.reduceat(cells[self._order], self._starts)


class Scaling:
    """Every allowed cell of the tree must be able to have weight."""

    def __init__(self, tree: JunctionTree, rows: Iterable[Row], deadline: Deadline) -> None:
        self._tree, self._deadline, tables = tree, deadline, tree.tables
        self._parents = [table.parent or 0 for table in tables]
        self._sizes = [table.allowed.bit_count() for table in tables]
        sides: dict[tuple[int, ...], _Side] = {}

        def side(keys: Sequence[int]) -> _Side:
            return sides.get(tuple(keys)) or sides.setdefault(tuple(keys), _Side(keys))

        self._links = [(side(t.keys(t.separator)), side(tables[t.parent or 0].keys(t.separator))) for t in tables]
        self._housed: list[list[_Odds]] = [[] for _ in tables]
        found: dict[tuple[int, ...], _Odds] = {}
        for row in rows:
            events, (for_yes, for_no) = zip(*sorted(zip(row.events, row.coefficients, strict=True)), strict=True)
            home = tree.home(events)
            if events not in found:
                yes, no = (np.array(tables[home].ranks(event), int) for event in events)
                found[events] = _Odds(len(found), yes, no)
                self._housed[home] += [found[events]] if len(yes) and len(no) else []
            odds, bound = found[events], math.log(abs(for_no)) - math.log(abs(for_yes))
            odds.low = max(odds.low, bound) if row.equal or for_yes > 0 else odds.low
            odds.high = min(odds.high, bound) if row.equal or for_yes < 0 else odds.high
        every = found.values()
        self._free = np.array([odds.low == odds.high for odds in every], bool)  # such a multiplier may change sign
        self._children: list[list[int]] = [[] for _ in tables]
        for child in range(1, len(tables)):
            self._children[self._parents[child]].append(child)

    def log_odds(self, table: int, events: Sequence[Sequence[int]]) -> Array | None:
        """Of sets of one table's cells, against the first. None if rounding would show in them."""
        path = [target for source, target, _ in self._tree.messages(table) if source < target]  # down from the root
        start: Array = np.zeros(len(self._free))
        self._load(start)
        results: list[Array] = []
        moves: list[Array] = []
        answer, sensitivity, calm = np.zeros(len(events)), 1.0, 0
        while True:
            result = self._sweep(start)
            results, moves = [*results[-MEMORY:], result], [*moves[-MEMORY:], result - start]
            dual = float(log_sum(self._cells[0]))
            for child in path:
                self._pass(child, upward=False)
            logs = np.array([log_sum(self._cells[table][cells]) for cells in events])
            earlier, answer = answer, logs - logs[0]
            # A small move may be slow progress, so it is weighed by how much the answer has followed the moves.
            moved, noise = _size(moves[-1]), ROUNDING * (1 + abs(dual) + _size(result))
            if len(moves) > 1:
                sensitivity = max(sensitivity, _size(answer - earlier) / (_size(moves[-1] - moves[-2]) + noise))
            trusted = sensitivity * (moved + noise) < TOLERANCE
            calm = calm + 1 if moved < 10 * noise or (trusted and moved < TOLERANCE / 1000) else 0
            if calm > CALM_SWEEPS or not moved:
                return answer if trusted else None
            mixing = np.linalg.lstsq(np.diff(moves, axis=0).T, moves[-1], rcond=None)[0]
            leap = -mixing @ np.diff(results, axis=0)
            for attempt in [*_drift(result, moves), leap, leap / 4, 0]:
                start = np.where(self._free | ((result + attempt) * result > 0), result + attempt, 0)
                if self._load(start) <= dual + 100 * noise:
                    break
            if attempt is not leap:
                results, moves = results[-2:], moves[-2:]

    def _load(self, multipliers: Array) -> float:
        """Set the cells from the multipliers and bring the root up to date. Returns the dual objective."""
        self._cells = [np.zeros(size) for size in self._sizes]
        self._messages: list[Array | float] = [0.0] * len(self._cells)
        values = multipliers.tolist()
        for at in reversed(range(len(self._cells))):
            self._deadline.check()
            cells = self._cells[at]
            for odds in self._housed[at]:
                if values[odds.number]:
                    on_yes, on_no = odds.effects(values[odds.number])
                    cells[odds.yes] += on_yes
                    cells[odds.no] += on_no
            if at:
                self._pass(at, upward=True)
        return float(log_sum(self._cells[0]))

    def _pass(self, child: int, upward: bool) -> None:
        ends = (child, self._links[child][0]), (self._parents[child], self._links[child][1])
        (source, sending), (target, receiving) = ends if upward else ends[::-1]
        message = sending.marginal(self._cells[source])
        self._cells[target] += (message - self._messages[child])[receiving.classes]
        self._messages[child] = message

    def _sweep(self, start: Array) -> Array:
        multipliers, pending = start.tolist(), [0]
        while pending:
            if (at := pending.pop()) < 0:
                self._pass(-at, upward=True)
                continue
            self._deadline.check()
            if at:
                self._pass(at, upward=False)
                pending.append(-at)
            pending += self._children[at]
            cells = self._cells[at]
            for odds in self._housed[at]:
                old = multipliers[odds.number]
                free = float(log_sum(cells[odds.yes]) - log_sum(cells[odds.no])) - old
                new = multipliers[odds.number] = min(max(free, odds.low), odds.high) - free
                if new != old:
                    (was_yes, was_no), (on_yes, on_no) = odds.effects(old), odds.effects(new)
                    cells[odds.yes] += on_yes - was_yes
                    cells[odds.no] += on_no - was_no
        return np.array(multipliers)


def _drift(multipliers: Array, moves: list[Array]) -> list[Array]:
    """Where one conditional is taking over from another at a steady pace, the move that completes this."""
    move, earlier = moves[-1], moves[-2] if len(moves) > 1 else 0
    steady = (abs(move - earlier) < abs(move) / 50) & (abs(move) > _size(move) / 20)
    fading = steady & (move * multipliers < 0)
    return [move * steady * (-multipliers[fading] / move[fading]).min()] if fading.any() else []


def _size(vector: Array) -> float:
    return float(abs(vector).max(initial=0))


def _logistic(log_odds: float) -> float:
    small = math.exp(-abs(log_odds))
    return (1 if log_odds > 0 else small) / (1 + small)
