"""Column generation in floating point, along the central path.

Interior multipliers change smoothly, so each round can take in many good worlds. Rows join only when
they come close to failing. At the end the multipliers show which rows bind, and the weights lie well
inside all the others. Each row is measured against the weight that it speaks of, each world against the
weight that it can have, and the objective against its own size, so that rare events look like any others.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.lp.floats import Array, strict_floats
from reasoner.lp.interior_point import Point, cholesky_solver, step

PENALTY = 300.0  # for breaking a row by 1
WATCHED_WITHIN = 0.004  # of a row's weight
LEAST_SLACK = 0.008
FRESH_ANCHOR = 0.05  # a world from pricing is freer to grow than one of the sample
FINAL_GAP = 1e-9
WIDEST_GAP = 0.2  # that new worlds may bring back; from a wider one, the steps jam
MANY_SCALES = 3000  # the rarity, against the objective's size, from which pricing must heed it
STEPS, MOST_STEPS = 3, 12  # between two rounds of pricing: usually, and while the residuals linger
LINGERING = 0.15  # of the residuals that new rows or worlds bring; with more left, the multipliers mislead pricing
OFF_CENTRE = 0.01  # of its share of the gap, under which a variable is moved; each move adds to the residuals


class Estimate(NamedTuple):
    value: float
    worlds: Array  # those that have weight
    weights: Array
    tight: Array  # rows
    binding: Array
    prices: Array  # of the binding rows, and then of the normal row


class CentralPath:
    """The variables are the worlds' weights, then one that adds to each row, then one that takes from it.

    The objective is (ratio - `origin`) / `unit`, which are its `scale`. Floating point may fail, with one of FAILURES.
    """

    FAILURES = np.linalg.LinAlgError, FloatingPointError

    def __init__(
        self, pricer: Pricer, worlds: Array, weights: Array, binding: list[int], scale: tuple[float, float] = (0, 1)
    ) -> None:
        """The `binding` rows are watched from the start."""
        self._equal, (origin, unit) = pricer.equal, scale
        self._pricer, self._worlds, self._truth = pricer, worlds, pricer.space.truth(worlds)
        self.origin, self.unit, count = float(origin), unit, len(weights)
        given = (self._truth[pricer.events[pricer.normal, 0]] @ weights) or weights.sum()
        self._start, self._sizes = 1 / count, weights * count / given  # a world weighs its size times its variable
        self._rows, self._factors = np.zeros(0, int), np.zeros(0)  # the watched rows, and what each is scaled by
        self._copies = (weights * count / weights.sum()).clip(min=1)
        self._anchors = np.ones(count)
        self._slacks = np.zeros(0)  # that each is drawn to
        self._floor, self._calm, self._pricings, self.value = FINAL_GAP / 10, 0, 0, 1.0
        self._priced_at = np.inf  # the gap at the last pricing
        self._point = Point(np.full(count, self._start), np.zeros(0), self._copies / self._copies.mean())
        first = self._endangered(WATCHED_WITHIN)
        first[binding] = self._endangered(2)[binding]
        self._watch(np.union1d(np.flatnonzero(first), [pricer.normal]))

    @property
    def _count(self) -> int:
        return self._worlds.shape[1]

    @property
    def _weights(self) -> Array:
        return self._point.x[: self._count] * self._sizes

    @property
    def gap(self) -> float:
        return self._point.gap

    def _activity(self) -> tuple[Array, Array]:
        """The value of each row, and the weight that it speaks of."""
        terms = (self._pricer.coefficients * np.einsum("ij,j", self._truth, self._weights)[self._pricer.events])[:-1]
        return terms.sum(1), abs(terms).sum(1)

    def _endangered(self, within: float) -> Array:
        activity, masses = self._activity()
        endangered = np.where(self._equal, masses > 0, activity < within * masses)
        endangered[self._rows] = False
        return endangered

    def _watch(self, rows: Array) -> None:
        pricer, (x, prices, reduced), height = self._pricer, self._point, len(self._rows)
        activity, masses = (each[rows] for each in self._activity())
        # A row that new worlds have broken would throw the path back, if it counted in full.
        excess = np.where(self._equal[rows], abs(activity), -activity) / self._point.gap
        factors = 1 / np.where(rows == pricer.normal, 1, np.maximum(4 * masses, excess.clip(max=self._weights.sum())))
        activity = np.where(self._equal[rows], 0, activity * factors)
        gap = max(self._point.gap, -activity.min(initial=0))
        self._rows, self._factors = np.r_[self._rows, rows], np.r_[self._factors, factors]
        self._slacks = np.r_[self._slacks, activity.clip(min=LEAST_SLACK)]
        self._rhs = (self._rows == pricer.normal).astype(float)
        self._up = np.where(self._rhs, PENALTY * pricer.normal, PENALTY)
        self._down = np.where(self._equal[self._rows], PENALTY, 0)
        at = np.repeat([len(x) - height, len(x)], len(rows))
        x, reduced = (
            np.insert(x, at, np.r_[0 * activity, activity]),
            np.insert(reduced, at, np.r_[self._up[height:], self._down[height:]]),
        )
        self._centre(Point(x, np.r_[prices, 0 * activity], reduced), gap)

    def _centre(self, point: Point, gap: float) -> None:
        """Move each weight and reduced cost that is too near 0, or beyond it, onto the path at this gap."""
        (x, prices, reduced), mean = point, gap * self._shares()
        lean = x - self._start * reduced
        larger = (abs(lean) + np.sqrt(lean * lean + 4 * self._start * mean)) / 2
        centred = np.where(lean > 0, larger, self._start * mean / larger)
        inside = (x > 0) & (x * reduced > OFF_CENTRE * mean)
        self._point = Point(np.where(inside, x, centred), prices, np.where(inside, reduced, mean / centred))
        self._residuals = np.ones(2)  # the parts that are left of the primal and the dual one
        self._columns = self._pricer.floats(self._rows, self._truth, self._factors)
        self._columns *= self._sizes

    def _rarity(self) -> Array:
        """For each event, how far a unit of weight on it moves the rows, each against the weight that it speaks of."""
        pricer, rarity, masses = self._pricer, np.zeros(len(self._truth)), self._activity()[1]
        masses[self._rows] = np.maximum(masses[self._rows], 1e-3 / self._factors)
        masses[masses == 0] = masses[masses > 0].min(initial=1)
        np.maximum.at(rarity, pricer.events[:-1], abs(pricer.coefficients[:-1]) / masses[:, None])
        return rarity

    def _shares(self) -> Array:
        """Of the gap, for each variable. A world that stands for several in the sample is as hard to move as they."""
        shares = np.r_[self._copies, np.ones(2 * len(self._rows))]
        return shares / shares.sum()

    def _prices(self) -> Array:
        """For the watched rows as the pricer has them."""
        return self._point.prices * self._factors * self.unit + self.origin * self._rhs

    @strict_floats()
    def advance(self, outer: float) -> bool:
        """A few steps, then new rows or worlds if they are needed. True at the optimum, or at `outer`."""
        given, target = self._pricer.floats([-2, -1], self._truth)
        cost = np.r_[(target - self.origin * given) * self._sizes / self.unit, self._up, self._down]
        shares, anchors = (
            self._shares(),
            np.r_[self._anchors / self._start, 0 * self._up, 1 / self._slacks],
        )
        for taken in range(1, MOST_STEPS + 1):
            self._pricer.workspace.deadline.check()
            before = self._point
            # Far above the bound, the gap must not close before pricing has had its say.
            distance = (self.origin - outer) / self.unit + cost @ before.x
            floor = max(self._floor, min(distance / 50, self._priced_at / 30))
            aim = max(floor, before.gap / 30)
            self._point, lengths = step(self, self._rhs, cost, before, aim, shares, anchors)
            if self._endangered(0).any():  # take the step back, and then again with these rows in sight
                rows, after = np.flatnonzero(self._endangered(WATCHED_WITHIN)), self._activity()[0]
                self._point = before
                slack = self._activity()[0][rows].clip(min=0) * ~self._equal[rows]
                reach = slack / (slack - after[rows]).clip(min=1e-300)  # the part of the step that each row allows
                self._watch(rows[reach <= np.sort(reach)[: 20 + len(self._rows) // 2][-1]])
                return False
            self._residuals *= 1 - np.array(lengths)
            if (taken >= STEPS or self._point.gap < 2 * floor) and self._residuals.max() < LINGERING:
                break
        x, gap = self._point.x, self._point.gap
        self.value, self._floor = self.origin + self.unit * float(cost @ x), FINAL_GAP / 10
        self._calm = self._calm + 1 if gap < FINAL_GAP else 0  # rounding can keep the last error from closing
        settled = self._calm > (2 if abs(self._rhs - self.times(x)).max() > FINAL_GAP else 0)
        if (self.value - outer) / self.unit <= 2 * gap + 10 * FINAL_GAP:  # these worlds may yet reach the outer bound
            return settled
        if self._pricings > 2 and 5 * len(self._rows) > self._pricer.normal and (rest := self._endangered(2)).any():
            self._watch(np.flatnonzero(rest))  # new worlds would only draw them in one by one
            return False
        self._pricings, self._priced_at = self._pricings + 1, gap
        margin, most = self.unit * max(FINAL_GAP, gap / 100) / self._weights.sum(), len(self._rows) // 2 + 50
        rarity = spread if (spread := self._rarity() * self.unit).max() > MANY_SCALES else None
        solution = self._worlds, self._weights
        fresh = self._pricer.improving_columns(self._rows, self._prices(), *solution, most, margin, rarity)
        return not self.admit(fresh, margin) and settled

    @strict_floats()
    def admit(self, fresh: Array, margin: float = 0) -> bool:
        """Take in those of these worlds that can lower the objective, and drop some that have no weight."""
        pricer, (x, prices, reduced), gap, count = self._pricer, self._point, self._point.gap, self._count
        truth, weight, height = pricer.space.truth(fresh), self._weights.sum(), len(self._rows)
        rarities = (truth * self._rarity()[:, None]).max(0, initial=0) * weight
        sizes = weight / (4 * self._start * rarities).clip(min=1)
        costs = pricer.costs(self._rows, self._prices()) @ truth * sizes
        if not (useful := costs < -margin * weight).any():
            return False
        costs, whole = costs[useful] / self.unit, x[:count].sum()
        # Stay as far from the boundary as the new worlds show the multipliers to be from the truth.
        error = -min(
            0,
            max(
                (costs / sizes[useful] / rarities[useful].clip(min=1)).sum() * weight,
                (costs / sizes[useful]).mean() * weight,
            ),
        )
        self._floor = max(min(error * 0.3, 10 * gap, WIDEST_GAP), gap / 50, FINAL_GAP / 10)
        order = np.argsort(x[:count])[: max(0, count - 3 * height - 1000)]
        kept = np.setdiff1d(np.arange(count), order[np.cumsum(x[order]) < min(gap, 1) * whole / 10])
        self._worlds = np.hstack([self._worlds[:, kept], fresh[:, useful]])
        self._truth = np.hstack([self._truth[:, kept], truth[:, useful]])
        self._sizes = np.r_[self._sizes[kept], sizes[useful]]
        self._copies = np.r_[self._copies[kept], np.ones(len(costs))]
        self._anchors = np.r_[self._anchors[kept], np.full(len(costs), FRESH_ANCHOR)]
        point = Point(
            np.r_[x[kept], 0 * costs, x[count:]],
            prices,
            np.r_[reduced[kept], costs.clip(min=-3 * self._floor), reduced[count:]],
        )
        self._centre(point, max(self._floor, gap / 2))
        return True

    def estimate(self) -> Estimate:
        """The optimal face, as the end of the path shows it."""
        (x, prices, reduced), height = self._point, len(self._rows)
        used, homogeneous = np.flatnonzero((x > reduced)[: self._count]), self._rhs == 0
        equal, small = self._equal[self._rows], (x < reduced)[-height:]
        tight, binding = (
            self._rows[homogeneous & (equal | small)],
            homogeneous & np.where(equal, abs(prices) > max(self.gap, FINAL_GAP) ** 0.7, small),
        )
        prices = np.r_[self._prices()[binding], self._prices()[~homogeneous]]
        return Estimate(self.value, self._worlds[:, used], self._weights[used], tight, self._rows[binding], prices)

    def iterate(self) -> Estimate:
        """The present point, with the rows that it does not yet satisfy as the tight ones."""
        tight = np.flatnonzero((self._equal | (self._activity()[0] < 0))[:-1])
        return Estimate(self.value, self._worlds, self._weights, tight, tight[:0], np.zeros(1))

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
        return cholesky_solver(normal)
