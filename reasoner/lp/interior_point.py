"""One step of a primal-dual interior-point method, for min cost.x with A x = rhs and x >= 0, in floating point."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from reasoner.lp.floats import Array

TO_BOUNDARY = 0.98
BLOCK = 64
CORRECTORS, LONG_ENOUGH = 2, 0.7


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


def step(
    matrix: Matrix, rhs: Array, cost: Array, point: Point, least_gap: float, shares: Array, anchors: Array | float
) -> tuple[Point, tuple[float, float]]:
    """Mehrotra's predictor and corrector, aiming no lower than `least_gap`, of which the variables have `shares`.

    A short step is lengthened by Gondzio's centrality correctors. The primal and dual lengths come with the point.
    A cost that fades with the gap draws each variable towards 1 / its anchor, as far as the optimum allows.
    """
    x, prices, reduced = point
    primal_error, dual_error = rhs - matrix.times(x), cost - matrix.transposed_times(prices) - reduced
    scales = x / reduced
    solve = matrix.normal_solver(scales)

    def direction(aim: Array, correction: Array | float) -> tuple[Point, float, float]:
        error = dual_error + aim * anchors
        pull = (aim - correction) / reduced - x - scales * error
        change = solve(primal_error - matrix.times(pull))
        lifted = matrix.transposed_times(change)
        move = Point(pull + scales * lifted, change, error - lifted)
        return move, _reach(x, move.x), _reach(reduced, move.reduced)

    guess, primal, dual = direction(0 * shares, 0)
    shrinkage = float((x + primal * guess.x) @ (reduced + dual * guess.reduced)) / point.gap
    aim = max(shrinkage**3 * point.gap, least_gap) * shares
    move, primal, dual = direction(aim, correction := primal * dual * guess.x * guess.reduced)
    for _ in range(CORRECTORS):
        if min(primal, dual) > LONG_ENOUGH:
            break
        products = (x + min(1, primal * 1.5 + 0.2) * move.x) * (reduced + min(1, dual * 1.5 + 0.2) * move.reduced)
        more = correction - (products.clip(0.1 * aim, 10 * aim) - products).clip(min=-10 * aim)
        other = direction(aim, more)
        if other[1] + other[2] < 1.02 * (primal + dual):
            break
        (move, primal, dual), correction = other, more
    if not np.isfinite(move.x).all():  # LAPACK and SuperLU pass on what is not a number without a word
        raise FloatingPointError
    return Point(x + primal * move.x, prices + dual * move.prices, reduced + dual * move.reduced), (primal, dual)


def _reach(values: Array, move: Array) -> float:
    return TO_BOUNDARY / max(TO_BOUNDARY, float((-move / values).max()))


def cholesky_solver(matrix: Array) -> Callable[[Array], Array]:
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
