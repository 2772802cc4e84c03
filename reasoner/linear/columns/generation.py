"""Column generation, for systems whose junction tree would be too wide.

The answer of a large system usually rests on a few rows. So the proof is split: those rows alone give
an exact outer bound, and a search in floating point, made exact afterwards, finds a solution of all
the rows that attains it. If the search ends elsewhere, its multipliers are made exact and give the outer
bound. A solution that will not round is repaired. Whenever that fails, the exact master settles the matter.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import compress

import numpy as np

from kb.ground.circuit import TRUE, Circuit
from kb.stages import stage
from reasoner.boolean.bits import unpack
from reasoner.linear.columns.calibration import calibrated, distinct, needs_weights
from reasoner.linear.columns.central_path import CentralPath, Estimate
from reasoner.linear.columns.master import generate
from reasoner.linear.columns.pricing import cheap_worlds
from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.linear.columns.repair import repaired
from reasoner.linear.columns.rounding import exact_mixture, exact_multipliers
from reasoner.linear.columns.warm_start import first_sample, fit
from reasoner.linear.nearness import Nearness
from reasoner.linear.system import Bracket, Distribution, Optimum, Steps, System, resumed
from reasoner.lp.floats import Array
from reasoner.lp.program import ratio
from reasoner.outcome import ZERO
from reasoner.workspace import Workspace

NEAR_ATOMS = 28
LOCAL_ATOMS = 12  # a query over more, and over a quarter of all, has no neighbourhood to speak of
NEAR, WITHIN_REACH = 1e-8, 1e-3  # of a bound, against the objective's size: for rounding, and for repair
CLEAR_ROWS = 12  # binding rows that are worth a proof before the path has ended
COMPLETIONS = 4
RARE_EVIDENCE = 64  # worlds
MOST_ROUNDS = 400
LONG_SEARCH, RESTARTED_ROWS = 8, 200  # a search of so many rounds, on at most so many rows, is worth remembering

Least = Callable[[System, int, int, Workspace], Optimum]
NO_BOUND = Optimum(ZERO, {}, lambda: Distribution([], {}))


class ColumnGeneration:
    """`least` solves the smaller systems that give outer bounds."""

    def __init__(self, system: System, workspace: Workspace, least: Least) -> None:
        self._system, self._workspace, self._least = system, workspace, least
        self._sample: tuple[dict[int, Array], Array] | None = None  # values by atom, and weights; for all queries

    @cached_property
    def _nearness(self) -> Nearness:
        events = (constraint.events for constraint in self._system.constraints)
        return Nearness(self._system.circuit, events, self._workspace.deadline)

    def minimise(self, circuit: Circuit, target: int, given: int) -> Steps:
        """`target` implies `given`."""
        system, workspace = self._system, self._workspace
        likelihood = cache(lambda: self._local_bound(circuit, given, TRUE).value or ZERO)
        pricer = Pricer(system, list(system.rows), circuit, (target, given), workspace, likelihood)
        key, rows = (circuit.freeze(), target, given), len(system.rows)
        earlier_rows, earlier = workspace.witnesses.peek(key) or (0, None)
        optimum = yield from self._search(pricer, target, given, earlier if rows <= earlier_rows else None)
        if optimum.value is not None and rows <= RESTARTED_ROWS and pricer.rounds >= LONG_SEARCH:
            workspace.witnesses.get(key, lambda: (rows, optimum.witness()))
        return optimum

    def _search(self, pricer: Pricer, target: int, given: int, earlier: Distribution | None) -> Steps:
        """`earlier` answered the same question under other weights. From its worlds, few rounds are needed."""
        system, workspace, circuit = self._system, self._workspace, pricer.space.circuit
        if not (first := cheap_worlds(circuit, pricer.certain, {given: -1}, (), workspace)).size:
            return replace(NO_BOUND, value=None, multipliers=dict.fromkeys(system.certain, 0))
        worlds = pricer.space.batch(first)[:, :1]
        if earlier:
            return (yield from self._exact(pricer, np.hstack([worlds, _completed(pricer, earlier, worlds)]), NO_BOUND))
        if len(system.rows) <= workspace.few_rows or workspace.solver == "z3" or system.mostly_rare:
            return (yield from self._exact(pricer, pricer.space.scatter(worlds, 20), NO_BOUND))
        if (outer := self._local_bound(circuit, target, given)).value is None:
            return outer
        yield Bracket(outer.value)
        with suppress(*CentralPath.FAILURES):
            outer, estimate = yield from self._follow(pricer, path := self._start(pricer, worlds, outer), outer)
            if outer.value is None:
                return outer
            worlds = np.hstack([worlds, estimate.worlds])
            if found := _attaining(pricer, estimate, outer, abs(estimate.value - outer.value) / path.unit):
                return found
        return (yield from self._exact(pricer, np.hstack([worlds, _completed(pricer, outer.witness(), worlds)]), outer))

    def _follow(
        self, pricer: Pricer, path: CentralPath, outer: Optimum
    ) -> Generator[Bracket, None, tuple[Optimum, Estimate]]:
        """To the end of the path, and the best bound that can be proved there."""
        tried = set[int]()
        for _ in range(MOST_ROUNDS):
            settled = path.advance(bound := float(outer.value or 0))
            yield Bracket(pricer.proved, partial(self._attained, pricer, path))
            if settled:
                if path.value <= bound + NEAR * path.unit:
                    break
                found = yield from self._outer_bound(pricer, path.estimate())
                if isinstance(found, Optimum):
                    outer = _stronger(outer, found)
                    if outer.value is None or path.value <= outer.value + WITHIN_REACH * path.unit:
                        break
                    found = _completed(pricer, found.witness(), path.estimate().worlds)
                if found is None or not path.admit(found):
                    break
            elif path.gap < WITHIN_REACH < (path.value - bound) / path.unit:
                # If a few rows already stand out, their bound saves pricing all the way to the end.
                binding = (estimate := path.estimate()).binding.tolist()
                if len(binding) <= min(CLEAR_ROWS, pricer.normal // 4) and not tried.issuperset(binding):
                    tried = set(binding)
                    outer = _stronger(outer, (yield from self._by_binding_rows(pricer, estimate)))
                    if outer.value is None:
                        break
        yield Bracket(outer.value or ZERO)
        return outer, path.estimate()

    def _local_bound(self, circuit: Circuit, target: int, given: int) -> Optimum:
        system, workspace, atoms = self._system, self._workspace, circuit.atoms([target, given])
        if len(atoms) > max(LOCAL_ATOMS, self._nearness.size // 4):
            return NO_BOUND
        chosen = self._nearness.order(atoms, NEAR_ATOMS + max(0, len(atoms) - LOCAL_ATOMS))[: len(system.rows) // 2]
        near = System(circuit, [system.constraints[at] for at in chosen])
        return self._least(near, target, given, workspace).among(chosen)

    def _start(self, pricer: Pricer, first: Array, outer: Optimum) -> CentralPath:
        """A path from a sample that nearly satisfies the rows, and nearly attains the outer bound."""
        space, shared, bound = pricer.space, len(self._system.circuit.nodes), float(outer.value or 0)
        with stage("warm start", atoms=len(space.atoms)) as told:
            if not self._sample:
                worlds = fit(pricer, first_sample(pricer, first), None, ())
                weights: Array = np.ones(worlds.shape[1])
                if needs_weights(pricer, worlds):
                    worlds, weights, _ = calibrated(pricer, worlds, weights)
                self._sample = {at: row for at, row in zip(space.atoms, worlds, strict=True) if at < shared}, weights
            values, weights = self._sample
            coins = partial(space.random.integers, 2, size=len(weights), dtype=np.uint8)
            worlds = np.array([values[atom] if atom in values else coins() for atom in space.atoms])
            given, target = space.truth(worlds)[pricer.events[-2:, 0]] @ weights
            pricer.mostly_true = list(compress(space.atoms, 2 * (worlds @ weights) > weights.sum()))
            prices = _prices(pricer, outer)
            if weights.min() == weights.max():
                near = fit(pricer, worlds, bound, list(prices))
                near_weights, fits = weights, not needs_weights(pricer, near)
            else:
                near, near_weights, fits = calibrated(pricer, worlds, weights, prices)
            if fits:
                worlds, weights = near, near_weights
            else:  # the bound seems out of reach
                worlds, weights = np.hstack([worlds, near]), np.r_[weights, near_weights / 100]
                kept, weights = distinct(worlds, weights)
                worlds = worlds[:, kept]
            told["worlds"] = len(weights)
        scale = (1, max(2 * (1 - bound), 1e-6)) if bound > 0.5 else (0, 2 * max(bound, target / (given or 1)) or 1)
        if not space.truth(worlds)[number := pricer.events[pricer.normal, 0]].any():  # evidence too rare to be sampled
            parents = space.random.choice(len(weights), RARE_EVIDENCE, p=weights / weights.sum())
            fresh = np.hstack([first, space.forced(worlds[:, parents], [space.events[number]] * RARE_EVIDENCE)])
            worlds, weights = np.hstack([fresh, worlds]), np.r_[np.full(fresh.shape[1], weights.min() / 100), weights]
        return CentralPath(pricer, worlds, weights, list(prices), scale)

    def _attained(self, pricer: Pricer, path: CentralPath) -> Fraction | None:
        mixture = exact_mixture(pricer, path.iterate(), None, self._workspace.deadline)
        return mixture.value if mixture else None

    def _outer_bound(self, pricer: Pricer, estimate: Estimate) -> Generator[Bracket, None, Optimum | Array | None]:
        """The bound that the binding rows prove, or else worlds that the search has missed."""
        system, workspace = self._system, self._workspace
        if not len(estimate.weights):
            return None
        if len(estimate.binding) > 2 * workspace.few_rows or len(estimate.binding) == len(system.rows):
            with stage("proof of the multipliers", rows=len(estimate.binding)):
                if (multipliers := exact_multipliers(pricer, estimate, workspace.deadline)) is not None:
                    if (missed := pricer.missed(multipliers)) is not None:
                        return missed
                    return self._optimum(pricer, multipliers.get(pricer.normal, ZERO), multipliers, NO_BOUND.witness)
        if len(estimate.binding) == len(system.rows):
            return None
        return (yield from self._by_binding_rows(pricer, estimate))

    def _by_binding_rows(self, pricer: Pricer, estimate: Estimate) -> Steps:
        if not len(estimate.weights):
            return NO_BOUND
        part = pricer.restricted(self._system, estimate.binding)
        seen = [pricer.space.atoms.index(atom) for atom in part.space.atoms]
        steps = self._exact(part, estimate.worlds[seen], NO_BOUND)
        while isinstance(news := resumed(steps), Bracket):
            yield Bracket(news.proved)  # what some of the rows attain says nothing of all
        return news

    def _exact(self, pricer: Pricer, worlds: Array, outer: Optimum) -> Steps:
        with stage("exact master", rows=pricer.normal):
            value, multipliers, weights, worlds = yield from generate(pricer, worlds, outer.value or ZERO)
        found = self._optimum(pricer, value, multipliers, partial(pricer.distribution, weights, worlds))
        return replace(found, multipliers=outer.multipliers) if value == outer.value else found

    def _optimum(
        self, pricer: Pricer, value: Fraction, prices: dict[int, Fraction], witness: Callable[[], Distribution]
    ) -> Optimum:
        multipliers = {origin: prices[at] for at, origin in enumerate(pricer.origins) if prices.get(at)}
        return Optimum(ratio(value), multipliers | dict.fromkeys(self._system.certain, ZERO), witness)


def _attaining(pricer: Pricer, estimate: Estimate, bound: Optimum, distance: float) -> Optimum | None:
    """The bound with an exact witness, from an estimate that may be close enough to it."""
    prices, deadline = _prices(pricer, bound), pricer.workspace.deadline
    # Floating point misses a very small multiplier or reduced cost, but complementary slackness is exact.
    kept = pricer.complementary(prices)(pricer.space.truth(estimate.worlds))
    tight = np.union1d(estimate.tight, list(prices))[:-1]
    face = estimate._replace(worlds=estimate.worlds[:, kept], weights=estimate.weights[kept], tight=tight)
    mixture = exact_mixture(pricer, face, bound.value, deadline) if distance <= NEAR else None
    if not mixture and distance <= WITHIN_REACH and kept.any():
        with stage("repair", rows=len(prices) - 1):
            mixture = repaired(pricer, face, _completed(pricer, bound.witness(), face.worlds), prices)
    if mixture and mixture.value == bound.value:
        return Optimum(bound.value, bound.multipliers, partial(pricer.distribution, mixture.weights, mixture.worlds))
    return None


def _stronger(bound: Optimum, other: Optimum) -> Optimum:
    return other if other.value is None or other.value > (bound.value or 0) else bound


def _prices(pricer: Pricer, bound: Optimum) -> dict[int, Fraction]:
    """The multipliers of a bound, by the pricer's rows."""
    prices = {row: Fraction(bound.multipliers[at]) for row, at in enumerate(pricer.origins) if at in bound.multipliers}
    return prices | {pricer.normal: bound.value or ZERO}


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
