"""Credal sets: polytopes of distributions over the states of one variable."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

from kb.numbers import Number, common_scale

MOST_LISTED_STATES = 10  # an interval on each of k states gives up to about 2**k vertices

Distribution = tuple[Number, ...]
Vertices = tuple[list[tuple[int, ...]], int]  # as integers, with their common denominator


class CredalSet(Protocol):
    @property
    def states(self) -> int: ...

    def vertices(self) -> Vertices | None:
        """None if they are too many to list."""

    def cheapest(self, costs: Sequence[Number]) -> Distribution:
        """A vertex of the least expected cost."""

    def cut(self, state: int, lower: Number, upper: Number) -> CredalSet:
        """The part in which one state's probability lies in this range."""


class Intervals(NamedTuple):
    """Probability intervals: the distributions that lie between these, state by state."""

    lower: Distribution
    upper: Distribution

    @property
    def states(self) -> int:
        return len(self.lower)

    def vertices(self) -> Vertices | None:
        """At a vertex, all the states but one are at an end of their intervals."""
        if self.lower == self.upper:
            point, scale = common_scale(self.lower)
            return [tuple(point)], scale
        ends, scale = common_scale([*self.lower, *self.upper])
        least = ends[: self.states]
        widths = {at: most - least[at] for at, most in enumerate(ends[self.states :]) if most > least[at]}
        if len(widths) > MOST_LISTED_STATES:
            return None
        corners = [(tuple(least), scale - sum(least))]  # each with the mass that is left to place
        for at, width in widths.items():
            corners += [(_raised(corner, at, width), left - width) for corner, left in corners if left >= width]
        found = [
            _raised(corner, at, left)
            for corner, left in corners
            for at, width in widths.items()
            if not left or (corner[at] == least[at] and left < width)
        ]
        return list(dict.fromkeys(found)), scale

    def cheapest(self, costs: Sequence[Number]) -> Distribution:
        point, left = list(self.lower), 1 - sum(self.lower)
        for at in sorted(range(self.states), key=costs.__getitem__):
            point[at] += (given := min(left, self.upper[at] - self.lower[at]))
            left -= given
        return tuple(point)

    def cut(self, state: int, lower: Number, upper: Number) -> Intervals:
        least, most = list(self.lower), list(self.upper)
        least[state], most[state] = max(least[state], lower), min(most[state], upper)
        return Intervals(tuple(least), tuple(most))

    def of_greatest_entropy(self) -> Distribution:
        """Water filling: each state is as near to one common level as its interval allows."""

        def at_level(level: Number) -> Distribution:
            return tuple([min(max(level, low), high) for low, high in zip(self.lower, self.upper, strict=True)])

        level = max(end for end in {*self.lower, *self.upper} if sum(at_level(end)) <= 1)
        rising = sum(low <= level < high for low, high in zip(self.lower, self.upper, strict=True))
        return at_level(level + Fraction(1 - sum(at_level(level)), rising or 1))


def _raised(point: tuple[int, ...], state: int, amount: int) -> tuple[int, ...]:
    return (*point[:state], point[state] + amount, *point[state + 1 :])
