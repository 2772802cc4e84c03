"""Ordering constraints by their distance from a query. Any first few of them give sound outer bounds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from kb.deadline import Deadline
from kb.ground.circuit import Circuit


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

    def order(self, atoms: Iterable[int], most_atoms: float = math.inf) -> list[int]:
        """Breadth first until `most_atoms` are reached, with each that brings no new atom as early as it can come."""
        queue, ordered = list(dict.fromkeys(atoms)), dict[int, None]()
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
