"""An explicit linear program, and the proof of its optimum by duality."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from kb.numbers import Number

Vector = Mapping[int, Number]

# A ratio is at most 1, so an optimum above 1 can only come from giving up on the condition.
COST_OF_GIVING_UP = 2


class Solution(NamedTuple):
    value: Fraction
    primal: dict[int, Fraction]  # zeros are left out
    dual: dict[int, Fraction]


@dataclass
class LinearProgram:
    """Minimise cost.x over x >= 0, where each row.x is at least its rhs, or just that if in `equal`.

    Every program here is feasible and bounded by construction.
    """

    width: int = 0
    rows: list[dict[int, Number]] = field(default_factory=list)
    equal: set[int] = field(default_factory=set)
    rhs: dict[int, Number] = field(default_factory=dict)
    cost: dict[int, Number] = field(default_factory=dict)

    def add_column(self, cost: Number = 0) -> int:
        if cost:
            self.cost[self.width] = cost
        self.width += 1
        return self.width - 1

    def add_row(self, terms: dict[int, Number], equal: bool, rhs: Number = 0) -> int:
        index = len(self.rows)
        self.rows.append(terms)
        if equal:
            self.equal.add(index)
        if rhs:
            self.rhs[index] = rhs
        return index

    def normalise(self, given: dict[int, Number]) -> int:
        """Add y(given) = 1 (Charnes-Cooper), with a costly way out that keeps the program feasible."""
        return self.add_row({**given, self.add_column(COST_OF_GIVING_UP): 1}, True, 1)

    def columns(self) -> list[dict[int, Number]]:
        columns: list[dict[int, Number]] = [{} for _ in range(self.width)]
        for index, terms in enumerate(self.rows):
            for column, coefficient in terms.items():
                columns[column][index] = coefficient
        return columns

    def proved(self, primal: dict[int, Fraction], dual: dict[int, Fraction]) -> Solution:
        """Check that both are feasible and have one value."""
        reduced, sound = dict(self.cost), min(primal.values(), default=0) >= 0
        for index, terms in enumerate(self.rows):
            slack, price = dot(terms, primal) - self.rhs.get(index, 0), dual.get(index, 0)
            sound &= slack == 0 if index in self.equal else slack >= 0 and price >= 0
            for column in terms if price else ():
                reduced[column] = reduced.get(column, 0) - price * terms[column]
        value = Fraction(dot(self.cost, primal))
        if not sound or min(reduced.values(), default=0) < 0 or value != dot(self.rhs, dual):
            raise ArithmeticError("the solution of a linear program failed its proof")
        return Solution(value, primal, dual)


def dot(terms: Mapping[int, Any], values: Mapping[int, Any]) -> Any:
    return sum([coefficient * values[at] for at, coefficient in terms.items() if at in values])


def ratio(value: Fraction) -> Fraction | None:
    """The least ratio that the optimum of a normalised program stands for."""
    return value if value <= 1 else None
