"""Exact column generation: a simplex master over the worlds found so far, priced until no world can improve it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kb.numbers import Number, common_scale
from reasoner.linear.floats import Array
from reasoner.linear.highs import Highs
from reasoner.linear.market import Market
from reasoner.linear.pricing import cheapest_world
from reasoner.linear.program import LinearProgram, Solution, solve
from reasoner.workspace import Workspace

# At first a row may be broken at this price, which steers the search while no solution is known.
PENALTY = 256
NEW_COLUMNS = 40


class Result(NamedTuple):
    value: Fraction
    binding: list[int]  # rows whose multipliers are not 0
    weights: list[Fraction]
    worlds: Array


def generate(market: Market, start: Array, workspace: Workspace) -> Result:
    """The exact optimum, starting from a batch of worlds."""
    lenient = _Master(market, workspace, elastic=True)
    result = lenient.optimise(start) or _Master(market, workspace, elastic=False).optimise(lenient.worlds)
    assert result
    return result


class _Master:
    def __init__(self, market: Market, workspace: Workspace, elastic: bool) -> None:
        self._market, self._rows, self._workspace = market, list(range(market.objective)), workspace
        self._program = program = LinearProgram()
        for index in range(market.normal):
            signs = ((1, -1) if market.equal[index] else (1,)) if elastic else ()
            unit = max(map(abs, market.terms[index].values()), default=1)
            program.add_row({program.add_column(PENALTY): sign * unit for sign in signs}, bool(market.equal[index]))
        self._elastic = program.width
        program.normalise({})
        self._first = program.width
        self._seen: set[tuple[int, ...]] = set()
        self.worlds = np.zeros((len(market.space.atoms), 0), np.uint8)
        self._highs = Highs(program, workspace.deadline, market.shifts[:-1], presolve="off", simplex_strategy=4)

    def optimise(self, start: Array) -> Result | None:
        """None if the optimum breaks a row."""
        market, fresh = self._market, start
        while True:
            self._add(fresh)
            while self._add(self._improvements()):
                pass
            solution = solve(self._program, self._workspace) if self._workspace.solver == "z3" else self._highs.solve()
            if (fresh := self._exact_improvement(solution)) is None:
                break
        if solution.value <= 1 and any(column < self._elastic for column in solution.primal):
            return None
        used = [column for column in solution.primal if column >= self._first]
        binding = [at for at in solution.dual if at != market.normal]
        worlds = self.worlds[:, [column - self._first for column in used]]
        return Result(solution.value, binding, [solution.primal[column] for column in used], worlds)

    def _add(self, batch: Array) -> bool:
        market, program = self._market, self._program
        truth = market.space.truth(batch)
        exact = market.exact(self._rows + [market.objective], truth)
        chosen, columns, costs = [], [], []
        for at, (*values, cost) in enumerate(exact.T.tolist()):
            if (key := (*values, cost)) not in self._seen:
                self._seen.add(key)
                number = program.add_column(cost)
                columns.append({row: value for row, value in enumerate(values) if value})
                for row, value in columns[-1].items():
                    program.rows[row][number] = value
                chosen.append(at)
                costs.append(cost)
        self._highs.add_columns(columns, costs)
        self.worlds = np.hstack([self.worlds, batch[:, chosen]])
        return bool(chosen)

    def _improvements(self) -> Array:
        market = self._market
        values, prices = self._highs.estimate()
        used = np.flatnonzero(values[self._first :] > 0)
        starts = self.worlds[:, used if len(used) else slice(None)]
        found, _ = market.bargains(market.costs(self._rows, prices), starts, 256, NEW_COLUMNS, 1e-9)
        return found

    def _exact_improvement(self, solution: Solution) -> Array | None:
        market = self._market
        costs: dict[int, Number] = defaultdict(int, market.terms[market.objective])
        for at, price in solution.dual.items():
            for event, coefficient in market.terms[at].items():
                costs[event] -= price * coefficient
        whole: Mapping[int, int] = dict(zip(costs, common_scale(costs.values())[0], strict=True))
        space = market.space
        by_literal = {space.events[event]: cost for event, cost in whole.items() if cost}
        world = space.batch([cheapest_world(space.circuit, market.certain, by_literal, self._workspace) or ()])
        holds = space.truth(world)[:, 0]
        return world if sum(cost for event, cost in whole.items() if holds[event]) < 0 else None
