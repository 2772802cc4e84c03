"""A dominance rule for pricing: some cheapest world has no unsupported deviation from a typical one.

A deviation is unsupported if taking it back raises no term of the cost. Under near-certain rules an atom
is then false only to excuse a false conclusion, so of all the sets of failures only the paths are left.
The rule prunes early if conclusions are assigned before their conditions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

import numpy as np

from reasoner.decomposition.mini_buckets import Factor
from reasoner.lp.floats import Array


def conclusions_first(factors: Iterable[Factor], typical: Mapping[int, int]) -> list[int] | None:
    """The variables, each after those whose deviations it could excuse. None if that gives no order."""
    waits: dict[int, set[int]] = defaultdict(set)
    for factor in factors:
        excusing = {each for each in factor.scope if each not in typical or _gains(factor, each, typical).values.any()}
        for variable in factor.scope:
            waits[variable].update(set(factor.scope) - excusing if variable in excusing else ())
    if 2 * sum(map(bool, waits.values())) <= len(waits):
        return None
    try:
        return list(TopologicalSorter(waits).static_order())
    except CycleError:
        return None


class Support:
    """`typical` has the two-valued variables. They are assigned from the end of each scope, in this `order`."""

    def __init__(self, factors: Iterable[Factor], typical: Mapping[int, int], order: Iterable[int]) -> None:
        self._typical, self._place = typical, {variable: at for at, variable in enumerate(order)}
        self._gains: dict[int, list[Factor]] = {variable: [] for variable in typical}
        for factor in factors:
            for variable in factor.scope:
                if variable in typical and (gains := _gains(factor, variable, typical)).values.any():
                    self._gains[variable].append(gains)
        self._due: dict[int, list[int]] = defaultdict(list)  # the deviations to test once a variable is assigned
        self.last_read: dict[int, int] = {}  # by variable, a place in the order
        for variable, tables in self._gains.items():
            read = {variable}.union(*(gains.scope for gains in tables))
            last = max(map(self._place.__getitem__, read))
            for each in read:
                self.last_read[each] = max(self.last_read.get(each, 0), last)
                if self._place[each] >= self._place[variable]:
                    self._due[each].append(variable)

    def holds(self, assigned: int, columns: Mapping[int, Array]) -> Array:
        """For each partial world, whether all its deviations may yet be supported."""
        kept = np.ones(len(columns[assigned]), bool)
        for variable in self._due[assigned]:
            fine = columns[variable] == self._typical[variable]
            for scope, values in self._gains[variable]:
                unknown = sum([self._place[each] > self._place[assigned] for each in scope])
                possible = np.asarray(values.any(tuple(range(unknown))))
                fine |= possible[tuple([columns[each] for each in scope[unknown:]])]
            kept &= fine
        return kept


def _gains(factor: Factor, variable: int, typical: Mapping[int, int]) -> Factor:
    """Where the variable's deviation lowers the factor."""
    axis, usual = factor.scope.index(variable), typical[variable]
    lower = np.asarray(factor.values.take(1 - usual, axis) < factor.values.take(usual, axis), bool)
    return Factor(factor.scope[:axis] + factor.scope[axis + 1 :], lower)
