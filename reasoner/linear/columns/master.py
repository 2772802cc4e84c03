"""Exact column generation: a simplex master over the worlds found so far, priced until no world can improve it."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from kb.numbers import Number, common_scale
from reasoner.linear.columns.pricing import cheap_worlds
from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.lp.floats import Array
from reasoner.lp.highs import Highs
from reasoner.lp.program import LinearProgram, Solution
from reasoner.lp.solvers import solve
from reasoner.workspace import Workspace

# At first a row may be broken at this price, which steers the search while no solution is known.
PENALTY = 256


class Result(NamedTuple):
    value: Fraction
    multipliers: dict[int, Fraction]  # by constraint, where not 0
    weights: list[Fraction]
    worlds: Array


def generate(pricer: Pricer, start: Array, outer: Fraction, workspace: Workspace) -> Result:
    """The exact optimum, from a batch of worlds. `outer` is a proved lower bound, so reaching it needs no pricing."""
    lenient = _Master(pricer, start, workspace, elastic=True)
    result = lenient.optimise(outer) or _Master(pricer, lenient.worlds, workspace, elastic=False).optimise(outer)
    assert result
    return result


class _Master:
    """A world's column holds only how it differs from a typical world; one more column adds that world for all."""

    def __init__(self, pricer: Pricer, start: Array, workspace: Workspace, elastic: bool) -> None:
        self._pricer, self._rows, self._workspace = pricer, np.arange(pricer.objective), workspace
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
        self._highs = Highs(program, workspace.deadline, [*pricer.shifts[:-1], 0], presolve="off", simplex_strategy=4)
        self._add(start)

    def optimise(self, outer: Fraction) -> Result | None:
        """None if the optimum breaks a row."""
        while True:
            while self._add(self._improvements(outer)):
                pass
            solution = solve(self._program, self._workspace) if self._workspace.solver == "z3" else self._highs.solve()
            if solution.value == outer and self._elastic <= min(solution.primal):
                break
            if (fresh := self._exact_improvement(solution)) is None:
                break
            self._add(fresh)
        if solution.value <= 1 and any(column < self._elastic for column in solution.primal):
            return None
        used = [column for column in solution.primal if column >= self._first]
        multipliers = {
            origin: solution.dual[at] for at, origin in enumerate(self._pricer.origins) if at in solution.dual
        }
        worlds = self.worlds[:, [column - self._first for column in used]]
        return Result(solution.value, multipliers, [solution.primal[column] for column in used], worlds)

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
        return pricer.improving_columns(
            pricer.costs(self._rows, prices[:-1]), worlds, weights, 20 + pricer.normal // 2, 1e-8
        )[0]

    def _exact_improvement(self, solution: Solution) -> Array | None:
        pricer = self._pricer
        costs: dict[int, Number] = defaultdict(int, pricer.terms[pricer.objective])
        for at, price in solution.dual.items():
            for event, coefficient in pricer.terms[at].items() if at < pricer.objective else ():
                costs[event] -= price * coefficient
        space, scaled = pricer.space, zip(costs, common_scale(costs.values())[0], strict=True)
        by_event = {space.events[event]: cost for event, cost in scaled if cost}
        worlds = cheap_worlds(space.circuit, pricer.certain, by_event, 0, self._workspace)
        return space.batch(worlds) if worlds else None
