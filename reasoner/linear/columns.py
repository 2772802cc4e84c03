"""Column generation, for systems whose junction tree would be too wide.

The answer of a large system usually rests on a few rows. So the proof is split: those rows alone give
an exact outer bound, and a search in floating point, made exact afterwards, finds a solution of all
the rows that attains it. Whenever that fails, the exact master settles the matter.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from kb.circuit import Circuit
from reasoner.linear.fitting import fit
from reasoner.linear.floats import Array
from reasoner.linear.market import Market
from reasoner.linear.master import generate
from reasoner.linear.nearness import Nearness
from reasoner.linear.path import Estimate, follow_path
from reasoner.linear.pricing import cheapest_world
from reasoner.linear.program import ratio
from reasoner.linear.rounding import exact_mixture
from reasoner.linear.system import Distribution, Optimum, System
from reasoner.workspace import Workspace

CROWD = 1024

Least = Callable[[System, int, int, Workspace], Optimum]


class ColumnGeneration:
    """`least` solves the smaller systems that give outer bounds."""

    def __init__(self, system: System, workspace: Workspace, least: Least) -> None:
        self._system, self._workspace, self._least = system, workspace, least
        self._crowd: dict[int, Array] = {}  # by atom; fitted once and shared by all queries

    @cached_property
    def _nearness(self) -> Nearness:
        events = (constraint.events for constraint in self._system.constraints)
        return Nearness(self._system.circuit, events, self._workspace.deadline)

    def minimise(self, circuit: Circuit, target: int, given: int) -> Optimum:
        system, workspace = self._system, self._workspace

        def outer_bound(chosen: Sequence[int]) -> Optimum:
            found = self._least(System(circuit, [system.constraints[at] for at in chosen]), target, given, workspace)
            return replace(found, support=frozenset(chosen[at] for at in found.support))

        market = Market(system, circuit, target, given, workspace.deadline)
        worlds = self._first_worlds(market)
        if worlds is None:
            return Optimum(None, frozenset(system.certain), lambda: Distribution([], {}))
        if len(system.rows) > workspace.neighbourhood and workspace.solver != "z3":
            outer = outer_bound(self._nearness.order(circuit.atoms([target, given]))[: workspace.neighbourhood])
            if outer.value is None:
                return outer
            binding = [at for at, origin in enumerate(market.origins) if origin in outer.support]
            worlds = np.hstack([worlds, fit(market, self._fitted(market, worlds), float(outer.value), binding)])
            if estimate := follow_path(market, worlds, float(outer.value), workspace.deadline):
                if estimate.value > outer.value + 1e-7 and len(estimate.binding) < len(system.rows):
                    outer = outer_bound([*(market.origins[at] for at in estimate.binding), *system.certain])
                if outer.value is None:
                    return outer
                if witness := self._attaining(market, estimate, outer.value):
                    return replace(outer, witness=lambda: witness)
                worlds = np.hstack([worlds[:, :1], estimate.worlds])
        value, binding, weights, worlds = generate(market, worlds[:, : 3 * market.normal + 20], workspace)
        support = frozenset([*(market.origins[at] for at in binding), *system.certain])
        return Optimum(ratio(value), support, lambda: Distribution(weights, market.space.masks(worlds)))

    def _attaining(self, market: Market, estimate: Estimate, value: Fraction) -> Distribution | None:
        if abs(estimate.value - value) > 1e-7:
            return None
        weights = exact_mixture(market, estimate, value, self._workspace.deadline)
        return Distribution(weights, market.space.masks(estimate.worlds)) if weights else None

    def _first_worlds(self, market: Market) -> Array | None:
        """Allowed worlds of every kind, some of them with the condition true."""
        space = market.space
        given = space.events[market.events[market.normal, 0]]
        world = cheapest_world(space.circuit, market.certain, {given: -1}, self._workspace)
        if world is None:
            return None
        start = space.batch([world])
        return np.hstack([start, space.descend(np.repeat(start, 19, 1), np.zeros(len(space.events)), [1])])

    def _fitted(self, market: Market, worlds: Array) -> Array:
        space, shared = market.space, len(self._system.circuit.nodes)
        if not self._crowd:
            size = max(CROWD, 4 * int(market.equal.sum()))
            crowd = space.descend(np.repeat(worlds[:, :1], size, 1), np.zeros(len(space.events)), [1])
            rows = zip(space.atoms, fit(market, crowd, None, ()), strict=True)
            self._crowd = {atom: values for atom, values in rows if atom < shared}
        size = len(next(iter(self._crowd.values())))
        coins = partial(space.random.integers, 2, size=size, dtype=np.uint8)
        return np.array([self._crowd[atom] if atom in self._crowd else coins() for atom in space.atoms])
