"""Binary decision diagrams of circuit literals. A negative number is the complement of a diagram."""

from __future__ import annotations

import math
from collections.abc import Iterable

from kb.deadline import Deadline, OutOfTime
from kb.ground.circuit import FALSE, TRUE, Circuit, image

MOST_ENTRIES = 5_000_000


class Diagrams:
    """Atoms are tested in the order in which a depth-first walk of `literals` meets them."""

    def __init__(self, circuit: Circuit, literals: Iterable[int], deadline: Deadline) -> None:
        self._deadline = deadline
        self._nodes: list[tuple[float, int, int]] = [(math.inf, 0, 0), (math.inf, TRUE, TRUE)]
        self._unique: dict[tuple[float, int, int], int] = {}
        self._conjunctions: dict[tuple[int, int], int] = {}
        self.atoms: list[int] = []
        self._images: dict[int, int] = {}
        gates, pending = set(), list(map(abs, literals))
        while pending:
            node = pending.pop()
            if (inputs := circuit.nodes[node]) is None and node not in self._images:
                self._images[node] = self._node(len(self.atoms), FALSE, TRUE)
                self.atoms.append(node)
            elif inputs is not None and node not in gates:
                gates.add(node)
                pending += sorted(map(abs, inputs), reverse=True)
        for gate in sorted(gates):
            self._images[gate] = TRUE
            for part in sorted(map(self.of, circuit.nodes[gate] or ()), key=self.level, reverse=True):
                self._images[gate] = self._conjoin(self._images[gate], part)

    def of(self, literal: int) -> int:
        return image(literal, self._images)

    def level(self, diagram: int) -> float:
        return self._nodes[abs(diagram)][0]

    def split(self, one: int, other: int) -> tuple[float, tuple[int, int], tuple[int, int]]:
        """The first level that either tests, and the pair when that atom is false and when it is true."""
        level = min(self.level(one), self.level(other))
        (a, b), (c, d) = self._branches(one, level), self._branches(other, level)
        return level, (a, c), (b, d)

    def _branches(self, diagram: int, level: float) -> tuple[int, int]:
        own, low, high = self._nodes[abs(diagram)]
        return (diagram, diagram) if own != level else (low, high) if diagram > 0 else (-low, -high)

    def _node(self, level: float, low: int, high: int) -> int:
        if low == high:
            return low
        if high < 0:
            return -self._node(level, -low, -high)
        if (level, low, high) not in self._unique:
            self._unique[level, low, high] = len(self._nodes)
            self._nodes.append((level, low, high))
        return self._unique[level, low, high]

    def _conjoin(self, one: int, other: int) -> int:
        known, pending = self._conjunctions, [(one, other)]
        while pending:
            pair = a, b = pending.pop()
            if pair in known:
                continue
            if FALSE in pair or a == -b:
                known[pair] = FALSE
            elif TRUE in pair or a == b:
                known[pair] = b if a == TRUE else a
            else:
                level, low, high = self.split(a, b)
                if low in known and high in known:
                    known[pair] = self._node(level, known[low], known[high])
                    continue
                self._deadline.check()
                if len(known) > MOST_ENTRIES:
                    raise OutOfTime
                pending += [pair, low, high]
        return known[one, other]
