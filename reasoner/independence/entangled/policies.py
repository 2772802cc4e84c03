"""Bounds when a few atoms may depend on a signal in any way, by Dantzig-Wolfe decomposition.

A policy gives the atoms one joint value for each signal, and every distribution is a mixture of policies. So the
linear program has a column for each policy, and only the statements' rows. The best column to add takes the
cheapest value for each signal apart.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from kb.deadline import OutOfRoom
from kb.ground.circuit import TRUE, Circuit, image
from kb.numbers import common_scale
from reasoner.boolean.bits import pack, unpack
from reasoner.independence.entangled.classes import Classes
from reasoner.linear.system import Row
from reasoner.linear.theory import pose
from reasoner.lp.floats import Array
from reasoner.lp.program import LinearProgram, ratio
from reasoner.lp.solvers import solve
from reasoner.outcome import EXACT, IMPOSSIBLE, INCONSISTENT, Outcome
from reasoner.workspace import Workspace

MOST_WORLDS, MOST_PRODUCTS = 1 << 12, 1 << 20  # the second in pricing once


class Policies:
    """A world is a class and a joint value of the other atoms. Raises OutOfRoom."""

    def __init__(self, classes: Classes, workspace: Workspace) -> None:
        theory, target, given, images = pose(classes.rest, workspace)
        circuit, system, self._workspace = Circuit(theory.circuit.nodes), theory.system, workspace
        broken = [-circuit.all_of(circuit.exactly_one(each.events)) for each in system.certain.values()]
        self._rows = [*system.rows.values(), *[Row((event,), (-1,), False) for event in broken]]
        self._sides, self._given = (circuit.both(target, given), circuit.both(-target, given)), given
        events = [TRUE, *self._sides, given, *[event for row in self._rows for event in row.events]]
        own = [image(atom, images) for atom in classes.atoms]
        others = sorted(set(circuit.atoms(events)).difference(own))
        if theory.independent or (count := len(own) << len(others)) > MOST_WORLDS:
            raise OutOfRoom
        worlds = np.arange(count)
        masks = {atom: pack(worlds >> len(others) == at) for at, atom in enumerate(own)}
        masks |= {atom: pack(worlds >> bit & 1) for bit, atom in enumerate(others)}
        truths = unpack([circuit.evaluate(event, masks, (1 << count) - 1) for event in events], count)
        self._truth, self._count = dict(zip(events, truths.astype(object), strict=True)), count

    def outcome(self, joint: Array) -> Outcome:
        """`joint` has integers in proportion to the probabilities, by signal and class."""
        if len(joint) * self._count > MOST_PRODUCTS:
            raise OutOfRoom
        if (lower := self._least(joint, self._sides[0], self._given)) is None:
            return Outcome(INCONSISTENT if self._least(joint, TRUE, TRUE) is None else IMPOSSIBLE)
        return Outcome(EXACT, lower, 1 - (self._least(joint, self._sides[1], self._given) or Fraction(0)))

    def _least(self, joint: Array, event: int, given: int) -> Fraction | None:
        program, truth, whole = LinearProgram(), self._truth, joint.sum()
        for row in self._rows:
            program.add_row({}, row.equal)
        program.normalise({})
        sums = [sum(x * truth[each] for each, x in zip(*row[:2], strict=True)) for row in self._rows]
        table = np.array([*sums, truth[given], truth[event]])  # by world: each row, and last the cost
        while True:
            self._workspace.deadline.check()
            solution = solve(program, self._workspace)
            prices = [*[-solution.dual.get(at, 0) for at in range(len(program.rows))], 1]
            reduced = (np.array(common_scale(prices)[0], object) @ table).reshape(joint.shape[1], -1)
            picks = (joint @ reduced).argmin(1)
            weights = np.zeros(reduced.shape[::-1], object)
            np.add.at(weights, picks, joint)
            if (weights.T * reduced).sum() >= 0:
                return ratio(solution.value)
            *entries, cost = (Fraction(each, whole) for each in table @ weights.T.ravel())
            column = program.add_column(cost)
            for terms, entry in zip(program.rows, entries, strict=True):
                terms.update({column: entry} if entry else {})
