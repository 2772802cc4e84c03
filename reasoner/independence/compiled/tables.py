"""The credal sets of one variable, a row for each case of its parents, as arrays.

Exact numbers are integers over the table's `scale`, in arrays of objects. The type of the costs that a
method is given decides whether it works exactly or in floating point.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from kb.numbers import Number
from reasoner.independence.credal import CredalSet, Distribution
from reasoner.lp.floats import Array

TINY = 1e-290


@dataclass(frozen=True, eq=False)
class Listed:
    """`candidates` has for each row the numbers of its vertices, repeated to one length."""

    exact: Array
    floats: Array
    scale: int
    candidates: Array
    underflows: bool = False  # some probability is too small for a float

    @classmethod
    def of(cls, points: Sequence[Distribution], scale: int, candidates: Array) -> Listed:
        floats = np.array([[float(each / scale) for each in point] for point in points])
        exact = np.array(points, object)
        return cls(exact, floats, scale, candidates, bool(exact[floats < TINY].any()))

    @property
    def is_point(self) -> bool:
        return self.candidates.shape[1] == 1

    @property
    def breadth(self) -> int:
        return int(self.candidates.shape[1])

    @cached_property
    def freedom(self) -> int:
        """How many candidates there are beyond one for each row."""
        return int(np.count_nonzero(self.candidates[:, 1:] != self.candidates[:, :-1]))

    @cached_property
    def vertices(self) -> Array:
        """In floats, by row, candidate and state."""
        return self.floats[self.candidates]

    @cached_property
    def envelope(self) -> Array:
        """The least and the greatest probability of each state in each row."""
        return np.array([self.vertices.min(1), self.vertices.max(1)])

    def centre(self) -> Array:
        return self.vertices.mean(1)

    def point(self, exactly: bool = False) -> Array:
        """The first candidate of each row."""
        return self.exact[self.candidates[:, 0]] if exactly else self.vertices[:, 0]

    def expectations(self, rows: Array, costs: Array) -> Array:
        """From costs by row, context and state, to their means by row, candidate and context."""
        vertices = self.exact[self.candidates[rows]] if costs.dtype == object else self.vertices[rows]
        return vertices @ costs.swapaxes(-1, -2)

    def least(self, rows: Array, costs: Array) -> Array:
        """The least expected cost in each context, which picks a vertex of its own."""
        means = self.expectations(rows, costs)
        return means[..., 0, :] if self.is_point else means.min(-2)

    def cheapest(self, costs: Array) -> Listed:
        """One vertex for each row, from its costs by state."""
        if self.is_point:
            return self
        rows = np.arange(len(costs))
        best = self.expectations(rows, costs[:, None, :])[..., 0].argmin(1)
        return self.among(self.candidates[rows, best, None])

    def among(self, candidates: Array) -> Listed:
        return Listed(self.exact, self.floats, self.scale, candidates, self.underflows)

    def keeping(self, kept: Array) -> Listed:
        """Just the marked candidates, of which each row must have one."""
        ranked = np.sort(np.where(kept, self.candidates, -1))
        ranked[:, 1:][ranked[:, 1:] == ranked[:, :-1]] = -1
        ranked = np.sort(ranked)[:, -(ranked >= 0).sum(1).max() :]
        return self.among(np.where(ranked < 0, ranked[:, -1:], ranked))

    def halves(self, row: int, state: int, middle: Number) -> list[Listed]:
        """Where a state's probability in one row is at most `middle`, over the scale; and where it is more."""
        sides = np.ones((2, *self.candidates.shape), bool)
        sides[0, row] = self.exact[self.candidates[row], state] <= middle
        sides[1, row] = ~sides[0, row]
        return [self.keeping(side) for side in sides]


@dataclass(frozen=True, eq=False)
class Implicit:
    """Rows with too many vertices to list, so that each is found when costs call for it."""

    sets: Sequence[CredalSet]
    found: dict[tuple[object, ...], Distribution] = field(default_factory=dict)
    scale, breadth, freedom, is_point, underflows = 1, 8, 0, False, False

    @cached_property
    def envelope(self) -> Array:
        return np.multiply.outer([0.0, 1.0], np.ones((len(self.sets), self.sets[0].states)))

    def centre(self) -> Array:
        return self.envelope[1] / self.sets[0].states

    def least(self, rows: Array, costs: Array) -> Array:
        means = np.zeros(costs.shape[:-1], costs.dtype)
        for at in np.ndindex(means.shape):
            means[at] = np.array(self._vertex(int(rows[at[-2]]), costs[at]), costs.dtype) @ costs[at]
        return means

    def cheapest(self, costs: Array) -> Listed:
        points = [self._vertex(row, each) for row, each in enumerate(costs)]
        return Listed.of(points, 1, np.arange(len(points))[:, None])

    def halves(self, row: int, state: int, middle: Number) -> list[Implicit]:
        parts = self.sets[row].cut(state, 0, middle), self.sets[row].cut(state, middle, 1)
        return [Implicit([*self.sets[:row], part, *self.sets[row + 1 :]]) for part in parts]

    def _vertex(self, row: int, costs: Array) -> Distribution:
        if (key := (row, *costs.tolist())) not in self.found:
            self.found[key] = self.sets[row].cheapest(list(map(Fraction, costs.tolist())))
        return self.found[key]


Table = Listed | Implicit


def table_of(sets: Sequence[CredalSet]) -> Table:
    listed = []
    for each in sets:
        if (vertices := each.vertices()) is None:
            return Implicit(sets)
        listed.append(vertices)
    scale, breadth = math.lcm(*[scale for _, scale in listed]), max(len(points) for points, _ in listed)
    exact: list[Distribution] = []
    candidates = []
    for points, own in listed:
        candidates.append([len(exact) + min(at, len(points) - 1) for at in range(breadth)])
        exact += points if own == scale else [tuple([each * (scale // own) for each in point]) for point in points]
    return Listed.of(exact, scale, np.array(candidates))
