"""Bounds gate by gate, from exact values for the gates over few variables. This suits fault trees.

Inputs that share no variable multiply. Those that lean the same way on every coin that they share are positively
associated (Harris's inequality), so their conjunction is at least the product. Any others have Fréchet's bounds.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from kb.deadline import Deadline
from kb.ground.circuit import TRUE, Circuit
from reasoner.independence.model import Variable, interval_of
from reasoner.linear.frechet import Box, signed
from reasoner.outcome import ONE, ZERO, Interval

BITS = 128  # that each end keeps, of itself or of 1 less itself

Source = tuple[Sequence[int], Box | None]


def sources_of(variables: Sequence[Variable]) -> list[Source]:
    return [(each.heads, interval_of(each)) for each in variables]


class Association:
    """`variables` are independent: each has its atoms, and its interval if it is a coin. `solve` bounds a node."""

    def __init__(
        self, circuit: Circuit, variables: Sequence[Source], solve: Callable[[int], Interval], deadline: Deadline
    ) -> None:
        self._circuit, self._solve, self._deadline = circuit, solve, deadline
        self._known: dict[int, Interval] = {TRUE: (ONE, ONE)}
        # For each literal, the variables that can help it to hold, as bits. Only a coin can help in one way alone.
        self._helpers: dict[int, int] = {}
        self._atoms: dict[int, int] = {}  # under each node, as bits
        for at, (heads, box) in enumerate(variables):
            for head in heads:
                self._helpers[head], self._helpers[-head] = (1 if box else 3) << 2 * at, (2 if box else 3) << 2 * at
                self._atoms[head] = 1 << len(self._atoms)
                self._known.update({head: (Fraction(box[0]), Fraction(box[1]))} if box else {})

    def bound(self, literal: int, size: int) -> Interval:
        """Gates over at most `size` atoms are solved."""
        nodes, helpers, atoms, known = self._circuit.nodes, self._helpers, self._atoms, self._known
        for node in self._circuit.cone([literal], helpers):
            helpers[node] = helpers[-node] = atoms[node] = 0
            for each in nodes[node] or ():
                helpers[node] |= helpers[each]
                helpers[-node] |= helpers[-each]
                atoms[node] |= atoms[abs(each)]
        small = {node for node in self._circuit.cone([literal]) if atoms[node].bit_count() <= size}
        large, found = self._circuit.cone([literal], small), dict[int, Interval]()
        for node in small.intersection([abs(literal), *[abs(each) for gate in large for each in nodes[gate] or ()]]):
            self._deadline.check()
            if node not in known:
                known[node] = self._solve(node)
            found[node] = known[node]
        for gate in large:
            self._deadline.check()
            found[gate] = self._conjunction(nodes[gate] or (), found)
        lower, upper = signed(found[abs(literal)], literal)
        return Fraction(lower), Fraction(upper)

    def _conjunction(self, inputs: tuple[int, ...], found: dict[int, Interval]) -> Interval:
        (lower, upper), helpers = (ONE, ONE), 0
        boxes = {literal: signed(found[abs(literal)], literal) for literal in inputs}
        for literal, (least, most) in sorted(boxes.items(), key=lambda entry: entry[1][1]):
            together, opposed = helpers & self._helpers[literal], helpers & self._helpers[-literal]
            lower = max(lower + least - 1, ZERO) if opposed else _rounded(lower * least, math.floor)
            upper = min(upper, Fraction(most)) if together else _rounded(upper * most, math.ceil)
            helpers |= self._helpers[literal]
        return lower, upper


def _rounded(value: Fraction, rounding: Callable[[Fraction], int]) -> Fraction:
    small = min(value, 1 - value)
    scale = 1 << BITS + small.denominator.bit_length() - small.numerator.bit_length()
    return Fraction(rounding(value * scale), scale)
