"""Lower bounds on a sum of small tables, by mini-bucket elimination.

Variables are eliminated as in dynamic programming, but a bucket that would be too large is split. The
result bounds, for any assignment of the variables eliminated last, the cost still to come.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from reasoner.lp.floats import Array

FORBIDDEN = 1 << 44


class Factor(NamedTuple):
    """An axis for each variable of the scope, which is in the order of elimination."""

    scope: tuple[int, ...]
    values: Array

    def ordered(self, order: Mapping[int, int]) -> Factor:
        scope = tuple(sorted(self.scope, key=order.__getitem__))
        return Factor(scope, self.values.transpose([self.scope.index(variable) for variable in scope]))

    def given(self, fixed: Mapping[int, int]) -> Factor:
        if fixed.keys().isdisjoint(self.scope):
            return self
        index = *[fixed.get(each, slice(None)) for each in self.scope], ...
        return Factor(tuple([each for each in self.scope if each not in fixed]), self.values[index])


def by_bucket(factors: Iterable[Factor]) -> dict[int | None, list[Factor]]:
    buckets: dict[int | None, list[Factor]] = defaultdict(list)
    for factor in factors:
        buckets[factor.scope[0] if factor.scope else None].append(factor)
    return buckets


class Elimination:
    """A world costs `bound` plus its entry in each of the `residuals`, none of which is negative.

    `sizes` has the variables in order. `crowding` counts how often each was in a bucket that was split.
    """

    def __init__(self, factors: Iterable[Factor], sizes: Mapping[int, int], cells: int, deadline: Deadline) -> None:
        self.sizes, self._place = sizes, {variable: at for at, variable in enumerate(sizes)}
        self.residuals: dict[int, list[Factor]] = {}
        self.crowding: Counter[int] = Counter()
        buckets = by_bucket(factors)
        for variable in sizes:
            deadline.check()
            parts = self.residuals[variable] = [
                self._sum(part) for part in self._split(buckets.pop(variable, []), cells)
            ]
            if len(parts) > 1:
                self.crowding.update(each for part in parts for each in part.scope)
                _balance(parts)
            for scope, values in parts:
                least = np.minimum(values.min(0), FORBIDDEN)
                values -= least
                buckets[scope[1] if scope[1:] else None].append(Factor(scope[1:], least))
        self.bound = sum(int(factor.values) for factor in buckets[None])

    def _split(self, factors: list[Factor], cells: int) -> list[list[Factor]]:
        parts: list[tuple[set[int], list[Factor]]] = []
        for factor in sorted(factors, key=lambda each: -each.values.size):
            fitting = [
                part for part in parts if prod(map(self.sizes.__getitem__, part[0].union(factor.scope))) <= cells
            ]
            if not fitting:
                parts.append((set(), []))
            scope, members = max(fitting or parts[-1:], key=lambda part: len(part[0].intersection(factor.scope)))
            scope.update(factor.scope)
            members.append(factor)
        return [members for _, members in parts]

    def _sum(self, factors: list[Factor]) -> Factor:
        scope = tuple(
            sorted({variable for factor in factors for variable in factor.scope}, key=self._place.__getitem__)
        )
        values: Array = np.zeros((), np.int64)
        for own, addend in reversed(factors):  # the small ones first
            values = values + addend.reshape([self.sizes[each] if each in own else 1 for each in scope])
        return Factor(scope, values)


def _balance(parts: list[Factor]) -> None:
    """Share out evenly the least cost of each assignment of the common variables. This keeps the sum."""
    common = set.intersection(*(set(part.scope) for part in parts))
    floors = [_least_over(values, [each not in common for each in scope]) for scope, values in parts]
    whole = sum(floor.ravel() for floor in floors)
    for at, (part, floor) in enumerate(zip(parts, floors, strict=True)):
        part.values[...] += np.reshape((whole + at) // len(parts), floor.shape) - floor


def _least_over(values: Array, dropped: list[bool]) -> Array:
    """One axis at a time, outermost first, which numpy does far faster than all at once."""
    for axis in np.flatnonzero(dropped).tolist():
        values = values.min(axis, keepdims=True)
    return values.copy()
