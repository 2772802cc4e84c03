"""Repairing a solution in floats that will not round, by a small exact program.

Where rows nearly coincide, the optimal face is thinner than floating point can see, and its tight rows cannot
be guessed. So the few critical rows are solved exactly, with the least disturbance to the others: each class
of worlds that the critical rows cannot tell apart may lose weight, and neighbouring worlds may gain some. A row
that this breaks is critical in the next round.
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from kb.numbers import common_scale
from reasoner.linear.columns.calibration import distinct
from reasoner.linear.columns.central_path import Estimate
from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.linear.columns.rounding import Mixture, checked
from reasoner.lp.floats import Array, on_grid, totals
from reasoner.lp.highs import Highs
from reasoner.lp.program import LinearProgram

CRITICAL = 1e-4  # slack, against the weight that a row speaks of
MOST_ROUNDS, MOST_NEIGHBOURS = 8, 2000
MOST_ENTRIES = 10_000  # critical rows times classes; beyond it the exact master is quicker


def repaired(pricer: Pricer, estimate: Estimate, hints: Array, multipliers: Mapping[int, Fraction]) -> Mixture | None:
    """A solution that attains the multipliers' bound. The estimate's worlds must cost 0; `hints` may be of use too."""
    repair = _Repair(pricer, estimate, hints, multipliers)
    for _ in range(MOST_ROUNDS):
        if not (change := repair.least_change()):
            break
        weights, worlds = change
        broken, ratio = checked(pricer, totals(pricer.space.truth(worlds), weights))
        if ratio is None:
            break
        if not broken.any():
            return Mixture(weights.tolist(), worlds, ratio)
        repair.critical |= broken
    return None


class _Repair:
    def __init__(self, pricer: Pricer, estimate: Estimate, hints: Array, multipliers: Mapping[int, Fraction]) -> None:
        self._pricer, self._hints, self._may_stay = pricer, hints, pricer.complementary(multipliers)
        self._worlds, self._truth = estimate.worlds, pricer.space.truth(estimate.worlds)
        self._grid = np.array(on_grid(estimate.weights), object)
        self._weights = self._grid.astype(float)
        terms = (pricer.coefficients * (self._truth @ self._weights)[pricer.events])[:-2]
        slacks, masses = terms.sum(1), abs(terms).sum(1)
        self._tight = pricer.equal[:-1] | [bool(multipliers.get(row)) for row in range(pricer.normal)]
        self.critical = self._tight | (slacks < CRITICAL * masses)
        self._slacks = np.maximum(slacks, CRITICAL * np.where(masses, masses, self._weights.min()))

    def least_change(self) -> tuple[Array, Array] | None:
        """Weights and worlds that satisfy the critical rows. None if that is no small matter."""
        pricer, rows, whole = self._pricer, np.flatnonzero(self.critical), self._weights.sum()
        events = np.unique(pricer.events[np.r_[rows, pricer.normal]])
        _, first, classes = np.unique(self._truth[events], return_index=True, return_inverse=True, axis=1)
        if len(rows) * len(first) > MOST_ENTRIES:
            return None
        shares = abs(pricer.coefficients[:-2]) * (~self.critical / self._slacks)[:, None]
        harms = np.bincount(pricer.events[:-2].ravel(), shares.ravel(), len(self._truth))  # of a unit on each event
        fresh = self._neighbours(events, harms, classes)
        truth = pricer.space.truth(fresh)
        sizes = np.array([int(size) + 1 for size in 1 / (harms @ truth + 1 / whole)], object)  # that do a harm of 1
        held = totals(classes == np.arange(len(first))[:, None], self._grid)
        lines = pricer.exact(rows, np.hstack([self._truth[:, first], truth])) * np.r_[-held, sizes]

        # The columns are the part of each class that goes, and then how many sizes of each neighbour come.
        program = LinearProgram()
        for cost in np.r_[np.bincount(classes, (harms @ self._truth + 1 / whole) * self._weights), np.ones(len(sizes))]:
            program.add_column(Fraction(cost))
        for line, tight in zip(lines.tolist(), self._tight[rows].tolist(), strict=True):
            program.add_row({at: each for at, each in enumerate(line) if each}, tight, sum(line[: len(first)]))
        for at in range(len(first)):
            program.add_row({at: -1}, False, -1)
        primal = Highs(program, pricer.workspace.deadline).solve().primal
        parts, scale = common_scale(primal.get(at, 0) for at in range(program.width))
        moves = np.array(parts, object)
        weights = np.r_[(scale - moves[classes]) * self._grid, moves[len(first) :] * sizes]
        return weights[weights > 0], np.hstack([self._worlds, fresh])[:, weights > 0]

    def _neighbours(self, events: Array, harms: Array, classes: Array) -> Array:
        """Worlds of reduced cost 0 one change away: for each way that these events can fall, the most harmless."""
        space, order = self._pricer.space, np.argsort(harms @ self._truth)
        bases = np.hstack([self._worlds[:, order[np.unique(classes[order], return_index=True)[1]]], self._hints])
        wanted = [space.events[at] for at in events]
        wanted += [sign * atom for atom in space.circuit.atoms(wanted) for sign in (1, -1)]
        pairs = space.random.permutation(bases.shape[1] * len(wanted))[:MOST_NEIGHBOURS]
        parents, literals = np.divmod(pairs, len(wanted))
        worlds = np.hstack([bases, space.forced(bases[:, parents], np.array(wanted)[literals].tolist())])
        truth = space.truth(worlds)
        order = np.argsort(harms @ truth)
        order = order[self._may_stay(truth)[order]]
        return worlds[:, order[distinct(truth[events][:, order], np.ones(len(order)))[0]]]
