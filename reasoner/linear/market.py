"""The rows of a system as they look to column generation: what each world adds to them, and which worlds are cheap."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from kb.circuit import Circuit
from kb.deadline import Deadline
from reasoner.linear.floats import Array, row_shift, shifted
from reasoner.linear.system import System
from reasoner.linear.worlds import Space

HEAT = 0.3  # of the first sweep, against a typical cost


class Market:
    """The system's rows come first, then `normal`, which is y(given), and `objective`, which is y(target)."""

    def __init__(self, system: System, circuit: Circuit, target: int, given: int, deadline: Deadline) -> None:
        self.certain = list(system.certain.values())
        self.origins = list(system.rows)
        self.normal, self.objective = len(self.origins), len(self.origins) + 1
        self.equal = np.array([*(row.equal for row in system.rows.values()), True])
        numbers: dict[int, int] = {}
        self.terms: list[dict[int, int]] = []  # coefficients, by the number of the event
        for events, coefficients, *_ in [*system.rows.values(), ((given,), (1,)), ((target,), (1,))]:
            terms: dict[int, int] = {}
            for event, coefficient in zip(events, coefficients, strict=True):
                number = numbers.setdefault(event, len(numbers))
                terms[number] = terms.get(number, 0) + coefficient
            self.terms.append(terms)
        self.space = Space(circuit, self.certain, list(numbers), deadline)
        self.shifts = [row_shift(terms.values()) for terms in self.terms]
        shape = len(self.terms), max(map(len, self.terms))
        self.events, self.coefficients, self._integers = np.zeros(shape, int), np.zeros(shape), np.zeros(shape, object)
        for index, terms in enumerate(self.terms):
            self.events[index, : len(terms)] = list(terms)
            self._integers[index, : len(terms)] = list(terms.values())
            self.coefficients[index, : len(terms)] = [shifted(value, self.shifts[index]) for value in terms.values()]
        if abs(self._integers).sum(1).max() < 1 << 62:
            self._integers = self._integers.astype(np.int64)

    def floats(self, rows: Sequence[int] | Array, truth: Array) -> Array:
        """What each world adds to each of these rows, as scaled."""
        return self._spread(self.coefficients, rows, truth)

    def exact(self, rows: Sequence[int] | Array, truth: Array) -> Array:
        return self._spread(self._integers, rows, truth)

    def _spread(self, table: Array, rows: Sequence[int] | Array, truth: Array) -> Array:
        events, chosen = self.events[rows], table[rows]
        result = chosen[:, :1] * truth[events[:, 0]]
        for term in range(1, events.shape[1]):
            result += chosen[:, term, None] * truth[events[:, term]]
        return result  # type: ignore[no-any-return]

    def activity(self, weights: Array) -> Array:
        """The value of every row, from the weight of each event."""
        return (self.coefficients * weights[self.events]).sum(1)  # type: ignore[no-any-return]

    def costs(self, rows: Sequence[int] | Array, prices: Array) -> Array:
        """The reduced cost of each event, under these multipliers."""
        rows, prices = np.r_[rows, self.objective], np.r_[prices, -1]
        spent = -prices[:, None] * self.coefficients[rows]
        return np.bincount(self.events[rows].ravel(), spent.ravel(), len(self.space.events))

    def bargains(self, costs: Array, starts: Array, tries: int, most: int, margin: float) -> tuple[Array, Array]:
        """Up to `most` distinct worlds that cost less than -margin, cheapest first, and their costs."""
        space = self.space
        batch = starts[:, space.random.integers(starts.shape[1], size=tries)]
        typical = float(np.median(abs(costs[abs(costs) > margin]))) if abs(costs).max() > margin else 0.0
        batch = space.descend(batch, costs, [HEAT * typical, margin / 100, margin / 100])
        prices = costs @ space.truth(batch)
        distinct = {column.tobytes(): at for at, column in enumerate(np.packbits(batch, axis=0).T.copy())}
        order = sorted((at for at in distinct.values() if prices[at] < -margin), key=prices.__getitem__)[:most]
        return batch[:, order], prices[order]
