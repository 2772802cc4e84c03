"""Column generation in floating point, along the central path.

Interior multipliers change smoothly, so each round can take in many good worlds. Rows join only when
they come close to failing. At the end the multipliers show which rows bind, and the weights lie well
inside all the others.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.lp.floats import Array
from reasoner.lp.interior_point import Point, step
from reasoner.lp.program import COST_OF_GIVING_UP

PENALTY = 300.0  # for breaking a row by 1
WATCHED_WITHIN = 0.002
FINAL_GAP = 1e-9
MOST_ROUNDS = 400
BLOCK = 64


class Estimate(NamedTuple):
    value: float
    worlds: Array  # those that have weight
    weights: Array
    tight: Array  # rows
    binding: Array


def follow_path(pricer: Pricer, worlds: Array, outer: float, deadline: Deadline) -> Estimate | None:
    """The optimum in floating point, or None if that fails. Reaching `outer`, a proved bound, ends the search."""
    with suppress(np.linalg.LinAlgError, FloatingPointError), np.errstate(all="raise", under="ignore"):
        path = _CentralPath(pricer, worlds)
        for _ in range(MOST_ROUNDS):
            deadline.check()
            if path.advance(outer):
                return estimate if len((estimate := path.estimate()).weights) else None
    return None


class _CentralPath:
    """The variables are the worlds' weights, then one that adds to each row, then one that takes from it."""

    def __init__(self, pricer: Pricer, worlds: Array) -> None:
        self._pricer, self._worlds, self._truth = pricer, worlds, pricer.space.truth(worlds)
        count = worlds.shape[1]
        self._start = 1 / max(count / 20, self._truth[pricer.events[pricer.normal, 0]].sum())
        weights = np.full(count, self._start)
        self._rows, self._floor, self._calm = np.zeros(0, int), 0.0, 0
        self._point = Point(weights, np.zeros(0), np.full(count, 1.0 / weights.sum()))
        self._watch(np.flatnonzero(pricer.equal | self._endangered(WATCHED_WITHIN)))

    @property
    def _count(self) -> int:
        return self._worlds.shape[1]

    def _activity(self) -> Array:
        return self._pricer.activity(np.einsum("ij,j", self._truth, self._point.x[: self._count]))[:-1]

    def _endangered(self, within: float) -> Array:
        unwatched = np.ones(self._pricer.objective, bool)
        unwatched[self._rows] = False
        return unwatched & (self._activity() < within * self._point.x[: self._count].sum())

    def _watch(self, rows: Array) -> None:
        pricer, (x, prices, reduced), height = self._pricer, self._point, len(self._rows)
        activity = np.where(pricer.equal[rows], 0, self._activity()[rows])
        gap = max(self._point.gap, -activity.min(initial=0))
        self._rows = np.r_[self._rows, rows]
        self._rhs = (self._rows == pricer.normal).astype(float)
        self._up = np.where(self._rhs, COST_OF_GIVING_UP, PENALTY)
        self._down = np.where(pricer.equal[self._rows], PENALTY, 0)
        at = np.repeat([len(x) - height, len(x)], len(rows))
        x, reduced = (
            np.insert(x, at, np.r_[0 * activity, activity]),
            np.insert(reduced, at, np.r_[self._up[height:], self._down[height:]]),
        )
        self._centre(Point(x, np.r_[prices, 0 * activity], reduced), gap)

    def _centre(self, point: Point, gap: float) -> None:
        """Move each weight and reduced cost that is too near 0, or beyond it, onto the path at this gap."""
        (x, prices, reduced), mean = point, gap / len(point.x)
        lean = x - self._start * reduced
        larger = (abs(lean) + np.sqrt(lean * lean + 4 * self._start * mean)) / 2
        centred = np.where(lean > 0, larger, self._start * mean / larger)
        inside = (x > 0) & (x * reduced > mean)
        self._point = Point(np.where(inside, x, centred), prices, np.where(inside, reduced, mean / centred))
        self._columns = self._pricer.floats(self._rows, self._truth)

    def advance(self, outer: float) -> bool:
        """A few steps, then new rows or worlds if they are needed. True at the optimum."""
        target = self._truth[self._pricer.events[self._pricer.objective, 0]]
        for _ in range(3):
            # A small cost centres the weights on their start, where the unwatched rows are known to hold.
            cost, pull = np.r_[target, self._up, self._down], max(self._floor, self._point.gap / 30)
            pulled = cost + (np.arange(len(cost)) < self._count) * pull / len(cost) / self._start
            self._point = step(self, self._rhs, pulled, self._point, pull)
            if self._endangered(0).any():
                self._watch(np.flatnonzero(self._endangered(WATCHED_WITHIN)))
                return False
            if self._point.gap < 2 * self._floor:
                break
        x, gap = self._point.x, self._point.gap
        self._value, self._floor = float(cost @ x), FINAL_GAP / 10
        self._calm = self._calm + 1 if gap < FINAL_GAP else 0  # rounding can keep the last error from closing
        settled = self._calm > (2 if abs(self._rhs - self.times(x)).max() > FINAL_GAP else 0)
        if self._value - 2 * gap <= outer + 10 * FINAL_GAP:  # these worlds may yet reach the outer bound
            return settled
        return not self._price() and settled

    def _price(self) -> bool:
        pricer, (x, prices, reduced), gap, count = self._pricer, self._point, self._point.gap, self._count
        weight, height = x[:count].sum(), len(self._rows)
        margin = max(FINAL_GAP, gap / 100) / weight
        fresh, costs = pricer.improving_columns(
            pricer.costs(self._rows, prices), self._worlds, x[:count], height // 2 + 50, margin
        )
        if not len(costs):
            return False
        # Stay as far from the boundary as the new worlds show the multipliers to be from the truth.
        self._floor = max(min(-costs.mean() * weight * 0.3, 10 * gap), gap / 50, FINAL_GAP / 10)
        order = np.argsort(x[:count])[: max(0, count - 3 * height - 1000)]
        kept = np.setdiff1d(np.arange(count), order[np.cumsum(x[order]) < min(gap, 1) * weight / 10])
        self._worlds = np.hstack([self._worlds[:, kept], fresh])
        self._truth = np.hstack([self._truth[:, kept], pricer.space.truth(fresh)])
        point = Point(np.r_[x[kept], 0 * costs, x[count:]], prices, np.r_[reduced[kept], costs, reduced[count:]])
        self._centre(point, max(self._floor, gap / 2))
        return True

    def estimate(self) -> Estimate:
        (x, prices, reduced), height = self._point, len(self._rows)
        used = np.flatnonzero((x > reduced)[: self._count])
        homogeneous = self._rows != self._pricer.normal
        tight = self._rows[homogeneous & (self._pricer.equal[self._rows] | (x < reduced)[-height:])]
        binding = self._rows[homogeneous & (abs(prices) > FINAL_GAP**0.6)]
        return Estimate(self._value, self._worlds[:, used], x[used], tight, binding)

    def times(self, x: Array) -> Array:
        count, height = self._count, len(self._rows)
        return self._columns @ x[:count] + x[count:-height] - x[-height:]

    def transposed_times(self, y: Array) -> Array:
        return np.concatenate([y @ self._columns, y, -y])

    def normal_solver(self, scales: Array) -> Callable[[Array], Array]:
        count, height = self._count, len(self._rows)
        scaled = self._columns * np.sqrt(scales[:count])
        normal = scaled @ scaled.T
        np.fill_diagonal(normal, normal.diagonal() * (1 + 1e-13) + scales[count:-height] + scales[-height:])
        return _cholesky_solver(normal)


def _cholesky_solver(matrix: Array) -> Callable[[Array], Array]:
    """numpy has no triangular solver, and scipy's brings a second thread pool that fights with numpy's."""
    lower = np.linalg.cholesky(matrix)
    blocks = [slice(at, at + BLOCK) for at in range(0, len(lower), BLOCK)]
    inverses = [np.linalg.inv(lower[block, block]) for block in blocks]

    def solve(rhs: Array) -> Array:
        x = rhs.copy()
        for block, inverse in zip(blocks, inverses, strict=True):
            x[block] = inverse @ (x[block] - lower[block, : block.start] @ x[: block.start])
        for block, inverse in zip(blocks[::-1], inverses[::-1], strict=True):
            x[block] = (x[block] - x[block.stop :] @ lower[block.stop :, block]) @ inverse
        return x

    return solve
