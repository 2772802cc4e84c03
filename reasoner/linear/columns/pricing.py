"""Exact pricing: allowed worlds that cost less than some amount, or a proof that there is none.

A search assigns the variables one by one and drops each partial world whose mini-bucket bound is too
high. Bounds are integers, rounded down, and the few worlds that are left are costed exactly. When too
many partial worlds survive, the problem is split on a variable, which tightens the bounds. Costs that
are too entangled for that go to z3's MaxSAT.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from kb.ground.circuit import Circuit
from reasoner.boolean.bits import unpack
from reasoner.boolean.certain import ExactlyOne, lowered
from reasoner.decomposition.factoring import Factoring
from reasoner.decomposition.mini_buckets import FORBIDDEN, Elimination, Factor, by_bucket
from reasoner.decomposition.triangulation import TooWide
from reasoner.lp.floats import Array
from reasoner.workspace import Workspace

WIDEST = 2.0**36  # cells that plain dynamic programming would need
WIDEST_WITH_GATES = 2.0**20  # beyond this, clause learning handles gates and strict statements better
CELLS, BREADTH = 1 << 18, 20_000
MOST_FOUND, MOST_ORDERS = 200, 30

World = Collection[int]  # its true atoms


def cheap_worlds(
    circuit: Circuit, certain: Collection[ExactlyOne], costs: Mapping[int, int], below: int, workspace: Workspace
) -> list[World]:
    """Some allowed worlds whose true events cost less than `below`; none only if there are none."""
    try:
        return _Search(Factoring(circuit, certain, list(zip(costs))), costs, below, workspace).run()
    except TooWide:
        from reasoner.boolean.sat import cheapest

        if (world := cheapest(circuit, lowered(circuit, certain, 0)[1], costs, workspace)) is None:
            return []
        masks = dict.fromkeys(world, 1)
        return [world] if sum(cost * circuit.evaluate(event, masks, 1) for event, cost in costs.items()) < below else []


class _Search:
    def __init__(self, factoring: Factoring, costs: Mapping[int, int], below: int, workspace: Workspace) -> None:
        self._factoring, self._below, self._deadline = factoring, below, workspace.deadline
        cliques = factoring.cliques(WIDEST_WITH_GATES if factoring.constrained else WIDEST, self._deadline)
        for seed in range(1, MOST_ORDERS):
            if cliques.cells < seed * 8 * CELLS:  # another try would cost more than it is likely to save
                break
            with suppress(TooWide):
                cliques = min(
                    cliques, factoring.cliques(cliques.cells, self._deadline, seed), key=lambda each: each.cells
                )
        self._order = cliques.order
        span = sum(map(abs, costs.values())) + abs(below)
        shift = max(0, span.bit_length() + 3 - FORBIDDEN.bit_length())
        self._ceiling = -(-below >> shift)
        truths = [(self._truth(factoring.variables([event]), event), cost) for event, cost in costs.items()]
        allowed = [self._truth(variables, gate, tie=True) for gate, variables in factoring.ties.items()]
        allowed += [self._truth(factoring.variables([literal]), literal) for literal in factoring.certain]
        self._exact = [
            Factor(scope, np.array(values.astype(object) * cost, object)) for (scope, values), cost in truths
        ]
        self._rounded = [Factor(scope, values * (cost >> shift)) for (scope, values), cost in truths]
        self._rounded += [Factor(scope, (1 - values) * FORBIDDEN) for scope, values in allowed]

    def _truth(self, variables: Iterable[int], event: int, tie: bool = False) -> Factor:
        table = self._factoring.table(variables)
        mask = self._factoring.tied(event, table) if tie else table.mask(event)
        values = unpack([mask], table.size)[0].astype(np.int64).reshape(table.sizes, order="F")
        scope = tuple(sorted(table.variables, key=self._order.__getitem__))
        return Factor(scope, values.transpose([table.variables.index(variable) for variable in scope]))

    def run(self) -> list[World]:
        sizes, pending = {variable: self._factoring.cells([variable]) for variable in self._order}, [dict[int, int]()]
        while pending:
            fixed = pending.pop()
            free = {variable: size for variable, size in sizes.items() if variable not in fixed}
            bounds = Elimination((factor.given(fixed) for factor in self._rounded), free, CELLS, self._deadline)
            if bounds.bound >= self._ceiling:
                continue
            if (found := self._assign(bounds, fixed)) is None:
                variable = max(free, key=lambda each: (bounds.crowding[each], self._order[each]))
                pending += [{**fixed, variable: value} for value in range(sizes[variable])]
            elif found:
                return found
        return []

    def _assign(self, bounds: Elimination, fixed: Mapping[int, int]) -> list[World] | None:
        """None if too many partial worlds survive. Those that agree on all that is still to be read are merged."""
        exact = by_bucket(factor.given(fixed) for factor in self._exact)
        order = list(bounds.sizes)[::-1]
        last_read = {each: variable for variable in order for part in bounds.residuals[variable] for each in part.scope}
        floors, costs = np.array([bounds.bound]), np.array([sum(each.values[()] for each in exact[None])], object)
        frontier: dict[int, Array] = {}
        trail = []
        for variable in order:
            self._deadline.check()
            options = np.tile(floors, (bounds.sizes[variable], 1)) + sum(
                _read(x, frontier) for x in bounds.residuals[variable]
            )
            values, parents = np.nonzero(options < self._ceiling)
            if not 0 < len(values) <= BREADTH:
                return None if len(values) else []
            floors, values = options[values, parents], values.astype(np.uint8 if len(options) < 256 else int)
            read = {each: column[parents] for each, column in frontier.items()} | {variable: values}
            costs = costs[parents] + sum(each.values[tuple(map(read.get, each.scope))] for each in exact[variable])
            frontier = {each: column for each, column in read.items() if last_read.get(each, variable) != variable}
            if len(frontier) < len(read) and len(values) > MOST_FOUND:
                kept = _cheapest_of_each(list(frontier.values()), costs)
                floors, costs, values, parents = floors[kept], costs[kept], values[kept], parents[kept]
                frontier = {each: column[kept] for each, column in frontier.items()}
            trail.append((variable, values, parents))
        chosen = np.flatnonzero(costs < self._below)
        chosen = chosen[np.argsort(costs[chosen])[:MOST_FOUND]]
        assignments = [dict(fixed) for _ in chosen]
        for variable, values, parents in reversed(trail):
            for assignment, value in zip(assignments, values[chosen].tolist(), strict=True):
                assignment[variable] = value
            chosen = parents[chosen]
        groups = self._factoring.groups
        return [{(groups.get(each) or (0, each))[value] for each, value in world.items()} for world in assignments]


def _read(factor: Factor, frontier: Mapping[int, Array]) -> Array:
    """A row for each value of the factor's first variable, and a column for each partial world."""
    flat = factor.values.reshape(len(factor.values), -1)
    if len(factor.scope) == 1:
        return flat
    return flat[:, np.ravel_multi_index([frontier[each] for each in factor.scope[1:]], factor.values.shape[1:])]


def _cheapest_of_each(columns: Sequence[Array], costs: Array) -> Array:
    """For each distinct row of the columns, the index of a cheapest copy."""
    rows = np.array(columns or [np.zeros(len(costs), np.uint8)]).T
    rows = np.ascontiguousarray(np.packbits(rows, axis=1) if rows.max() < 2 else rows)
    _, classes = np.unique(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel(), return_inverse=True)
    order = np.argsort(classes)
    least = np.minimum.reduceat(costs[order], np.flatnonzero(np.diff(classes[order], prepend=-1)))
    cheapest = np.flatnonzero(costs == least[classes])
    return cheapest[np.unique(classes[cheapest], return_index=True)[1]]
