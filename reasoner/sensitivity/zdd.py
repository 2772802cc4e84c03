"""The minimal solutions of a decision diagram, as a zero-suppressed diagram (Rauzy's algorithm).

It can count families of sets that are far too large to list, and list them from the likeliest down.
"""

from __future__ import annotations

import math

from kb.deadline import Deadline, OutOfRoom
from reasoner.independence.compiled.bdd import FALSE_EDGE, TRUE_EDGE, Diagram

NO_SETS, EMPTY_SET = 0, 1
MOST_ENTRIES = 20_000_000


class Families:
    """A family is a node: the sets of `low`, and those of `high` with the variable at `level` added.

    Children come before their parents.
    """

    def __init__(self, deadline: Deadline) -> None:
        self.nodes: list[tuple[float, int, int]] = [(math.inf, NO_SETS, NO_SETS), (math.inf, EMPTY_SET, NO_SETS)]
        self._deadline, self._numbers = deadline, dict[tuple[float, int, int], int]()
        self._differences: dict[tuple[int, int], int] = {}

    def minimal(self, diagram: Diagram) -> int:
        """The minimal sets of variables that make the diagram true while all others are false."""
        levels, lows, highs = diagram.level.tolist(), diagram.low.tolist(), diagram.high.tolist()
        found, pending = {TRUE_EDGE: EMPTY_SET, FALSE_EDGE: NO_SETS}, [diagram.root]
        while pending:
            if (edge := pending.pop()) in found:
                continue
            if (low := found.get(lows[edge])) is None or (high := found.get(highs[edge])) is None:
                pending += [edge, lows[edge], highs[edge]]
            else:
                found[edge] = self._node(levels[edge], low, self._without(high, low))
        return found[diagram.root]

    def count(self, family: int) -> int:
        counts = [0, 1]
        for _, low, high in self.nodes[2 : family + 1]:
            counts.append(counts[low] + counts[high])
        return counts[family]

    def _node(self, level: float, low: int, high: int) -> int:
        if high == NO_SETS:
            return low
        if (number := self._numbers.setdefault((level, low, high), len(self.nodes))) == len(self.nodes):
            self.nodes.append((level, low, high))
        return number

    def _without(self, family: int, others: int) -> int:
        """The sets that hold none of the others whole."""
        nodes, known = self.nodes, self._differences

        def settled(family: int, others: int) -> int | None:
            """The result, or else None after asking for it."""
            if others == EMPTY_SET or family in (NO_SETS, others):
                return NO_SETS
            level = nodes[family][0]
            while nodes[others][0] < level:
                others = nodes[others][1]
            if others <= EMPTY_SET:
                return NO_SETS if others else family
            if (result := known.get((family, others))) is None:
                pending.append((family, others))
            return result

        pending: list[tuple[int, int]] = []
        while (result := settled(family, others)) is None:
            while pending:
                self._deadline.check()
                if len(known) > MOST_ENTRIES:
                    raise OutOfRoom
                one, other = pending[-1]
                (level, low, high), (own, lower, higher) = nodes[one], nodes[other]
                lower, higher = (lower, higher) if own == level else (other, NO_SETS)
                without = settled(low, lower)
                within = None if without is None else settled(high, higher)
                within = None if within is None else settled(within, lower)
                if without is not None and within is not None:
                    known[pending.pop()] = self._node(level, without, within)
        return result
