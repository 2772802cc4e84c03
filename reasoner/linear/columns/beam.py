"""Beam search for cheap assignments of a sum of small tables, with mini-bucket bounds.

The variables are assigned one by one, against the order of elimination. A partial world is dropped when
its bound is too high, and merged with a cheaper one that agrees on all that is still to be read. If no
more than that had to be dropped, the search was complete.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from reasoner.decomposition.mini_buckets import Elimination, Factor, by_bucket
from reasoner.linear.columns.dominance import Support
from reasoner.lp.floats import Array

MERGED_FROM = 64  # partial worlds


class _Layer(NamedTuple):
    """The edges that assign one variable, and for each state that they lead to, its cheapest edge."""

    sources: Array
    values: Array
    costs: Array
    targets: Array
    best: Array


class Beam:
    """`bounds` are of the costs rounded down, and `exact` has the true costs. Only worlds under 0 are wanted."""

    def __init__(self, bounds: Elimination, exact: Iterable[Factor], support: Support | None) -> None:
        self._bounds, self._exact, self._support = bounds, by_bucket(exact), support
        self.order = list(bounds.sizes)[::-1]
        self.dropped = 0  # the least bound of a partial world for which there was no room
        self._layers: list[_Layer] = []
        self._costs: Array = np.zeros(0, int)  # of the whole worlds

    def search(self, breadth: int, deadline: Deadline, complete: bool) -> None:
        """If it is to be `complete`, it gives up as soon as there is no room."""
        bounds, support = self._bounds, self._support
        scopes = [(at, part.scope) for at, variable in enumerate(self.order) for part in bounds.residuals[variable]]
        last_read = {variable: at for at, scope in scopes for variable in scope}
        floors, costs = np.array([bounds.bound]), np.sum([each.values[None] for each in self._exact[None]], 0)
        columns: dict[int, Array] = {}
        for at, variable in enumerate(self.order):
            deadline.check()
            options = np.tile(floors, (bounds.sizes[variable], 1))
            for residual in bounds.residuals[variable]:
                options += _read(residual, columns)
            values, sources = np.nonzero(options < 0)
            floors, values = options[values, sources], values.astype(np.uint8 if len(options) < 256 else int)
            columns = {each: column[sources] for each, column in columns.items()} | {variable: values}
            kept = np.flatnonzero(support.holds(variable, columns)) if support else np.arange(len(values))
            if len(kept) > breadth:
                kept = kept[np.argpartition(floors[kept], breadth)]
                self.dropped, kept = min(self.dropped, int(floors[kept[breadth]])), kept[: 0 if complete else breadth]
            if not len(kept):
                return
            costs = costs[sources[kept]]
            for scope, table in self._exact[variable]:
                costs = costs + table[tuple([columns[each][kept] for each in scope])]
            frontier = [each for each in columns if last_read.get(each, 0) > at]
            best: Array = np.arange(len(kept))
            targets = best
            if len(frontier) < len(columns) and len(kept) > MERGED_FROM:
                best, targets = _cheapest_of_each([columns[each][kept] for each in frontier], costs)
            self._layers.append(_Layer(sources[kept], values[kept], costs, targets, best))
            frontier += [each for each in columns if support.last_read.get(each, 0) > at] if support else []
            kept, costs = kept[best], costs[best]
            floors, columns = floors[kept], {each: columns[each][kept] for each in dict.fromkeys(frontier)}
        self._costs = costs

    def cheapest(self, most: int) -> tuple[list[int], Array]:
        """The costs of worlds, least first, and their values, with a row for each variable of `order`.

        For variety, they are the best worlds through the edges that lost a merger, beside those that won.
        """
        if not (self._costs < 0).any():
            return [], np.zeros((len(self.order), 0), int)
        totals, onward = self._costs, []
        picks = [(totals[state], len(self._layers), state) for state in np.flatnonzero(totals < 0).tolist()]
        for at, (sources, _, costs, targets, best) in reversed(list(enumerate(self._layers))):
            through = np.where(totals[targets] < 0, totals[targets] + costs - costs[best][targets], 0)
            losers = np.flatnonzero((through < 0) & (best[targets] != np.arange(len(targets))))
            picks += [(through[edge], at, edge) for edge in losers[np.argsort(through[losers])[:most]].tolist()]
            ranked = np.argsort(through)[::-1]
            onward.append(np.zeros(len(self._layers[at - 1].best) if at else 1, int))
            onward[-1][sources[ranked]] = ranked  # the last assignment stands, which is the cheapest
            totals = np.where(np.bincount(sources, minlength=len(onward[-1])), through[onward[-1]], 0)
        prices, layers, edges = zip(*sorted(picks)[:most], strict=True)
        return list(map(int, prices)), self._traced(np.array(layers), np.array(edges), onward[::-1])

    def _traced(self, layers: Array, edges: Array, onward: Sequence[Array]) -> Array:
        """Each edge's cheapest beginning and end. Past the last layer, an edge is a state."""
        values, states = np.zeros((len(self.order), len(edges)), int), np.where(layers == len(self._layers), edges, 0)
        for at, layer in reversed(list(enumerate(self._layers))):
            taken = np.where(layers == at, edges, layer.best[states * (layers > at)])
            values[at], states = layer.values[taken], layer.sources[taken]
        for at, layer in enumerate(self._layers):
            taken = np.where(layers == at, edges, onward[at][states * (layers < at)])
            values[at], states = np.where(layers < at, layer.values[taken], values[at]), layer.targets[taken]
        return values


def _read(factor: Factor, columns: Mapping[int, Array]) -> Array:
    """A row for each value of the factor's first variable, and a column for each partial world."""
    flat = factor.values.reshape(len(factor.values), -1)
    if len(factor.scope) == 1:
        return flat
    return flat[:, np.ravel_multi_index([columns[each] for each in factor.scope[1:]], factor.values.shape[1:])]


def _cheapest_of_each(columns: Sequence[Array], costs: Array) -> tuple[Array, Array]:
    """For each distinct row of the columns, the index of a cheapest copy; and the number of each row among them."""
    rows = np.array(columns or [np.zeros(len(costs), np.uint8)]).T
    rows = np.ascontiguousarray(np.packbits(rows, axis=1) if rows.max() < 2 else rows)
    _, classes = np.unique(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel(), return_inverse=True)
    order = np.argsort(classes)
    least = np.minimum.reduceat(costs[order], np.flatnonzero(np.diff(classes[order], prepend=-1)))
    cheapest = np.flatnonzero(costs == least[classes])
    return cheapest[np.unique(classes[cheapest], return_index=True)[1]], classes
