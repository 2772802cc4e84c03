"""Exact column generation: a simplex master over the worlds found so far, priced until no world can improve it."""

from __future__ import annotations

from collections.abc import Generator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.linear.system import Bracket
from reasoner.lp.floats import Array
from reasoner.lp.highs import PRIMAL, Highs
from reasoner.lp.program import LinearProgram, Solution
from reasoner.lp.solvers import solve

# At first a row may be broken at this price, which steers the search while no solution is known.
PENALTY = 256


class Result(NamedTuple):
    value: Fraction
    multipliers: dict[int, Fraction]  # by row, where not 0
    weights: list[Fraction]
    worlds: Array


def generate(pricer: Pricer, start: Array, outer: Fraction) -> Generator[Bracket, None, Result]:
    """The exact optimum, from a batch of worlds. `outer` is a proved lower bound, so reaching it needs no pricing."""
    lenient = _Master(pricer, start, elastic=True)
    result = yield from lenient.optimise(outer)
    result = result or (yield from _Master(pricer, lenient.worlds, elastic=False).optimise(outer))
    assert result
    return result


class _Master:
    """A world's column holds only how it differs from a typical world; one more column adds that world for all."""

    def __init__(self, pricer: Pricer, start: Array, elastic: bool) -> None:
        self._pricer, self._rows, workspace = pricer, np.arange(pricer.objective), pricer.workspace
        self._program = program = LinearProgram()
        for index in range(pricer.normal):
            signs = ((1, -1) if pricer.equal[index] else (1,)) if elastic else ()
            unit = max(map(abs, pricer.terms[index].values()), default=1)
            program.add_row({program.add_column(PENALTY): sign * unit for sign in signs}, bool(pricer.equal[index]))
        self._elastic = program.width
        program.normalise({})
        self._typical, whole = pricer.typical(), program.add_column()
        for index in np.flatnonzero(self._typical).tolist():
            program.rows[index][whole] = int(self._typical[index])
        program.add_row({whole: -1}, True)
        self._first = program.width
        self._seen: set[tuple[Any, ...]] = set()
        self.worlds = start[:, :0]
        shifts = [*pricer.shifts[:-1], 0]
        self._highs = Highs(program, workspace.deadline, shifts, presolve="off", simplex_strategy=PRIMAL)
        self._add(start)

    def optimise(self, outer: Fraction) -> Generator[Bracket, None, Result | None]:
        """None if the optimum breaks a row."""
        pricer, workspace = self._pricer, self._pricer.workspace
        while True:
            while self._add(self._improvements(outer)):
                yield Bracket(pricer.proved, lambda: self._attained(self._highs.solve()))
            solution = solve(self._program, workspace) if workspace.solver == "z3" else self._highs.solve()
            used = [column for column in solution.primal if column >= self._first]
            worlds, weights = self.worlds[:, [at - self._first for at in used]], [solution.primal[at] for at in used]
            multipliers = {at: price for at, price in solution.dual.items() if at < pricer.objective}
            if self._attained(solution) == outer:
                break
            yield Bracket(pricer.proved, partial(self._attained, solution))
            if (fresh := pricer.missed(multipliers)) is None:
                break
            self._add(fresh)
        if solution.value <= 1 and self._attained(solution) is None:
            return None
        return Result(solution.value, multipliers, weights, worlds)

    def _attained(self, solution: Solution) -> Fraction | None:
        """Its value, unless it breaks a row or gives up on the condition."""
        return solution.value if min(solution.primal) > self._elastic else None

    def _add(self, batch: Array) -> bool:
        pricer, program = self._pricer, self._program
        if not batch.shape[1]:
            return False
        exact = pricer.exact(np.arange(pricer.objective + 1), pricer.space.truth(batch)).T
        chosen, columns, costs = [], [], []
        for at, (values, cost) in enumerate(zip(exact[:, :-1] - self._typical, exact[:, -1].tolist(), strict=True)):
            rows = np.flatnonzero(values)
            column = dict(zip(rows.tolist(), values[rows].tolist(), strict=True)) | {pricer.objective: 1}
            if (key := (*column, *column.values(), cost)) not in self._seen:
                self._seen.add(key)
                number = program.add_column(cost)
                for row, value in column.items():
                    program.rows[row][number] = value
                chosen.append(at)
                columns.append(column)
                costs.append(cost)
        self._highs.add_columns(columns, costs)
        self.worlds = np.hstack([self.worlds, batch[:, chosen]])
        return bool(chosen)

    def _improvements(self, outer: Fraction) -> Array:
        pricer = self._pricer
        value, values, prices = self._highs.estimate()
        if value < outer + 1e-13 and not values[: self._elastic].any():
            return self.worlds[:, :0]
        used = np.flatnonzero(values[self._first :] > 0)
        worlds, weights = (
            (self.worlds[:, used], values[self._first + used])
            if len(used)
            else (self.worlds, np.ones(self.worlds.shape[1]))
        )
        return pricer.improving_columns(self._rows, prices[:-1], worlds, weights, 20 + pricer.normal // 2, 1e-8)
