"""Compiling a network by variable elimination.

A table is summed out together with its own node where the order allows, since bounds can then use that its rows
sum to 1. Where a parent goes first, the table is spread into a factor like any other.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline, OutOfRoom
from reasoner.decomposition.triangulation import Cliques, TooWide
from reasoner.independence.compiled.arithmetic import CERTAIN, NO, NOTHING, ONLY_ROW, YES, ArithmeticCircuit, Compiled
from reasoner.independence.compiled.network import Network, Node, flags
from reasoner.independence.compiled.tables import Implicit
from reasoner.lp.floats import Array

MOST_INPUTS = 3  # of one step, so that derivatives stay cheap and products in range
UNIT = np.array(CERTAIN)


class Factor(NamedTuple):
    scope: tuple[int, ...]
    places: Array
    signed: bool = False


def eliminate(
    network: Network,
    most_cells: int,
    deadline: Deadline,
    children_first: bool = False,
    watched: Sequence[int] = (),
    seed: int = 0,
) -> Compiled:
    """The target's node goes last, unless `children_first`. Raises OutOfRoom past `most_cells`.

    Each state of each `watched` node gets a leaf, after the payoffs, that weighs it as evidence does.
    """
    sizes, target = network.sizes, network.target.node
    known = {node: 0 for node, size in enumerate(sizes) if size == 1}
    known |= {node: states.bit_length() - 1 for node, states in network.allowed.items() if states.bit_count() == 1}
    families = [[each for each in (*node.parents, at) if each not in known] for at, node in enumerate(network.nodes)]
    free = [node for node in range(len(sizes)) if node not in known]
    before, last = {}, None if children_first else target
    if children_first:
        # A root whose vertices are not listed goes last, where one linear program settles it.
        roots = [at for at in free if len(families[at]) == 1 and isinstance(network.nodes[at].table, Implicit)]
        roots += network.last
        before = {node: families[node][:-1] + roots for node in free if node not in roots}
    try:
        cliques = Cliques(families, dict(enumerate(sizes)), most_cells, deadline, seed, before, last)
    except TooWide:
        raise OutOfRoom from None
    if cliques.cells > most_cells:
        raise OutOfRoom
    buckets = _Buckets(network, known, cliques.order, NO + 1 + sum([sizes[node] for node in watched]))
    buckets.put(Factor((target,), np.where(flags(network.target.states, sizes[target]), YES, NO), signed=True))
    for node, states in network.allowed.items():
        buckets.put(Factor((node,), np.where(flags(states, sizes[node]), CERTAIN, NOTHING)))
    leaf = NO + 1
    for node in watched:
        buckets.put(Factor((node,), np.arange(leaf, leaf := leaf + sizes[node])))
    circuit, complete = buckets.run(deadline), not network.allowed and not watched
    tables, origins = [node.table for node in buckets.nodes], [node.origin for node in buckets.nodes]
    return Compiled(circuit, tables, np.eye(2, dtype=int), complete, (), origins)


class _Buckets:
    """`known` nodes have one state left, and are not eliminated."""

    def __init__(self, network: Network, known: dict[int, int], order: dict[int, int], leaves: int) -> None:
        self._network, self._sizes, self._known, self._order = network, network.sizes, known, order
        self._circuit = ArithmeticCircuit(leaves, is_diagram=False)
        self._buckets: dict[int | None, list[Factor]] = defaultdict(list)
        self.nodes: list[Node] = []  # by the number of their table

    def put(self, factor: Factor) -> None:
        factor = self._observed(factor)
        if factor.scope or factor.places != CERTAIN:
            self._buckets[min(factor.scope, key=self._order.__getitem__, default=None)].append(factor)

    def run(self, deadline: Deadline) -> ArithmeticCircuit:
        order, own = self._order, {}
        for at, node in enumerate(self._network.nodes):
            deadline.check()
            rows, size = self._observed(Factor(node.parents, node.rows)), self._sizes[at]
            if at in order and all(order[at] < order[parent] for parent in rows.scope):
                own[at] = rows
            elif at in order:  # the state is summed out under a second name, ~at, beside the first
                self.put(self._step([Factor((at, ~at), np.eye(size, dtype=int))], ~at, rows))
            elif size > 1:
                self.put(self._step([Factor((at,), np.eye(1, size, self._known[at], int)[0])], at, rows))
        for at in order:
            deadline.check()
            self.put(self._step(self._few(self._buckets.pop(at, [])), at, own.get(at)))
        last = self._few(self._buckets[None])
        if len(last) > 1 or last[0].places != self._circuit.size - 1 or not self._circuit.steps:
            self._step(last, None, None)
        return self._circuit

    def _observed(self, factor: Factor) -> Factor:
        known = self._known
        if known.keys().isdisjoint(factor.scope):
            return factor
        index = *[known.get(node, slice(None)) for node in factor.scope], ...
        return Factor(tuple([node for node in factor.scope if node not in known]), factor.places[index], factor.signed)

    def _few(self, factors: list[Factor]) -> list[Factor]:
        """Multiply the smallest factors until few are left."""
        factors.sort(key=lambda factor: -factor.places.size)
        while len(factors) > MOST_INPUTS:
            factors[-MOST_INPUTS:] = [self._step(factors[-MOST_INPUTS:], None, None)]
        return factors

    def _step(self, factors: list[Factor], summed: int | None, rows: Factor | None) -> Factor:
        """Multiply the factors, and sum out a node: under its table, if the `rows` of that are given."""
        factors = sorted(factors, key=lambda factor: not factor.signed) or [Factor((), UNIT)]
        named = [
            *(rows.scope if rows else ()),
            *[node for factor in factors for node in factor.scope if node != summed],
        ]
        scope = tuple(dict.fromkeys(named))
        axes = {node: axis for axis, node in enumerate((*scope, summed))}
        own = 0 if summed is None else max(summed, ~summed)
        shape = (*[self._sizes[node] for node in scope], self._sizes[own])
        inputs = []
        for nodes, places, _ in factors:
            if len(nodes) > 1:
                places = places.transpose(sorted(range(len(nodes)), key=lambda at: axes[nodes[at]]))  # noqa: B023
            inputs.append(
                places.reshape([size if node in nodes else 1 for node, size in zip(axes, shape, strict=True)])
            )
        if rows:
            self.nodes.append(self._network.nodes[own])
        table, cases = (len(self.nodes) - 1, rows.places.ravel()) if rows else (None, ONLY_ROW)
        return Factor(scope, self._circuit.add(inputs, shape, table, cases, factors[0].signed), factors[0].signed)
