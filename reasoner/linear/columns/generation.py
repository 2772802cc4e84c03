"""Column generation, for systems whose junction tree would be too wide.

The answer of a large system usually rests on a few rows. So the proof is split: those rows alone give
an exact outer bound, and a search in floating point, made exact afterwards, finds a solution of all
the rows that attains it. Whenever that fails, the exact master settles the matter.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from kb.ground.circuit import Circuit
from reasoner.boolean.bits import unpack
from reasoner.linear.columns.central_path import follow_path
from reasoner.linear.columns.master import generate
from reasoner.linear.columns.pricing import cheap_worlds
from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.linear.columns.rounding import exact_mixture
from reasoner.linear.columns.warm_start import fit
from reasoner.linear.nearness import Nearness
from reasoner.linear.system import Distribution, Optimum, System
from reasoner.lp.floats import Array
from reasoner.lp.program import ratio
from reasoner.outcome import ZERO
from reasoner.workspace import Workspace

SAMPLE_SIZE = 1024  # worlds
NEAR_ATOMS = 28
LOCAL_ATOMS = 12  # a query over more has no neighbourhood to speak of
NEAR = 1e-8
COMPLETIONS = 4

Least = Callable[[System, int, int, Workspace], Optimum]
NO_BOUND = Optimum(ZERO, {}, lambda: Distribution([], {}))


class ColumnGeneration:
    """`least` solves the smaller systems that give outer bounds."""

    def __init__(self, system: System, workspace: Workspace, least: Least) -> None:
        self._system, self._workspace, self._least = system, workspace, least
        self._sample: dict[int, Array] = {}  # by atom; fitted once and shared by all queries

    @cached_property
    def _nearness(self) -> Nearness:
        events = (constraint.events for constraint in self._system.constraints)
        return Nearness(self._system.circuit, events, self._workspace.deadline)

    def minimise(self, circuit: Circuit, target: int, given: int) -> Optimum:
        """`target` implies `given`."""
        system, workspace = self._system, self._workspace
        pricer, outer = Pricer(system, list(system.rows), circuit, target, given, workspace.deadline), NO_BOUND
        if not (first := cheap_worlds(circuit, pricer.certain, {given: -1}, 0, workspace)):
            return replace(NO_BOUND, value=None, multipliers=dict.fromkeys(system.certain, 0))
        worlds = pricer.space.batch(first[:1])
        if len(system.rows) <= workspace.few_rows or workspace.solver == "z3" or system.mostly_rare:
            return self._exact(pricer, pricer.space.scatter(worlds, 20), outer)
        if (outer := self._local_bound(circuit, target, given)).value is None:
            return outer
        binding = [at for at, origin in enumerate(pricer.origins) if origin in outer.support]
        sample = fit(pricer, self._fitted(pricer, worlds), float(outer.value), binding)
        estimate = follow_path(pricer, np.hstack([worlds, sample]), float(outer.value), workspace.deadline)
        if estimate is None:
            return self._exact(pricer, worlds, outer)
        worlds = np.hstack([worlds, estimate.worlds])
        if estimate.value > outer.value + NEAR and len(estimate.binding) < len(system.rows):
            chosen = [pricer.origins[at] for at in estimate.binding]
            part = Pricer(system, chosen, circuit, target, given, workspace.deadline)
            seen = [pricer.space.atoms.index(atom) for atom in part.space.atoms]
            outer = self._exact(part, worlds[seen], NO_BOUND)
        if outer.value is None:
            return outer
        close = abs(estimate.value - outer.value) <= NEAR
        if close and (weights := exact_mixture(pricer, estimate, outer.value, workspace.deadline)):
            return Optimum(outer.value, outer.multipliers, partial(pricer.distribution, weights, estimate.worlds))
        return self._exact(pricer, np.hstack([worlds, _completed(pricer, outer.witness(), worlds)]), outer)

    def _local_bound(self, circuit: Circuit, target: int, given: int) -> Optimum:
        system, workspace, atoms = self._system, self._workspace, circuit.atoms([target, given])
        if len(atoms) > LOCAL_ATOMS:
            return NO_BOUND
        chosen = self._nearness.order(atoms, NEAR_ATOMS)[: len(system.rows) // 2]
        found = self._least(System(circuit, [system.constraints[at] for at in chosen]), target, given, workspace)
        return found.among(chosen)

    def _exact(self, pricer: Pricer, worlds: Array, outer: Optimum) -> Optimum:
        value, multipliers, weights, worlds = generate(pricer, worlds, outer.value or ZERO, self._workspace)
        multipliers |= dict.fromkeys(self._system.certain, ZERO)
        witness = partial(pricer.distribution, weights, worlds)
        return Optimum(ratio(value), outer.multipliers if value == outer.value else multipliers, witness)

    def _fitted(self, pricer: Pricer, worlds: Array) -> Array:
        space, shared = pricer.space, len(self._system.circuit.nodes)
        size = max(SAMPLE_SIZE, 4 * int(pricer.equal.sum()))
        if not self._sample:
            rows = zip(space.atoms, fit(pricer, space.scatter(worlds, size), None, ()), strict=True)
            self._sample = {atom: values for atom, values in rows if atom < shared}
        coins = partial(space.random.integers, 2, size=size, dtype=np.uint8)
        return np.array([self._sample[atom] if atom in self._sample else coins() for atom in space.atoms])


def _completed(pricer: Pricer, partial_solution: Distribution, pool: Array) -> Array:
    """The worlds of a solution to some of the rows, filled out from the most similar worlds of a pool."""
    space = pricer.space
    known = [row for row, atom in enumerate(space.atoms) if atom in partial_solution.masks]
    if not known:
        return pool[:, :0]
    values = unpack([partial_solution.masks[space.atoms[row]] for row in known], len(partial_solution.weights))
    similar = np.argsort((0.5 - values).T @ (pool[known] - 0.5), axis=1)[:, :COMPLETIONS]
    batch = pool[:, similar.ravel()]
    batch[known] = np.repeat(values, similar.shape[1], axis=1)
    return batch[:, space.allowed(batch)]
