"""One step of a primal-dual interior-point method, for min cost.x with A x = rhs and x >= 0, in floating point."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from reasoner.lp.floats import Array

TO_BOUNDARY = 0.98


class Matrix(Protocol):
    def times(self, x: Array) -> Array: ...

    def transposed_times(self, y: Array) -> Array: ...

    def normal_solver(self, scales: Array) -> Callable[[Array], Array]:
        """Solves with A diag(scales) A'."""


class Point(NamedTuple):
    x: Array
    prices: Array
    reduced: Array

    @property
    def gap(self) -> float:
        return float(self.x @ self.reduced)


def step(matrix: Matrix, rhs: Array, cost: Array, point: Point, least_gap: float = 0.0) -> Point:
    """Mehrotra's predictor and corrector, aiming no lower than `least_gap`."""
    x, prices, reduced = point
    primal_error, dual_error = rhs - matrix.times(x), cost - matrix.transposed_times(prices) - reduced
    scales = x / reduced
    solve = matrix.normal_solver(scales)

    def direction(products: Array) -> tuple[Point, float, float]:
        pull = products / reduced - x - scales * dual_error
        change = solve(primal_error - matrix.times(pull))
        lifted = matrix.transposed_times(change)
        move = Point(pull + scales * lifted, change, dual_error - lifted)
        return move, _reach(x, move.x), _reach(reduced, move.reduced)

    guess, primal, dual = direction(np.zeros(len(x)))
    shrinkage = float((x + primal * guess.x) @ (reduced + dual * guess.reduced)) / point.gap
    aim = max(shrinkage**3 * point.gap, least_gap) / len(x)
    move, primal, dual = direction(aim - primal * dual * guess.x * guess.reduced)
    if not np.isfinite(move.x).all():  # LAPACK and SuperLU pass on what is not a number without a word
        raise FloatingPointError
    return Point(x + primal * move.x, prices + dual * move.prices, reduced + dual * move.reduced)


def _reach(values: Array, move: Array) -> float:
    return TO_BOUNDARY / max(TO_BOUNDARY, float((-move / values).max()))
