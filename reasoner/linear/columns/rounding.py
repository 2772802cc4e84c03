"""From a floating-point solution in the relative interior of a face to an exact one nearby."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from kb.deadline import Deadline
from reasoner.linear.columns.central_path import Estimate
from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.lp.floats import Array, on_grid
from reasoner.lp.gaussian import corrected


def exact_mixture(pricer: Pricer, estimate: Estimate, value: Fraction, deadline: Deadline) -> list[Fraction] | None:
    """Weights for the estimate's worlds that satisfy every row and give just this value, all checked exactly."""
    truth, grid = pricer.space.truth(estimate.worlds), on_grid(estimate.weights)
    rows, goal = [*estimate.tight, pricer.normal, pricer.objective], (-value.numerator, value.denominator)
    floats = pricer.floats(rows, truth)
    movable = _independent_columns(np.vstack([floats[:-2], floats[-1] - float(value) * floats[-2]]) * estimate.weights)
    lines = np.c_[pricer.exact(rows, truth[:, movable]), -pricer.exact(rows, (truth @ grid).astype(object)[:, None])]
    equations = [*lines[:-2].tolist(), (goal[0] * lines[-2] + goal[1] * lines[-1]).tolist()]
    errors = (({j: c for j, c in zip(movable, line, strict=False) if c}, line[-1]) for line in equations)
    weights = corrected(grid.tolist(), errors, deadline)
    if weights is None:
        return None
    # Most weights are still one multiple of the grid, so only the moved ones need long arithmetic.
    still = np.setdiff1d(np.arange(len(grid)), movable)
    events = (truth[:, still] @ grid[still]).astype(object) * (
        weights[still[0]] // int(grid[still[0]]) if len(still) else 0
    )
    for column in movable:
        events[truth[:, column] == 1] += weights[column]
    *slacks, given, target = pricer.exact(np.arange(pricer.objective + 1), events[:, None])[:, 0]
    holds = all(slack == 0 if equal else slack >= 0 for slack, equal in zip(slacks, pricer.equal, strict=False))
    return list(map(Fraction, weights)) if holds and given > 0 and target == value * given else None


def _independent_columns(matrix: Array) -> list[int]:
    """A well-conditioned basis of the columns, by Gram-Schmidt with pivoting."""
    matrix = matrix / np.maximum(abs(matrix).max(1, keepdims=True), 1e-300)
    lengths, directions, chosen = (matrix * matrix).sum(0), np.zeros((len(matrix), len(matrix))), []
    negligible = 1e-13 * lengths.max()
    for rank in range(len(matrix)):
        if lengths[best := int(lengths.argmax())] <= negligible:
            break
        direction = matrix[:, best] - (directions[:rank] @ matrix[:, best]) @ directions[:rank]
        directions[rank] = direction / np.linalg.norm(direction)
        lengths -= (directions[rank] @ matrix) ** 2
        lengths[best] = 0
        chosen.append(best)
    return chosen
