"""From floating-point solutions in the relative interior of the optimal faces to exact ones nearby."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from reasoner.linear.columns.central_path import Estimate
from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.lp.floats import Array, on_grid, totals
from reasoner.lp.gaussian import corrected, fraction, solve_equations


class Mixture(NamedTuple):
    """Weighted worlds that satisfy every row, and their ratio."""

    weights: list[int]
    worlds: Array
    value: Fraction


def exact_mixture(pricer: Pricer, estimate: Estimate, value: Fraction | None, deadline: Deadline) -> Mixture | None:
    """A solution on the estimate's worlds, whose ratio is `value` if one is given."""
    if not len(estimate.weights):
        return None
    truth, grid = pricer.space.truth(estimate.worlds), np.array(on_grid(estimate.weights), object)
    rows = [*estimate.tight, pricer.normal, pricer.objective]
    share, whole = (0, 0) if value is None else value.as_integer_ratio()
    floats = pricer.floats(rows, truth)
    goal = floats[-1] - share / whole * floats[-2] if whole else 0 * floats[-1]
    movable = _independent_columns(np.vstack([floats[:-2], goal]) * estimate.weights, deadline)
    lines = np.c_[pricer.exact(rows, truth[:, movable]), -pricer.exact(rows, totals(truth, grid)[:, None])]
    equations = [*lines[:-2].tolist(), (whole * lines[-1] - share * lines[-2]).tolist()]
    errors = (({j: c for j, c in zip(movable, line, strict=False) if c}, line[-1]) for line in equations)
    weights = corrected(grid.tolist(), errors, deadline)
    if weights is None:
        return None
    # Most weights are still one multiple of the grid, so only the moved ones need long arithmetic.
    still = np.setdiff1d(np.arange(len(grid)), movable)
    events = totals(truth[:, still], grid[still]) * (weights[still[0]] // grid[still[0]] if len(still) else 0)
    for column in movable:
        deadline.check()
        events[truth[:, column] == 1] += weights[column]
    broken, ratio = checked(pricer, events)
    return None if broken.any() or ratio is None else Mixture(weights, estimate.worlds, ratio)


def checked(pricer: Pricer, events: Array) -> tuple[Array, Fraction | None]:
    """From the exact weight of each event, which rows are broken, and the ratio if the condition has weight."""
    lines = pricer.exact(np.arange(pricer.objective + 1), events[:, None])[:, 0]
    slacks, (given, target) = lines[:-2], lines[-2:]
    return np.where(pricer.equal[:-1], slacks != 0, slacks < 0), Fraction(target, given) if given > 0 else None


def exact_multipliers(pricer: Pricer, estimate: Estimate, deadline: Deadline) -> dict[int, Fraction] | None:
    """Multipliers with the right signs, under which the estimate's worlds cost 0. Pricing must still prove them."""
    rows, truth = [*estimate.binding.tolist(), pricer.normal], pricer.space.truth(estimate.worlds)
    floats = pricer.floats(rows, truth) * np.sqrt(estimate.weights)
    worlds = _independent_columns(floats, deadline)
    movable = _independent_columns((floats[:, worlds].T * estimate.prices), deadline)
    movable = movable if len(worlds) < len(rows) else list(range(len(rows)))
    fixed = np.ones(len(rows), bool)
    fixed[movable] = False
    multipliers = pricer.multipliers(np.array(rows)[fixed], estimate.prices[fixed])
    costs, scale = pricer.exact_costs(multipliers)
    sides = totals(truth[:, worlds].T, np.array([costs.get(event, 0) for event in pricer.space.events], object))
    lines = pricer.exact([rows[at] for at in movable], truth[:, worlds]).T.tolist()
    terms = ({rows[at]: c for at, c in zip(movable, line, strict=True) if c} for line in lines)
    if (moved := solve_equations(zip(terms, sides.tolist(), strict=True), deadline)) is None:
        return None
    multipliers |= {row: fraction(value / scale) for row, value in moved.items()}
    return multipliers if all(value >= 0 or pricer.equal[row] for row, value in multipliers.items()) else None


def _independent_columns(matrix: Array, deadline: Deadline) -> list[int]:
    """A well-conditioned basis of the columns, by Gram-Schmidt with pivoting."""
    matrix = matrix / np.maximum(abs(matrix).max(1, keepdims=True, initial=0), 1e-300)
    lengths, directions, chosen = (matrix * matrix).sum(0), np.zeros((len(matrix), len(matrix))), []
    negligible = 1e-13 * lengths.max(initial=0)
    for rank in range(min(matrix.shape)):
        deadline.check()
        if lengths[best := int(lengths.argmax())] <= negligible:
            break
        direction = matrix[:, best] - (directions[:rank] @ matrix[:, best]) @ directions[:rank]
        directions[rank] = direction / np.linalg.norm(direction)
        lengths -= (directions[rank] @ matrix) ** 2
        lengths[best] = 0
        chosen.append(best)
    return chosen
