"""Ordering constraints by their distance from a query. Any first few of them give sound outer bounds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from kb.deadline import Deadline
from kb.ground.circuit import Circuit

LONGEST_CHAIN = 10  # atoms; a longer one says less than the neighbours of its ends


class Nearness:
    def __init__(self, circuit: Circuit, constraints: Iterable[Iterable[int]], deadline: Deadline) -> None:
        """Each constraint is given by its events."""
        self._atoms: list[list[int]] = []
        self._holders = defaultdict(list)
        for index, events in enumerate(constraints):
            deadline.check()
            self._atoms.append(circuit.atoms(events))
            for atom in self._atoms[-1]:
                self._holders[atom].append(index)
        self.size = len(self._holders)  # atoms

    def order(self, atoms: Iterable[int], most_atoms: float = math.inf) -> list[int]:
        """Breadth first until `most_atoms` are reached, with each that brings no new atom as early as it can come."""
        queue, ordered = self._joined(list(dict.fromkeys(atoms)), most_atoms), dict[int, None]()
        reached = set(queue)

        def close_over(fresh: list[int]) -> None:
            holders = (index for atom in fresh for index in self._holders.get(atom, ()))
            ordered.update(
                dict.fromkeys(at for at in holders if at not in ordered and reached.issuperset(self._atoms[at]))
            )

        close_over(queue)
        for atom in queue:
            for index in self._holders.get(atom, ()):
                if index not in ordered:
                    fresh = [other for other in self._atoms[index] if other not in reached]
                    if len(reached) + len(fresh) > most_atoms:
                        return list(ordered)
                    reached.update(fresh)
                    queue += fresh
                    close_over(fresh)
        return [*ordered, *(index for index in range(len(self._atoms)) if index not in ordered)]

    def _joined(self, atoms: list[int], most_atoms: float) -> list[int]:
        """With the atoms of short chains of constraints between them, which a hub's neighbours would crowd out."""
        joined, queue, missing = dict.fromkeys(atoms), atoms[:1], set(atoms[1:])
        arrivals: dict[int, tuple[int, int] | None] = dict.fromkeys(queue)  # from which atom, by which constraint
        crossed = set[int]()
        for atom in takewhile(lambda _: missing, queue):
            for index in self._holders.get(atom, ()):
                if index not in crossed:
                    crossed.add(index)
                    fresh = [other for other in self._atoms[index] if other not in arrivals]
                    arrivals.update(dict.fromkeys(fresh, (atom, index)))
                    missing.difference_update(fresh)
                    queue += fresh
        for atom in atoms:
            chain: list[int] = []
            while arrival := arrivals.pop(atom, None):  # a chain ends where it meets an earlier one
                atom, index = arrival
                chain += self._atoms[index]
            if len(set(chain).difference(joined)) <= min(LONGEST_CHAIN, most_atoms - len(joined)):
                joined.update(dict.fromkeys(chain))
        return list(joined)
