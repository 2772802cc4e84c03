"""Bounds gate by gate, from exact values for the gates over few variables. This suits fault trees.

Inputs that share no variable multiply. Those that lean the same way on every coin that they share are positively
associated (Harris's inequality), so their conjunction is at least the product. Any others have Fréchet's bounds.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from kb.deadline import Deadline
from kb.ground.circuit import TRUE, Circuit
from reasoner.independence.model import Model, interval_of
from reasoner.outcome import ONE, ZERO, Interval

BITS = 128  # that each end keeps, of itself or of 1 less itself


class Association:
    """For a flattened model."""

    def __init__(self, model: Model, solve: Callable[[Model], Interval], deadline: Deadline) -> None:
        self._model, self._solve, self._deadline, self._circuit = model, solve, deadline, Circuit(model.nodes)
        self._known: dict[int, Interval] = {TRUE: (ONE, ONE)}
        # For each literal, the variables that can help it to hold, as bits. Only a coin can help in one way alone.
        self._helpers: dict[int, int] = {}
        for at, variable in enumerate(model.variables):
            box = interval_of(variable)
            for head in variable.heads:
                self._helpers[head], self._helpers[-head] = (1 if box else 3) << 2 * at, (2 if box else 3) << 2 * at
                self._known.update({head: (Fraction(box[0]), Fraction(box[1]))} if box else {})
        self._even = int("01" * len(model.variables) or "0", 2)

    def bound(self, literal: int, size: int) -> Interval:
        """Gates over at most `size` variables are solved."""
        nodes, helpers, known = self._circuit.nodes, self._helpers, self._known
        for node in self._circuit.cone([literal], helpers):
            helpers[node] = helpers[-node] = 0
            for each in nodes[node] or ():
                helpers[node] |= helpers[each]
                helpers[-node] |= helpers[-each]
        small = {node for node in self._circuit.cone([literal]) if self._variables(helpers[node]).bit_count() <= size}
        large, found = self._circuit.cone([literal], small), dict[int, Interval]()
        for node in small.intersection([abs(literal), *[abs(each) for gate in large for each in nodes[gate] or ()]]):
            self._deadline.check()
            if node not in known:
                known[node] = self._solve(self._model._replace(target=node, evidence=()).pruned())
            found[node] = known[node]
        for gate in large:
            self._deadline.check()
            found[gate] = self._conjunction(nodes[gate] or (), found)
        return _signed(found, literal)

    def _variables(self, helpers: int) -> int:
        return (helpers | helpers >> 1) & self._even

    def _conjunction(self, inputs: tuple[int, ...], found: dict[int, Interval]) -> Interval:
        (lower, upper), helpers = (ONE, ONE), 0
        for literal in sorted(inputs, key=lambda each: _signed(found, each)[1]):
            least, most = _signed(found, literal)
            together, opposed = helpers & self._helpers[literal], helpers & self._helpers[-literal]
            lower = max(lower + least - 1, ZERO) if opposed else _rounded(lower * least, math.floor)
            upper = min(upper, most) if together else _rounded(upper * most, math.ceil)
            helpers |= self._helpers[literal]
        return lower, upper


def _signed(found: dict[int, Interval], literal: int) -> Interval:
    lower, upper = found[abs(literal)]
    return (lower, upper) if literal > 0 else (1 - upper, 1 - lower)


def _rounded(value: Fraction, rounding: Callable[[Fraction], int]) -> Fraction:
    small = min(value, 1 - value)
    scale = 1 << BITS + small.denominator.bit_length() - small.numerator.bit_length()
    return Fraction(rounding(value * scale), scale)
