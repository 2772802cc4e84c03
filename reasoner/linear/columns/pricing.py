"""Pricing with proof: allowed worlds of negative cost, and a bound under which there is none.

A beam search does it in bounded time. For a complete answer, the problem is split on a variable whenever
the beam is too narrow, which tightens the mini-bucket bounds. Costs that are entangled by many gates go
to z3's MaxSAT.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from kb.ground.circuit import Circuit
from reasoner.boolean.bits import unpack
from reasoner.boolean.certain import ExactlyOne, lowered
from reasoner.decomposition.factoring import Factoring
from reasoner.decomposition.mini_buckets import FORBIDDEN, Elimination, Factor
from reasoner.decomposition.triangulation import Cliques, TooWide
from reasoner.linear.columns.beam import Beam
from reasoner.linear.columns.dominance import Support, conclusions_first
from reasoner.linear.columns.local_search import Worlds
from reasoner.lp.floats import Array
from reasoner.workspace import Workspace

WIDEST = 2.0**44  # cells that plain dynamic programming would need
WIDEST_WITH_GATES = 2.0**20  # beyond this, clause learning handles gates and strict statements better
MOST_FOUND, MOST_ORDERS = 200, 30

World = Collection[int]  # its true atoms
NONE = Worlds(0, {})


class Effort(NamedTuple):
    cells: int  # of a mini-bucket
    breadth: int  # of the beam


QUICK, THOROUGH = Effort(1 << 10, 1000), Effort(1 << 18, 20_000)
BY_SUPPORT = Effort(1, 4000)


class Priced(NamedTuple):
    worlds: Worlds
    floor: int  # no allowed world costs less
    complete: bool  # then a cheapest world is among them, if any costs less than 0


def cheap_worlds(
    circuit: Circuit, certain: Collection[ExactlyOne], costs: Mapping[int, int], typical: World, workspace: Workspace
) -> Worlds:
    """Some allowed worlds whose true events cost less than 0; none only if there are none."""
    try:
        return Search(circuit, certain, list(costs), workspace.deadline).prove(costs, typical)
    except TooWide:
        from reasoner.boolean.sat import cheapest

        if (world := cheapest(circuit, lowered(circuit, certain, 0)[1], costs, workspace)) is None:
            return NONE
        masks = dict.fromkeys(world, 1)
        return (
            Worlds.of(world) if sum(cost * circuit.evaluate(at, masks, 1) for at, cost in costs.items()) < 0 else NONE
        )


class Search:
    """Serves any costs on these events."""

    def __init__(self, circuit: Circuit, certain: Collection[ExactlyOne], events: Sequence[int], deadline: Deadline):
        self.events, self._deadline = events, deadline
        self._factoring = factoring = Factoring(circuit, certain, list(zip(events)))
        self._cliques = factoring.cliques(math.inf, deadline)
        self._sizes = {variable: factoring.cells([variable]) for variable in self._cliques.order}
        self._truths = {event: self._truth(factoring.variables([event]), event) for event in events}
        allowed = [self._truth(variables, gate, tie=True) for gate, variables in factoring.ties.items()]
        allowed += [self._truth(factoring.variables([literal]), literal) for literal in factoring.certain]
        self._forbidding = [Factor(scope, (1 - values) * FORBIDDEN) for scope, values in allowed]
        self._by_support = True  # until that has failed

    def _truth(self, variables: Iterable[int], event: int, tie: bool = False) -> Factor:
        self._deadline.check()
        table = self._factoring.table(variables)
        mask = self._factoring.tied(event, table) if tie else table.mask(event)
        return Factor(table.variables, unpack([mask], table.size)[0].astype(np.int64).reshape(table.sizes, order="F"))

    def estimate(self, costs: Mapping[int, int], typical: World, effort: Effort, most: int) -> Priced:
        """The costs are cut to the digits that machine integers hold, downwards, so the floor is still proved."""
        shift = _excess_bits(costs)
        tables = self._tables({event: cost >> shift for event, cost in costs.items()})
        priced = (
            self._supported(tables, typical, most) or self._beam(tables, _depth_first(self._cliques), effort, most)[0]
        )
        return priced._replace(floor=priced.floor << shift)

    def prove(self, costs: Mapping[int, int], typical: World) -> Worlds:
        """Raises TooWide if clause learning is likely to do better."""
        tables, cliques = self._tables(costs), self._cliques
        if priced := self._supported(tables, typical, MOST_FOUND):
            return priced.worlds
        gated = len(self._factoring.ties) + len(self._factoring.certain) / 4 > len(costs)
        if cliques.cells > (WIDEST_WITH_GATES if gated else WIDEST):
            raise TooWide(max(map(len, cliques.members.values())))
        for seed in range(1, MOST_ORDERS):
            if cliques.cells < seed * 8 * THOROUGH.cells:  # another try would cost more than it is likely to save
                break
            with suppress(TooWide):
                other = self._factoring.cliques(cliques.cells, self._deadline, seed)
                cliques = min(cliques, other, key=lambda each: each.cells)
        pending, order = [dict[int, int]()], _depth_first(cliques)
        while pending:
            fixed = pending.pop()
            priced, bounds = self._beam(tables, order, THOROUGH, MOST_FOUND, fixed)
            if priced.worlds.size:
                return priced.worlds
            if not priced.complete:
                variable = max(bounds.sizes, key=lambda each: (bounds.crowding[each], order[each]))
                pending += [{**fixed, variable: value} for value in range(self._sizes[variable])]
        return NONE

    def _tables(self, costs: Mapping[int, int]) -> _Tables:
        shift = _excess_bits(costs)
        exact: dict[tuple[int, ...], Array] = {(): np.zeros((), object if shift else np.int64)}
        for event, cost in costs.items():
            scope, values = self._truths[event]
            exact[scope] = np.asarray(exact.get(scope, 0) + values.astype(exact[()].dtype) * cost, exact[()].dtype)
        return _Tables([Factor(*entry) for entry in exact.items()], shift)

    def _supported(self, tables: _Tables, typical: World, most: int) -> Priced | None:
        """A complete search among the worlds whose deviations are supported, where those are few."""
        if not self._by_support or self._cliques.cells < QUICK.cells * len(self._sizes):
            return None
        circuit, masks = self._factoring.circuit, dict.fromkeys(typical, 1)
        usual = {each: circuit.evaluate(each, masks, 1) for each in self._sizes if each not in self._factoring.groups}
        if first := conclusions_first([*tables.exact, *self._forbidding], usual):
            order = {variable: at for at, variable in enumerate(reversed(dict.fromkeys([*first, *self._sizes])))}
            if (priced := self._beam(tables, order, BY_SUPPORT, most, {}, usual)[0]).complete:
                return priced
            self._by_support = False
        return None

    def _beam(
        self,
        tables: _Tables,
        order: Mapping[int, int],
        effort: Effort,
        most: int,
        fixed: Mapping[int, int] | None = None,
        usual: Mapping[int, int] | None = None,
    ) -> tuple[Priced, Elimination]:
        """With `fixed` variables, even none, a search that cannot be complete is given up."""
        given = fixed or {}
        exact, forbidding = (
            [factor.ordered(order).given(given) for factor in factors] for factors in (tables.exact, self._forbidding)
        )
        rounded = [Factor(scope, np.asarray(values >> tables.shift, np.int64)) for scope, values in exact]
        sizes = {variable: self._sizes[variable] for variable in order if variable not in given}
        bounds, support, unit = Elimination(rounded + forbidding, sizes, effort.cells, self._deadline), None, 1
        if usual is not None:  # of equally cheap worlds, the one with fewest deviations must win each merger
            support, unit = Support(exact + forbidding, usual, reversed(sizes)), len(usual) + 1
            exact = [Factor(scope, np.asarray(values * unit, values.dtype)) for scope, values in exact]
            exact += [Factor((variable,), np.array([value, 1 - value])) for variable, value in usual.items()]
        beam = Beam(bounds, exact, support)
        if bounds.bound < 0:
            beam.search(effort.breadth, self._deadline, complete=fixed is not None)
        costs, values = beam.cheapest(most)
        assigned = {variable: np.full(len(costs), value) for variable, value in given.items()}
        assigned.update(zip(beam.order, values, strict=True))
        members = ((self._factoring.groups.get(variable) or (0, variable), row) for variable, row in assigned.items())
        truths = {node: row == value for nodes, row in members for value, node in enumerate(nodes) if node}
        floor = min(beam.dropped << tables.shift, costs[0] // unit if costs else 0)
        return Priced(Worlds(len(costs), truths), floor, beam.dropped == 0), bounds


class _Tables(NamedTuple):
    """The costs, a table for each scope. They fit machine integers once `shift` bits are cut off."""

    exact: list[Factor]
    shift: int


def _depth_first(cliques: Cliques) -> dict[int, int]:
    """An order of elimination with the same cliques, under which a partial world has few values still to be read."""
    return {variable: at for at, variable in enumerate(reversed(cliques.tour()))}


def _excess_bits(costs: Mapping[int, int]) -> int:
    return max(0, sum(map(abs, costs.values())).bit_length() + 3 - FORBIDDEN.bit_length())
