"""A warm start: local search fits a sample of equally weighted worlds to the rows, by least squares.

This costs little and proves nothing. But once the sample's average is close to a solution, a solution
lies among its mixtures, and column generation has almost no columns left to find.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

import numpy as np

from reasoner.boolean.bits import unpack
from reasoner.linear.columns.local_search import Move, Worlds
from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.lp.floats import Array

SAMPLE_SIZE = 1024  # worlds
NEAR_CERTAIN = 16  # odds
MOST_CORES = 20
EMPHASIS = 3  # on the binding rows, which the many others would outvote
MARGIN = 0.008  # by which an inequality should hold
CLOSE_ENOUGH = 0.003
MOST_SWEEPS = 30
MOVED_AT_ONCE = 64


def first_sample(pricer: Pricer, allowed: Array) -> Array:
    """Worlds at random or, if most rows are near certain, copies of one that has nearly none of their exceptions."""
    space, size = pricer.space, max(SAMPLE_SIZE, 4 * int(pricer.equal.sum()))
    sizes = abs(pricer.coefficients[:-2])
    rows = np.flatnonzero(sizes.max(1) > NEAR_CERTAIN * np.sort(sizes)[:, -2])
    if 2 * len(rows) <= len(sizes):
        return space.scatter(allowed, size)
    exceptions = pricer.events[rows, sizes[rows].argmax(1)]
    uniform = np.tile(np.array([0, 1], np.uint8), (len(space.atoms), 1))  # these often do, and save loading z3
    if (fine := space.allowed(uniform) & ~space.truth(uniform)[exceptions].any(0)).any():
        return np.repeat(uniform[:, fine][:, :1], size, 1)
    from reasoner.boolean.sat import sat_for

    sat = sat_for(space.circuit, pricer.workspace)
    certain = [sat.exactly_one(group.events) for group in pricer.certain]
    wishes = {-space.events[number] for number in exceptions.tolist()}
    for _ in range(MOST_CORES):
        if (world := sat.solve([*certain, *wishes])) is not None:
            return np.repeat(space.batch(Worlds.of(world)), size, 1)
        wishes -= sat.core()
    return space.scatter(allowed, size)


def fit(pricer: Pricer, sample: Array, value: float | None, binding: Collection[int]) -> Array:
    """With a `value`, the sample's ratio is drawn to it too, and the `binding` rows are made tight."""
    return _Fit(pricer, sample, value, binding).run()


class _Fit:
    def __init__(self, pricer: Pricer, sample: Array, value: float | None, binding: Collection[int]) -> None:
        self._space = space = pricer.space
        self._count = sample.shape[1]
        self._masks = space.values(sample)
        self._events, self._coefficients = pricer.with_goal(value)
        tight = pricer.equal.copy()
        tight[list(binding)] = True
        self._coefficients[list(binding)] *= EMPHASIS
        self._ceilings = np.where(tight, np.inf, 0).astype(np.float32)
        shares = space.truth(sample).sum(1)
        self._errors = (self._coefficients * shares[self._events]).sum(1) - np.where(tight, 0, MARGIN * self._count)
        self._errors = self._errors.astype(np.float32)

    def run(self) -> Array:
        space, losses = self._space, [np.inf]
        reaches = [self._reach(move) for move in space.moves]
        for _ in range(MOST_SWEEPS):
            noise = space.random.random(2 * self._count, np.float32)
            for move, (rows, matrix) in zip(space.moves, reaches, strict=True):
                if abs(self._misses(rows)).max(initial=0) > CLOSE_ENOUGH * self._count:
                    space.attempt(move, self._masks, self._count, partial(self._choose, rows, matrix, noise))
            losses.append(float((self._misses(slice(None)) ** 2).sum()))
            if losses[-1] >= 0.9 * losses[-2]:
                break
        return unpack([self._masks[atom] for atom in space.atoms], self._count)

    def _misses(self, rows: Array | slice) -> Array:
        return np.minimum(self._errors[rows], self._ceilings[rows])

    def _reach(self, move: Move) -> tuple[Array, Array]:
        """The rows that a move can change, and their coefficients on its events."""
        place = np.full(len(self._space.events), -1)
        place[move.events] = range(len(move.events))
        places = np.where(self._coefficients != 0, place[self._events], -1)
        rows = np.flatnonzero(places.max(1) >= 0)
        matrix = np.zeros((len(rows), len(move.events) + 1), np.float32)
        np.add.at(matrix, (np.arange(len(rows))[:, None], places[rows]), self._coefficients[rows])
        return rows, matrix[:, :-1]

    def _choose(self, rows: Array, matrix: Array, noise: Array, effects: Array) -> Array:
        """Rank the worlds by how much moving them helps, and take as many as lowers the squared error most."""
        offset, effects = self._space.random.integers(self._count), effects.astype(np.float32)
        slopes = (self._misses(rows) @ matrix) @ effects * noise[offset : offset + self._count]
        ranked = np.argsort(slopes)[:MOVED_AT_ONCE]
        errors = np.cumsum(np.vstack([self._errors[rows], (matrix @ effects[:, ranked]).T]), axis=0)
        misses = np.minimum(errors, self._ceilings[rows])
        taken = (misses * misses).sum(1).argmin()
        self._errors[rows] = errors[taken]
        chosen = np.zeros(self._count, bool)
        chosen[ranked[:taken]] = True
        return chosen
