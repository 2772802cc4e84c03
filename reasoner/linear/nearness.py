"""Ordering constraints by their distance from a query. Any first few of them give sound outer bounds."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from kb.circuit import Circuit
from kb.deadline import Deadline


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

    def order(self, atoms: Iterable[int]) -> list[int]:
        distance = dict.fromkeys(atoms, 0)
        queue, seen = list(distance), set()
        for atom in queue:
            for index in set(self._holders.get(atom, ())) - seen:
                seen.add(index)
                for other in self._atoms[index]:
                    if other not in distance:
                        distance[other] = distance[atom] + 1
                        queue.append(other)

        def remoteness(index: int) -> tuple[float, float]:
            distances = [distance.get(atom, math.inf) for atom in self._atoms[index]] or [0]
            return max(distances), sum(distances) / len(distances)

        return sorted(range(len(self._atoms)), key=remoteness)
