"""Bounds from the nodes near the query (localised partial evaluation). This suits networks.

Given their Markov blanket, those nodes are independent of all the rest. So the answer lies between the least and
the greatest that any state of the blanket gives. Each node of the blanket is held at a state that may be any.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial

import numpy as np

from kb.deadline import Deadline
from kb.graphs import reachable
from reasoner.independence.compiled.elimination import eliminate
from reasoner.independence.compiled.network import Event, Network, Node
from reasoner.independence.compiled.portfolio import FEW_CELLS
from reasoner.independence.compiled.tables import table_of
from reasoner.independence.credal import Intervals
from reasoner.independence.model import Model
from reasoner.independence.search.extremes import extremes
from reasoner.outcome import Outcome, Progress


def relaxations(model: Model, sizes: Iterable[int], deadline: Deadline) -> Iterator[Callable[[], Outcome]]:
    """For each size, the work of solving with that many nodes inside the blanket."""
    network, near = Network(model, (), deadline), defaultdict[int, list[int]](list)
    observed = {node for node, states in network.allowed.items() if states.bit_count() == 1}
    for at, node in enumerate(network.nodes):
        for member in (family := {at, *node.parents} - observed):
            near[member] += sorted(family)
    nearest = reachable([network.target.node], near.__getitem__)

    def solve(size: int) -> Outcome:
        local = _inside(network, set(nearest[:size]), observed)
        compiled = eliminate(local, FEW_CELLS, deadline, children_first=True)
        return extremes(iter([compiled]), deadline, Progress()).outcome

    return (partial(solve, size) for size in sizes)


def _inside(network: Network, inner: set[int], observed: set[int]) -> Network:
    local, numbers = copy(network), dict[int, int]()
    local.nodes, local.sizes, local.allowed, local.last = network.nodes[:1], [1], {}, []

    def anything(size: int) -> int:
        vacuous = table_of([Intervals((0,) * size, (1,) * size)])
        local.last.append(local.add(Node((), np.zeros((), int), vacuous), size))
        return local.last[-1]

    for at, node in enumerate(network.nodes):
        if inner.isdisjoint([at, *node.parents]):
            continue
        for parent in set(node.parents) - numbers.keys():
            numbers[parent] = anything(network.sizes[parent])
        size = network.sizes[at]
        numbers[at] = own = local.add(node._replace(parents=tuple([numbers[each] for each in node.parents])), size)
        if at not in inner and at not in observed:  # it must turn out as the state that it is held at
            numbers[at] = anything(size)
            same = table_of([Intervals(row, row) for row in ((0, 1), (1, 0))])
            local.allowed[local.add(Node((own, numbers[at]), np.eye(size, dtype=int), same), 2)] = 1
    local.allowed |= {numbers[node]: states for node, states in network.allowed.items() if node in numbers}
    local.target = Event(numbers[network.target.node], network.target.states)
    return local
