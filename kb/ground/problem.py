"""The ground Problem: all that a mode needs, with no names in it, so that equal ones are solved once.

Every formula is a literal of the circuit in `nodes`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from kb.ground.circuit import Nodes
from kb.numbers import Number


class Conditional(NamedTuple):
    """lower * P(given) <= P(then, given) <= upper * P(given)."""

    then: int
    given: int
    lower: Number
    upper: Number
    usually: bool = False

    @property
    def strict(self) -> bool:
        return not self.usually and (self.lower == 1 or self.upper == 0)


@dataclass(frozen=True)
class OneOf:
    members: tuple[int, ...]


@dataclass(frozen=True)
class Independent:
    members: tuple[int, ...]
    given: int


@dataclass(frozen=True)
class Mass:
    members: tuple[int, ...]
    masses: tuple[Number, ...]
    given: int


Constraint = Conditional | OneOf | Independent | Mass


class Problem(NamedTuple):
    """P(target | condition, evidence) under the constraints."""

    nodes: Nodes
    constraints: tuple[Constraint, ...]
    evidence: tuple[int, ...]
    target: int
    condition: int

    def keeping(self, indexes: Iterable[int]) -> Problem:
        return self._replace(constraints=tuple(self.constraints[index] for index in indexes))


def literals_of(constraint: Constraint) -> tuple[int, ...]:
    if isinstance(constraint, Conditional):
        return constraint.then, constraint.given
    return constraint.members if isinstance(constraint, OneOf) else (*constraint.members, constraint.given)


def is_strict(constraint: Constraint) -> bool:
    return isinstance(constraint, OneOf) or (isinstance(constraint, Conditional) and constraint.strict)


def is_default(constraint: Constraint) -> bool:
    return isinstance(constraint, Conditional) and constraint.usually
