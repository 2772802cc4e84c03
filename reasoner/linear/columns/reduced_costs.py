"""The columns and reduced costs of worlds in Nilsson's program, and heuristic pricing by simulated annealing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

import numpy as np

from kb.ground.circuit import Circuit
from kb.numbers import Number, common_scale
from reasoner.linear.columns.local_search import SampleSpace
from reasoner.linear.columns.pricing import QUICK, THOROUGH, Effort, Search, cheap_worlds
from reasoner.linear.system import Distribution, Row, System
from reasoner.lp.floats import Array, row_shift, shifted, totals
from reasoner.workspace import Workspace

FIRST_SEARCH, LONGEST_WAIT = 4, 32  # rounds
BACK_OFF = 8  # times as long a wait after a beam search that did no better than annealing
TRIES = 512
COOL = 0.06  # of the last sweep, against the first
MOST_SWEEPS = 4
HEAT = 0.5  # of the first sweep, against a typical cost


class Pricer:
    """The rows in `origins` come first, then `normal`, which is y(given), and `objective`, which is y(target)."""

    def __init__(
        self,
        system: System,
        origins: list[int],
        circuit: Circuit,
        goal: tuple[int, int],
        workspace: Workspace,
        likelihood: Callable[[], Fraction],
    ) -> None:
        """`goal` is the target and the condition, and `likelihood` gives a lower bound of the latter's probability."""
        target, given = self._goal = goal
        self.certain, self.workspace, self._likelihood = list(system.certain.values()), workspace, likelihood
        self.proved = Fraction(0)  # the best Lagrangian bound so far
        self.mostly_true: list[int] = []  # the atoms of a typical world, where one is known
        self._search: Search | None = None
        self.rounds, self._due, self._wait = 0, FIRST_SEARCH, 1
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
        self._contrary = numbers.setdefault(circuit.both(-target, given), len(numbers))
        self.space = SampleSpace(circuit, self.certain, list(numbers), workspace.deadline)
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

    def restricted(self, system: System, rows: Iterable[int]) -> Pricer:
        origins = [self.origins[at] for at in rows]
        part = Pricer(system, origins, self.space.circuit, self._goal, self.workspace, self._likelihood)
        part.mostly_true = self.mostly_true
        return part

    def with_goal(self, value: float | None) -> tuple[Array, Array]:
        """The events and coefficients of the rows, with "the ratio is `value`" in place of the normal row."""
        events, coefficients = self.events[:-1].copy(), self.coefficients[:-1].copy()
        events[-1, :2] = self.events[-1, 0], self._contrary
        coefficients[-1, :2] = 0 if value is None else (2 - 2 * value, -2 * value)
        return events, coefficients

    def floats(self, rows: Sequence[int] | Array, truth: Array, factors: Array | float = 1.0) -> Array:
        """What each world adds to each of these rows, as scaled, and times their factors."""
        return self._spread((self.coefficients[rows].T * factors).T, rows, truth)

    def exact(self, rows: Sequence[int] | Array, truth: Array) -> Array:
        return self._spread(self._integers[rows], rows, truth)

    def _spread(self, chosen: Array, rows: Sequence[int] | Array, truth: Array) -> Array:
        events = self.events[rows]
        result = chosen[:, :1] * truth[events[:, 0]]
        for term in range(1, events.shape[1]):
            result += chosen[:, term, None] * truth[events[:, term]]
        return result

    def distribution(self, weights: Sequence[Number], worlds: Array) -> Distribution:
        return Distribution(list(map(Fraction, weights)), self.space.masks(worlds))

    def typical(self) -> Array:
        """For each row, what a world most likely adds to it: 0 unless the row has no condition."""
        sizes = abs(self._integers[:-1])
        smallest = np.where(sizes, sizes, sizes.max() + 1).argmin(1)[:, None]
        values = np.take_along_axis(self._integers[:-1], smallest, 1)[:, 0]
        conditional = [self.space.events[a] != -self.space.events[b] for a, b, *_ in self.events[:-1].tolist()]
        return np.where(conditional, 0, values)

    def costs(self, rows: Sequence[int] | Array, prices: Array) -> Array:
        """The reduced cost of each event, under these multipliers."""
        rows, prices = np.r_[rows, self.objective], np.r_[prices, -1]
        spent = -prices[:, None] * self.coefficients[rows]
        return np.bincount(self.events[rows].ravel(), spent.ravel(), len(self.space.events))

    def multipliers(self, rows: Array, prices: Array) -> dict[int, Fraction]:
        """Exact multipliers of the integer rows, with the right signs, from prices of the scaled ones."""
        pairs = zip(rows.tolist(), np.where(self.equal[rows], prices, prices.clip(min=0)).tolist(), strict=True)
        return {row: Fraction(price) / Fraction(2) ** self.shifts[row] for row, price in pairs if price}

    def exact_costs(self, multipliers: Mapping[int, Fraction]) -> tuple[dict[int, int], int]:
        """The reduced costs that are not 0, by event, and their common denominator."""
        (prices, scale), costs = common_scale(multipliers.values()), dict[int, int]()
        for row, price in [*zip(multipliers, prices, strict=True), (self.objective, -scale)]:
            for number, coefficient in self.terms[row].items():
                event = self.space.events[number]
                costs[event] = costs.get(event, 0) - price * coefficient
        return {event: cost for event, cost in costs.items() if cost}, scale

    def complementary(self, multipliers: Mapping[int, Fraction]) -> Callable[[Array], Array]:
        """A test, on their events, of which worlds may have weight in a solution that attains their bound."""
        costs = self.exact_costs(multipliers)[0]
        vector = np.array([costs.get(event, 0) for event in self.space.events], object)
        return lambda truth: totals(truth.T, vector) <= 0

    def missed(self, multipliers: Mapping[int, Fraction]) -> Array | None:
        """Worlds of negative reduced cost. None proves the multipliers."""
        costs = self.exact_costs(multipliers)[0]
        found = cheap_worlds(self.space.circuit, self.certain, costs, self.mostly_true, self.workspace)
        return self.space.batch(found) if found.size else None

    def improving_columns(
        self,
        rows: Array,
        prices: Array,
        worlds: Array,
        weights: Array,
        most: int,
        margin: float,
        rarity: Array | None = None,
    ) -> Array:
        """Distinct worlds that cost less than -margin under these prices, of which a solution is known.

        Annealing usually finds them. The beam search has its turn ever more rarely, unless it does better.
        The cheapest worlds may all have an event so rare that they can take no weight to speak of. Given each
        event's `rarity`, they are sought on every scale, and ranked by what they can gain.
        """
        costs, self.rounds = self.costs(rows, prices), self.rounds + 1
        if self.rounds < self._due:
            return self._annealed(costs, worlds, weights, most, margin, rarity)
        found, complete = self._searched(rows, prices, 8 * most)
        gains = -costs @ (truth := self.space.truth(found))
        if len(gains):  # for variety, the cheapest world of each event comes before the rest
            varied = np.union1d(truth.argmax(1), range(min(most // 2, len(gains))))
            found = found[:, varied[gains[varied] > margin][: 2 * most]]
        if complete and (not found.size or 4 * found.shape[1] > most):
            self._wait = 1
            return found
        annealed = self._annealed(costs, worlds, weights, most, margin, rarity)
        better = gains.max(initial=0) > 1.2 * (-costs @ self.space.truth(annealed)).max(initial=0)
        self._wait = (
            max(1, self._wait // 2)
            if better or (complete and self._wait > 2)
            else min(BACK_OFF * self._wait, LONGEST_WAIT)
        )
        self._due = self.rounds + self._wait
        return np.hstack([found, annealed])

    def _searched(self, rows: Array, prices: Array, most: int) -> tuple[Array, bool]:
        """Any multipliers give a bound, once the least reduced cost is paid on all the weight that there can be."""
        (costs, scale), space = self.exact_costs(multipliers := self.multipliers(rows, prices)), self.space
        if not self._search or not costs.keys() <= set(self._search.events):
            events = [space.events[number] for row in [*rows, self.objective] for number in self.terms[row]]
            self._search = Search(space.circuit, self.certain, list(dict.fromkeys(events)), self.workspace.deadline)
        effort = Effort(*(min(quick * self._wait, thorough) for quick, thorough in zip(QUICK, THOROUGH, strict=True)))
        worlds, floor, complete = self._search.estimate(costs, self.mostly_true, effort, most)
        if not floor or self._likelihood():
            bound = multipliers.get(self.normal, 0) + Fraction(floor, scale) / (self._likelihood() if floor else 1)
            self.proved = max(self.proved, min(bound, Fraction(1)))
        return space.batch(worlds), complete

    def _annealed(
        self, costs: Array, worlds: Array, weights: Array, most: int, margin: float, rarity: Array | None
    ) -> Array:
        space, chances = self.space, weights / weights.sum()
        starts = worlds[:, space.random.choice(len(weights), TRIES, p=0.75 * chances + 0.25 / len(weights))]
        # Among equally cheap worlds prefer those like the solution's, which are of more use beside them.
        shares = (space.truth(worlds) @ chances).clip(1e-4, 1 - 1e-4)
        guided = costs + margin / 100 * np.log((1 - shares) / shares) / 2
        if space.is_deep:
            starts[:, ::2] = justified = space.justify(starts[:, ::2], guided)
        sizes = np.flatnonzero(abs(costs) > margin)
        if rarity is None:
            heat = HEAT * abs(costs[space.random.choice(sizes, TRIES)]) if len(sizes) else 0
        else:  # each try keeps clear of the events that are rarer than a limit of its own
            barred = rarity[:, None] > (10 * rarity.max()) ** space.random.random(TRIES)
            guided = np.where(barred, abs(costs).max(), guided[:, None])
            lots = ~barred[sizes] * space.random.random((len(sizes), TRIES))
            heat = HEAT * abs(costs[sizes[lots.argmax(0)]]) if len(sizes) else 0
        cooling = [heat * COOL ** (sweep / self._sweeps) for sweep in range(self._sweeps)]
        batch = space.descend(starts, guided, [*cooling, margin / 100, margin / 100])
        batch = np.hstack([justified, batch]) if space.is_deep else batch
        prices = costs @ (truth := space.truth(batch))
        ranks = prices if rarity is None else prices / (truth * rarity[:, None]).max(0).clip(min=1)
        distinct = {column.tobytes(): at for at, column in enumerate(np.packbits(batch, axis=0).T.copy())}
        order = sorted((at for at in distinct.values() if prices[at] < -margin), key=ranks.__getitem__)[:most]
        self._sweeps = min(self._sweeps + 1, MOST_SWEEPS) if 2 * len(order) < most else max(self._sweeps - 1, 1)
        return batch[:, order]
