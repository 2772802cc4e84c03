"""Batches of worlds, as one bit mask for each atom, and local search that makes them cheaper."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from kb.graphs import reachable
from kb.ground.circuit import TRUE, Circuit
from reasoner.boolean.bits import pack, unpack
from reasoner.boolean.certain import ExactlyOne, lowered
from reasoner.linear.columns.backtrace import Backtrace
from reasoner.lp.floats import Array

SHALLOW = 3  # layers that single flips cross well
TRIED_MEMBERS = 12  # of a large group, in one sweep


class Worlds(NamedTuple):
    """For each atom, whether it holds in each world. An atom that is left out is false."""

    size: int
    values: Mapping[int, Array]

    @classmethod
    def of(cls, true_atoms: Iterable[int]) -> Worlds:
        return cls(1, dict.fromkeys(true_atoms, np.ones(1, bool)))


class Move(NamedTuple):
    """Flipping one atom, or choosing another member of one group, and all that this can change."""

    atoms: tuple[int, ...]
    gates: list[int]
    events: list[int]
    required: set[int]


class SampleSpace:
    """The worlds that the certain constraints allow, seen through `events`.

    A batch is an array of 0 and 1 with a row for each of `atoms` and a column for each world.
    """

    def __init__(self, circuit: Circuit, certain: Collection[ExactlyOne], events: Sequence[int], deadline: Deadline):
        self.circuit, self.events, self._deadline = circuit, events, deadline
        self.random = np.random.default_rng(0)
        self._groups, self._required = lowered(circuit, certain, np.inf)
        grouped = {atom for group in self._groups for atom in group}
        self._cone = circuit.cone([*events, *self._required, *grouped])
        self.atoms = [node for node in self._cone if circuit.nodes[node] is None]
        self._rows = {atom: row for row, atom in enumerate(self.atoms)}
        readers, self._depths = defaultdict(list), dict[int, int]()
        for node in self._cone:
            self._depths[node] = 1 + max((self._depths[abs(each)] for each in circuit.nodes[node] or ()), default=0)
            for literal in circuit.nodes[node] or ():
                readers[abs(literal)].append(node)
        self.is_deep = any(self._depths[abs(event)] > SHALLOW for event in events)
        numbers, required = defaultdict(list), {abs(literal) for literal in self._required}
        for number, event in enumerate(events):
            numbers[abs(event)].append(number)
        self.moves: list[Move] = []
        for atoms in self._groups + [(atom,) for atom in self.atoms if atom not in grouped]:
            deadline.check()
            above = reachable(atoms, readers.__getitem__)
            affected = [number for node in above for number in numbers.get(node, ())]
            self.moves.append(Move(atoms, sorted(above[len(atoms) :]), affected, required.intersection(above)))

    def batch(self, worlds: Worlds) -> Array:
        blank = np.zeros(worlds.size, bool)
        return np.array([worlds.values.get(atom, blank) for atom in self.atoms], np.uint8).reshape(
            len(self.atoms), worlds.size
        )

    def masks(self, batch: Array) -> dict[int, int]:
        packed = np.packbits(batch, axis=1, bitorder="little")
        return {atom: int.from_bytes(bits.tobytes(), "little") for atom, bits in zip(self.atoms, packed, strict=True)}

    def truth(self, batch: Array) -> Array:
        """A row for each event."""
        masks, count = self.masks(batch), batch.shape[1]
        everywhere = (1 << count) - 1
        return unpack([self.circuit.evaluate(event, masks, everywhere) for event in self.events], count)

    def values(self, batch: Array) -> dict[int, int]:
        """The mask of every node."""
        masks, everywhere = self.masks(batch), (1 << batch.shape[1]) - 1
        for node in self._cone:
            self.circuit.evaluate(node, masks, everywhere)
        return masks

    def attempt(self, move: Move, masks: dict[int, int], count: int, choose: Callable[[Array], Array]) -> None:
        """Make a move in the worlds that `choose` picks from its effect: 1, 0 or -1 for each of its events."""
        nodes, everywhere = self.circuit.nodes, (1 << count) - 1
        self._deadline.check()
        for trial in self._trials(move.atoms, masks, everywhere):
            for gate in move.gates:
                mask = everywhere
                for literal in nodes[gate] or ():
                    value = trial[at] if (at := abs(literal)) in trial else masks[at]
                    mask &= value if literal > 0 else ~value
                trial[gate] = mask
            allowed = everywhere
            for node in move.required:
                allowed &= ~(trial[node] ^ masks[node])
            events = [self.events[number] for number in move.events]
            changed = [(trial[abs(event)] ^ masks[abs(event)]) & allowed for event in events]
            gained = [mask & masks[-e] if e < 0 else mask & trial[e] for mask, e in zip(changed, events, strict=True)]
            flags = unpack(gained + changed, count).view(np.int8)
            accepted = allowed & pack(choose(2 * flags[: len(events)] - flags[len(events) :]))
            for node, mask in trial.items():
                masks[node] ^= (masks[node] ^ mask) & accepted

    def descend(
        self,
        batch: Array,
        costs: Array,
        temperatures: Iterable[Array | float],
    ) -> Array:
        """One sweep of Gibbs sampling at each temperature. Like the costs, it may differ from world to world."""
        count, masks = batch.shape[1], self.values(batch)
        noise = self.random.logistic(size=2 * count)

        def cheaper(prices: Array, temperature: Array | float, effects: Array) -> Array:
            offset = self.random.integers(count)
            changes = prices @ effects if prices.ndim == 1 else np.einsum("ij,ij->j", prices, effects)
            return changes < temperature * noise[offset : offset + count]

        for temperature in temperatures:
            for move in self.moves:
                self.attempt(move, masks, count, partial(cheaper, costs[move.events], temperature))
        return unpack([masks[atom] for atom in self.atoms], count)

    def scatter(self, world: Array, count: int) -> Array:
        """This allowed world, and others at random."""
        return np.hstack([world, self.descend(np.repeat(world, count - 1, 1), np.zeros(len(self.events)), [1])])

    def allowed(self, batch: Array) -> Array:
        """Which worlds of a batch satisfy the certain constraints."""
        masks, count = self.masks(batch), batch.shape[1]
        mask = everywhere = (1 << count) - 1
        for literal in self._required:
            mask &= self.circuit.evaluate(literal, masks, everywhere)
        flags = unpack([mask], count)[0] == 1
        for group in self._groups:
            flags &= batch[[self._rows[atom] for atom in group]].sum(0) == 1
        return flags

    def justify(self, batch: Array, costs: Array) -> Array:
        """In each world, make one event that is worth something true, if the result is allowed."""
        by_literal: dict[int, float] = defaultdict(float)
        for event, cost in zip(self.events, costs.tolist(), strict=True):
            by_literal[event] += cost
        worth = {x: by_literal.get(-x, 0) - by_literal.get(x, 0) for event in self.events for x in (event, -event)}
        wanted = [literal for literal, value in worth.items() if value > 0 and abs(literal) != TRUE]
        if not wanted:
            return batch
        backtrace = Backtrace(self.circuit, self._cone, by_literal, int(self.random.integers(1 << 30)))
        # A deep event has many more ways to be true than a shallow one, so it gets more of the tries.
        chances = np.array([worth[literal] * self._depths[abs(literal)] ** 3 for literal in wanted])
        picks = self.random.choice(len(wanted), size=(batch.shape[1],), p=chances / chances.sum())
        return self._assigned(batch, (backtrace.literals(wanted[at], worth[wanted[at]]) for at in picks.tolist()))

    def forced(self, batch: Array, events: Iterable[int]) -> Array:
        """In each world, make one event true by few atoms, if the result is allowed."""
        backtrace = Backtrace(self.circuit, self._cone, {}, int(self.random.integers(1 << 30)))
        return self._assigned(batch, (backtrace.literals(event, 1) for event in events))

    def _assigned(self, batch: Array, changes: Iterable[list[int]]) -> Array:
        moved, rivals = batch.copy(), {atom: group for group in self._groups for atom in group}
        for world, literals in enumerate(changes):
            self._deadline.check()
            for literal in [*(-rival for each in literals for rival in rivals.get(each, ())), *literals]:
                moved[self._rows[abs(literal)], world] = literal > 0
        return np.where(self.allowed(moved), moved, batch)

    def _trials(self, atoms: tuple[int, ...], masks: Mapping[int, int], everywhere: int) -> Iterable[dict[int, int]]:
        if len(atoms) == 1:
            return [{atoms[0]: masks[atoms[0]] ^ everywhere}]
        chosen = self.random.permutation(atoms)[:TRIED_MEMBERS].tolist()
        return ({**dict.fromkeys(atoms, 0), atom: everywhere} for atom in chosen)
