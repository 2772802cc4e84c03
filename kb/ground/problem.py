"""The ground Problem: all that a mode needs, with no names in it, so that equal ones are solved once.

Every formula is a literal of the circuit in `nodes`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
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
    """The blocks are independent of one another as wholes. A formula that stands alone is a block of one."""

    blocks: tuple[tuple[int, ...], ...]
    given: int

    @cached_property
    def members(self) -> tuple[int, ...]:
        return tuple([member for block in self.blocks for member in block])


@dataclass(frozen=True)
class Mass:
    members: tuple[int, ...]
    masses: tuple[Number, ...]
    given: int


Constraint = Conditional | OneOf | Independent | Mass


class Choice(NamedTuple):
    """A ground chance rule. `lower` and `upper` bound the chance of picking each head, and last of picking none.

    `body` lists the parents that must hold, counted from 1, and as negatives those that must not.
    """

    body: tuple[int, ...]
    lower: tuple[Number, ...]
    upper: tuple[Number, ...]


class Choices(tuple[Choice, ...]):
    """Hashed once, since every query of a network brings the same tables again."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


class Mechanism(NamedTuple):
    """The choices that have the same heads: a node of a Bayesian network, or the causes of a noisy-or.

    A head holds just when some choice picks it and has a true body. Heads are atoms of the circuit that belong to
    this mechanism alone and stand in no constraint. Parents are literals, with lower nodes than the heads.
    """

    heads: tuple[int, ...]
    parents: tuple[int, ...]
    choices: Choices


class Problem(NamedTuple):
    """P(target | condition, evidence) under the constraints. `mechanisms` come after those that they rest on."""

    nodes: Nodes
    constraints: tuple[Constraint, ...]
    evidence: tuple[int, ...]
    target: int
    condition: int
    mechanisms: tuple[Mechanism, ...] = ()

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
