"""Nilsson's program: what the linear core is asked, and what it answers.

Each world has a weight y >= 0, and y(event) is the sum over the worlds of the event. The weights need
not add up to 1: every constraint is homogeneous, so any multiple of a solution is one too.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from kb.ground.circuit import FALSE, Circuit
from kb.numbers import Number, common_scale, total
from reasoner.boolean.bits import set_bits
from reasoner.boolean.certain import ExactlyOne as ExactlyOne
from reasoner.boolean.certain import always as always

RARE, MANY_ROWS = 50_000, 400  # the first is odds


class Row(NamedTuple):
    """The sum of coefficient * y(event) is at least 0, or exactly 0 if `equal`."""

    events: tuple[int, ...]
    coefficients: tuple[int, ...]
    equal: bool

    @property
    def harmful(self) -> list[int]:
        """The events whose weight could break the row."""
        return [event for event, weight in zip(self.events, self.coefficients, strict=True) if self.equal or weight < 0]


Constraint = Row | ExactlyOne


def row(terms: Iterable[tuple[int, Number]], equal: bool = False) -> Row:
    merged: dict[int, Number] = {}
    for event, coefficient in terms:
        merged[event] = merged.get(event, 0) + coefficient
    events = tuple(event for event, coefficient in merged.items() if coefficient and event != FALSE)
    return Row(events, tuple(common_scale(merged[event] for event in events)[0]), equal)


def between(circuit: Circuit, then: int, given: int, lower: Number, upper: Number) -> list[Constraint]:
    """lower <= P(then | given) <= upper, or else P(given) = 0."""
    yes, no = circuit.both(then, given), circuit.both(-then, given)
    (low, low_scale), (high, high_scale) = lower.as_integer_ratio(), upper.as_integer_ratio()
    if low == low_scale or high == 0:
        return [always(-no if low else -yes)]
    if yes == no:
        return []
    equal = (low, low_scale) == (high, high_scale)
    rows: list[Constraint] = [Row((yes, no), (low_scale - low, -low), equal)] if low else []
    if high < high_scale and not equal:
        rows.append(Row((yes, no), (high - high_scale, high), False))
    return rows


@dataclass(frozen=True, eq=False)
class System:
    circuit: Circuit
    constraints: Sequence[Constraint]

    def adding(self, constraints: Iterable[Constraint]) -> System:
        return System(self.circuit, [*self.constraints, *constraints])

    @cached_property
    def rows(self) -> dict[int, Row]:
        return {index: each for index, each in enumerate(self.constraints) if isinstance(each, Row)}

    @cached_property
    def certain(self) -> dict[int, ExactlyOne]:
        return {index: each for index, each in enumerate(self.constraints) if isinstance(each, ExactlyOne)}

    @cached_property
    def mostly_rare(self) -> bool:
        """Whether most rows are so near 0 or 1 that the exact simplex beats a search in floating point."""
        sizes = [[abs(each) for each in row.coefficients] or [0] for row in self.rows.values()]
        odds = RARE if len(sizes) <= MANY_ROWS else RARE**2
        return 2 * sum(odds * min(each) < max(each) for each in sizes) > len(sizes)


class Distribution:
    """Weighted worlds. Bit k of an atom's mask says whether it holds in world k."""

    def __init__(self, weights: Sequence[Fraction], masks: Mapping[int, int]) -> None:
        self.weights, self.masks = weights, masks
        self.everywhere = (1 << len(weights)) - 1
        self._values = dict(masks)

    def worlds(self, circuit: Circuit, event: int) -> int:
        return circuit.evaluate(event, self._values, self.everywhere)

    def weight(self, circuit: Circuit, event: int) -> Fraction:
        return total(self.weights[world] for world in set_bits(self.worlds(circuit, event)))


@dataclass(frozen=True)
class Optimum:
    """`value` is None if no solution gives the condition any weight.

    `multipliers` has, by index, constraints that alone prove the value, with 0 for those that are not rows:
    in every allowed world, [target and given] - value * [given] is at least the sum of multiplier * row.
    (With no value, for some number above 1.) `witness` builds a solution that attains the value. `glimpse` builds
    some of the worlds of such a solution, without their weights, where that is much quicker.
    """

    value: Fraction | None
    multipliers: Mapping[int, Number]
    witness: Callable[[], Distribution]
    glimpse: Callable[[], Distribution] | None = None

    @property
    def support(self) -> frozenset[int]:
        return frozenset(self.multipliers)

    def among(self, indexes: Sequence[int]) -> Optimum:
        """In the numbering of a larger system, where the constraints have these indexes."""
        return replace(self, multipliers={indexes[at]: value for at, value in self.multipliers.items()})


class Bracket(NamedTuple):
    """News from a search for an optimum: it is at least `proved`.

    Until the search goes on, `attained` can try for the value of some solution, which takes time.
    """

    proved: Fraction
    attained: Callable[[], Fraction | None] | None = None


Steps = Generator[Bracket, None, Optimum]


def resumed(steps: Steps) -> Bracket | Optimum:
    """The next news, which at the end is the optimum."""
    try:
        return next(steps)
    except StopIteration as end:
        return end.value
