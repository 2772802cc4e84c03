"""A basis of a linear program in rational arithmetic: its solution, its faults, and exact pivots.

A variable is a column j >= 0, or the slack ~i of row i.
"""

from __future__ import annotations

from collections.abc import Mapping

from flint import fmpq

from kb.deadline import Deadline
from reasoner.lp.gaussian import Rational, fraction, rational, solve_equations
from reasoner.lp.program import LinearProgram, Solution, dot

PATIENCE = 40  # pivots without progress before Bland's rule, which cannot cycle

Values = dict[int, Rational]


class SingularBasis(ArithmeticError):
    """The basis that floating point proposed is no basis."""


class Basis:
    """`columns` are basic, and as many rows are `tight`; the slack of each other row is basic."""

    def __init__(self, program: LinearProgram, columns: set[int], tight: set[int], deadline: Deadline) -> None:
        if len(columns) != len(tight):
            raise SingularBasis
        self.columns, self.tight, self._equal, self._deadline = columns, tight, program.equal, deadline
        self._rows = [terms if all(type(c) is int for c in terms.values()) else _exact(terms) for terms in program.rows]
        self._rhs, self._cost = _exact(program.rhs), _exact(program.cost)
        self.values, self.reduced = self._primal(self._rhs), self._dual(self._cost)

    def infeasible(self) -> Values:
        """The basic variables that are out of bounds."""
        return {at: value for at, value in self.values.items() if value < 0 or ~at in self._equal}

    def improving(self) -> Values:
        """The variables whose entry would lower the cost."""
        return {at: cost for at, cost in self.reduced.items() if cost < 0 and ~at not in self._equal}

    def solution(self) -> Solution:
        primal = {at: fraction(value) for at, value in self.values.items() if at >= 0}
        dual = {~at: fraction(price) for at, price in self.reduced.items() if at < 0}
        return Solution(fraction(dot(self._cost, self.values)), primal, dual)

    def pivot_to_optimum(self) -> None:
        """The dual simplex method, on costs raised to make it apply, and then the primal."""
        raised = dict(self._cost)
        for at, cost in self.improving().items() if self.infeasible() else ():
            for column, coefficient in self._expression(at).items():
                raised[column] = raised.get(column, 0) - cost * coefficient
        stalled = 0
        while faults := self.infeasible():
            leaving = min(faults) if stalled > PATIENCE else max(faults, key=lambda at: abs(faults[at]))
            sign, reduced = -1 if faults[leaving] > 0 else 1, self._dual(raised)
            gains = self._dual(self._expression(leaving)).items()
            steps = [(reduced.get(at, 0) / abs(g), at) for at, g in gains if sign * g > 0 and ~at not in self._equal]
            step, entering = _least(steps)
            stalled = self._exchange(leaving, entering, step, stalled)
        self.reduced, stalled = self._dual(self._cost), 0
        while faults := self.improving():
            entering = min(faults) if stalled > PATIENCE else min(faults, key=faults.__getitem__)
            pull = {at: -terms[entering] for at, terms in enumerate(self._rows) if entering in terms}
            slopes = self._primal(pull if entering >= 0 else {~entering: 1}).items()
            steps = [(self.values.get(at, 0) / abs(s), at) for at, s in slopes if s < 0 or ~at in self._equal]
            step, leaving = _least(steps)
            stalled = self._exchange(leaving, entering, step, stalled)
            self.reduced = self._dual(self._cost)

    def _exchange(self, leaving: int, entering: int, step: Rational, stalled: int) -> int:
        self._deadline.check()
        self.columns.remove(leaving) if leaving >= 0 else self.tight.add(~leaving)
        self.columns.add(entering) if entering >= 0 else self.tight.remove(~entering)
        self.values = self._primal(self._rhs)
        return 0 if step else stalled + 1

    def _expression(self, variable: int) -> Values:
        return {variable: 1} if variable >= 0 else self._rows[~variable]

    def _primal(self, rhs: Values) -> Values:
        """The basic variables that are not 0."""
        basic, rows = self.columns, self._rows
        equations = (({j: c for j, c in rows[at].items() if j in basic}, rhs.get(at, 0)) for at in self.tight)
        if (values := solve_equations(equations, self._deadline)) is None:
            raise SingularBasis
        slacks = {~at: dot(terms, values) - rhs.get(at, 0) for at, terms in enumerate(rows) if at not in self.tight}
        return values | {at: fmpq(slack) for at, slack in slacks.items() if slack}

    def _dual(self, cost: Values) -> Values:
        """What a unit of each nonbasic variable adds to this cost, where not 0. For a slack, the row's multiplier."""
        columns: dict[int, Values] = {column: {} for column in self.columns}
        for at in self.tight:
            for column, coefficient in self._rows[at].items():
                if column in columns:
                    columns[column][at] = coefficient
        prices = solve_equations(((terms, cost.get(j, 0)) for j, terms in columns.items()), self._deadline)
        if prices is None:
            raise SingularBasis
        reduced = {column: value for column, value in cost.items() if column not in columns}
        for at, price in prices.items():
            self._deadline.check()
            reduced[~at] = price
            for column, coefficient in self._rows[at].items():
                if column not in columns:
                    reduced[column] = reduced.get(column, 0) - price * coefficient
        return {at: fmpq(value) for at, value in reduced.items() if value}


def _exact(terms: Mapping[int, Rational]) -> Values:
    return {at: rational(value) for at, value in terms.items()}


def _least(steps: list[tuple[Rational, int]]) -> tuple[Rational, int]:
    if not steps:  # the program is feasible and bounded, so only a false basis leads here
        raise SingularBasis
    return min(steps)
