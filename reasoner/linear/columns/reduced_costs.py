"""The columns and reduced costs of worlds in Nilsson's program, and heuristic pricing by simulated annealing."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from kb.deadline import Deadline
from kb.ground.circuit import Circuit
from reasoner.linear.columns.local_search import SampleSpace
from reasoner.linear.system import Distribution, Row, System
from reasoner.lp.floats import Array, row_shift, shifted

TRIES = 512
COOL = 0.06  # of the last sweep, against the first
MOST_SWEEPS = 4
HEAT = 0.5  # of the first sweep, against a typical cost


class Pricer:
    """The rows in `origins` come first, then `normal`, which is y(given), and `objective`, which is y(target)."""

    def __init__(
        self, system: System, origins: list[int], circuit: Circuit, target: int, given: int, deadline: Deadline
    ):
        self.certain = list(system.certain.values())
        self.origins, rows = origins, [system.rows[index] for index in origins]
        self.normal, self.objective = len(self.origins), len(self.origins) + 1
        self.equal = np.array([*(row.equal for row in rows), True])
        numbers: dict[int, int] = {}
        self.terms: list[dict[int, int]] = []  # coefficients, by the number of the event
        for events, coefficients, _ in [*rows, Row((given,), (1,), True), Row((target,), (1,), False)]:
            terms: dict[int, int] = {}
            for event, coefficient in zip(events, coefficients, strict=True):
                number = numbers.setdefault(event, len(numbers))
                terms[number] = terms.get(number, 0) + coefficient
            self.terms.append(terms)
        self.space = SampleSpace(circuit, self.certain, list(numbers), deadline)
        self._sweeps = 1  # of annealing; more while improving columns are scarce
        self.shifts = [row_shift(terms.values()) for terms in self.terms]
        shape = len(self.terms), max(2, *map(len, self.terms))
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
        return result

    def distribution(self, weights: Sequence[Fraction], worlds: Array) -> Distribution:
        return Distribution(weights, self.space.masks(worlds))

    def typical(self) -> Array:
        """For each row, what a world most likely adds to it: 0 unless the row has no condition."""
        sizes = abs(self._integers[:-1])
        smallest = np.where(sizes, sizes, sizes.max() + 1).argmin(1)[:, None]
        values = np.take_along_axis(self._integers[:-1], smallest, 1)[:, 0]
        conditional = [self.space.events[a] != -self.space.events[b] for a, b, *_ in self.events[:-1].tolist()]
        return np.where(conditional, 0, values)

    def activity(self, weights: Array) -> Array:
        """The value of every row, from the weight of each event."""
        return (self.coefficients * weights[self.events]).sum(1)

    def costs(self, rows: Sequence[int] | Array, prices: Array) -> Array:
        """The reduced cost of each event, under these multipliers."""
        rows, prices = np.r_[rows, self.objective], np.r_[prices, -1]
        spent = -prices[:, None] * self.coefficients[rows]
        return np.bincount(self.events[rows].ravel(), spent.ravel(), len(self.space.events))

    def improving_columns(
        self, costs: Array, worlds: Array, weights: Array, most: int, margin: float
    ) -> tuple[Array, Array]:
        """Up to `most` distinct worlds that cost less than -margin, and their costs, found near a solution."""
        space, chances = self.space, weights / weights.sum()
        starts = worlds[:, space.random.choice(len(weights), TRIES, p=0.75 * chances + 0.25 / len(weights))]
        # Among equally cheap worlds prefer those like the solution's, which are of more use beside them.
        shares = (space.truth(worlds) @ chances).clip(1e-4, 1 - 1e-4)
        guided = costs + margin / 100 * np.log((1 - shares) / shares) / 2
        sizes = abs(costs[abs(costs) > margin])
        heat = HEAT * space.random.choice(sizes, TRIES) if len(sizes) else 0
        if space.is_deep:
            starts = np.where(np.arange(TRIES) % 2, starts, justified := space.justify(starts, guided))
        cooling = [heat * COOL ** (sweep / self._sweeps) for sweep in range(self._sweeps)]
        batch = space.descend(starts, guided, [*cooling, margin / 100, margin / 100])
        batch = np.hstack([justified, batch]) if space.is_deep else batch
        prices = costs @ space.truth(batch)
        distinct = {column.tobytes(): at for at, column in enumerate(np.packbits(batch, axis=0).T.copy())}
        order = sorted((at for at in distinct.values() if prices[at] < -margin), key=prices.__getitem__)[:most]
        self._sweeps = min(self._sweeps + 1, MOST_SWEEPS) if 2 * len(order) < most else max(self._sweeps - 1, 1)
        return batch[:, order], prices[order]
