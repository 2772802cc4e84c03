"""An exact solution of a large, sparse, homogeneous program in which every column is positive."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import splu

from kb.deadline import Deadline
from reasoner.lp.floats import Array, float_rows, on_grid, strict_floats
from reasoner.lp.gaussian import corrected
from reasoner.lp.interior_point import Point, step
from reasoner.lp.program import LinearProgram
from reasoner.native import stoppable

MOST_STEPS = 25
MOST_PRODUCTS = 1e8  # past this the normal equations are too dense


class _Sparse:
    def __init__(self, matrix: Any, deadline: Deadline) -> None:
        self._deadline = deadline
        self._matrix, self._transposed = matrix.tocsr(), matrix.T.tocsr()

    def times(self, x: Array) -> Array:
        return self._matrix @ x

    def transposed_times(self, y: Array) -> Array:
        return self._transposed @ y

    def normal_solver(self, scales: Array) -> Callable[[Array], Array]:
        normal = (self._matrix * scales).tocsr() @ self._transposed
        normal.setdiag(normal.diagonal() * (1 + 1e-13) + 1e-30)  # rows may depend on one another
        options = {"SymmetricMode": True}
        factorise = partial(splu, normal.T, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
        return stoppable(factorise, lambda: None, self._deadline).solve


def central_solution(program: LinearProgram, deadline: Deadline) -> list[int] | None:
    """None if the interior-point method finds none, as when some column is forced to 0."""
    rows, width = float_rows(program.rows), program.width
    height = len(program.rows)
    if (np.bincount(rows.columns).astype(float) ** 2).sum() > MOST_PRODUCTS:
        return None
    loose = [index for index in range(height) if index not in program.equal and program.rows[index]]
    slacks = scipy.sparse.csr_array((-np.ones(len(loose)), (loose, range(len(loose)))), (height, len(loose)))
    structure = scipy.sparse.csr_array((rows.values, rows.columns, rows.starts), (height, width))
    matrix, count = _Sparse(scipy.sparse.hstack([structure, slacks]), deadline), width + len(loose)
    point, rhs, cost = Point(np.ones(count), np.zeros(height), np.ones(count)), np.zeros(height), np.ones(count)
    for _ in range(MOST_STEPS):
        deadline.check()
        try:
            with strict_floats():
                point = step(matrix, rhs, cost, point, count, cost / count, 0)[0]
        except (RuntimeError, FloatingPointError):  # singular, or out of range
            return None
        if abs(matrix.times(point.x)).max() < 1e-7 * point.x.min():
            break
    else:
        return None
    grid = on_grid(point.x[:width])
    equations = (program.rows[index] for index in program.equal)
    values = corrected(grid, ((dict(terms), -_activity(terms, grid)) for terms in equations), deadline)
    return values if values and all(_activity(program.rows[index], values) >= 0 for index in loose) else None


def _activity(terms: Mapping[int, Any], values: Sequence[int]) -> Any:
    return sum([coefficient * values[column] for column, coefficient in terms.items()])
