"""Posteriors in a network with point weights, by variable elimination.

Only the tables that the answer needs are multiplied: observed nodes cut the network apart, and of the pieces that
do not have the target it is enough to know that their evidence is possible. Exact numbers are integers in lists,
which for small tables are quicker than arrays, and need no import.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from operator import add, itemgetter, mul
from typing import Any, NamedTuple

from kb.deadline import Deadline, OutOfRoom
from kb.graphs import reachable
from kb.ground.problem import Choices
from kb.numbers import common_scale
from reasoner.decomposition.triangulation import Cliques, TooWide
from reasoner.independence.compiled.effort import allowance, exact_work, rounding
from reasoner.independence.compiled.rows import MOST_CASES, Reads, axes_of, rows_by_case
from reasoner.outcome import Outcome, from_masses

REMEMBERED_CELLS, MOST_CELLS = 512, 1 << 23


@dataclass(frozen=True, eq=False)
class Weights:
    """Over `scale`, by case of the parents and then by state. `never_zero` has a bit for each state that is so."""

    values: list[int]
    states: int
    scale: int
    never_zero: int

    @cached_property
    def floats(self) -> Any:
        from reasoner.independence.compiled.float_products import floats

        return floats(self.values, self.scale)


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """Its states are its heads and, if that can happen, none of them."""

    parents: tuple[Node, ...]
    weights: Weights


class NodeMaker:
    """Nodes with the very same choices share their weights; to compare numbers would take longer."""

    def __init__(self) -> None:
        self._weights: dict[tuple[int, tuple[int, ...], Reads], tuple[Weights | None, Choices]] = {}

    def make(self, choices: Choices, events: Sequence[tuple[Node, int]]) -> Node | None:
        """`events` are the parents of the choices, each as a node and its states. None if this is no point table."""
        axes, reads = axes_of(events)
        shape = tuple([node.weights.states for node in axes])
        if (key := (id(choices), shape, reads)) not in self._weights:
            self._weights[key] = _weights(choices, shape, reads), choices
        weights, _ = self._weights[key]
        return Node(axes, weights) if weights else None


def _weights(choices: Choices, shape: tuple[int, ...], reads: Reads) -> Weights | None:
    if prod(shape) > MOST_CASES or any(choice.lower != choice.upper for choice in choices):
        return None
    if not (found := rows_by_case(choices, shape, reads)):
        return None
    rows, choices = found
    states = len(choices[0].lower) - (not any(choice.lower[-1] for choice in choices))
    numbers, scale = common_scale([weight for choice in choices for weight in choice.lower[:states]])
    values = [number for row in rows for number in numbers[row * states : (row + 1) * states]]
    return Weights(values, states, scale, sum([1 << at for at in range(states) if all(values[at::states])]))


class Factor(NamedTuple):
    strides: dict[int, int]  # by variable
    values: Any


# Multiplies values, each with its stride on each axis of a shape, and adds up the stretches of some length.
Summing = Callable[[list[tuple[tuple[int | None, ...], Any]], tuple[int, ...], int], Any]


def posterior(
    nodes: Sequence[Node], target: tuple[Node, int], allowed: Mapping[Node, int], deadline: Deadline
) -> Outcome:
    """`nodes` include all ancestors. `allowed` has the states that the evidence leaves to a node. Raises OutOfRoom."""
    asked, wanted = target
    allowed = {node: states & (1 << node.weights.states) - 1 for node, states in allowed.items()}
    known = {node: x.bit_length() - 1 for node, x in allowed.items() if x.bit_count() == 1 and node is not asked}
    doubtful = [node for node, states in allowed.items() if not states & node.weights.never_zero]
    numbers = {node: at for at, node in enumerate(_connected(nodes, [asked, *doubtful], known))}
    places = [_place(node, numbers, known) for node in numbers]
    sizes = {at: node.weights.states for node, at in numbers.items()}
    try:
        cliques = Cliques([strides for strides, _ in places], sizes, MOST_CELLS, deadline, last=0)
    except TooWide:
        raise OutOfRoom from None
    exactly = exact_work(cliques.cells, [node.weights.scale for node in numbers]) <= allowance(2 * len(nodes))
    factors = [
        Factor(strides, (node.weights.values if exactly else node.weights.floats)[offset:])
        for node, (strides, offset) in zip(numbers, places, strict=True)
    ]
    for node in (node for node in allowed if node in numbers and node not in known):
        factors.append(Factor({numbers[node]: 1}, [allowed[node] >> at & 1 for at in range(node.weights.states)]))
    summing: Summing = _summed
    if not exactly:
        from reasoner.independence.compiled.float_products import summed as summing
    masses = _marginal(factors, cliques.order, sizes, summing, deadline)
    yes, no = (sum([mass for at, mass in enumerate(masses) if wanted >> at & 1 == bit]) for bit in (1, 0))
    return from_masses(yes, no, 0 if exactly else 4 * rounding(cliques.cells, len(factors)))


def _connected(nodes: Sequence[Node], starts: list[Node], known: Container[Node]) -> list[Node]:
    """Those whose tables share an unknown node with that of a start, directly or not."""
    links: dict[Node, list[Node]] = defaultdict(list)
    for node in nodes:
        for parent in node.parents:
            if parent not in known:
                links[node].append(parent)
                links[parent].append(node)
    return reachable(starts, links.__getitem__)


def _place(node: Node, numbers: Mapping[Node, int], known: Mapping[Node, int]) -> tuple[dict[int, int], int]:
    """In the node's table: the stride of each unknown node, and the offset that the known ones make."""
    strides, stride, offset = {}, 1, 0
    for each in (node, *node.parents[::-1]):
        if each in known:
            offset += stride * known[each]
        else:
            strides[numbers[each]] = stride
        stride *= each.weights.states
    return strides, offset


def _marginal(
    factors: list[Factor], order: dict[int, int], sizes: dict[int, int], summing: Summing, deadline: Deadline
) -> Any:
    """Of variable 0, which is last, up to a common factor. Empty if some other part has no mass."""
    buckets: list[list[Factor]] = [[] for _ in order]
    for variable, bucket in zip(order, buckets, strict=True):
        deadline.check()
        for factor in factors:
            if factor.strides:
                buckets[min(map(order.__getitem__, factor.strides))].append(factor)
            elif not factor.values[0]:
                return ()
        strides, cells = {}, 1
        for other in [*{each for factor in bucket for each in factor.strides} - {variable}, variable]:
            strides[other] = cells
            cells *= sizes[other]
        parts = [(tuple(map(own.get, strides)), values) for own, values in bucket]
        shape = tuple(map(sizes.__getitem__, strides))
        factors = [Factor(strides, summing(parts, shape, strides.pop(variable) if variable else cells))]
    return factors[0].values


def _summed(parts: list[tuple[tuple[int | None, ...], Any]], shape: tuple[int, ...], length: int) -> Any:
    spreader = _remembered_spreader if length * shape[-1] <= REMEMBERED_CELLS else _spreader
    product, *others = [spreader(shape, strides)(values) for strides, values in parts]
    for values in others:
        product = list(map(mul, product, values))
    result = product[:length]
    for start in range(length, len(product), length):
        result = list(map(add, result, product[start : start + length]))
    return result


def _spreader(shape: tuple[int, ...], strides: tuple[int | None, ...]) -> Callable[[Sequence[int]], Sequence[int]]:
    """Picks a factor's value for each cell of a larger table, whose first axis runs fastest."""
    places = [0]
    for size, stride in zip(shape, strides, strict=True):
        if stride:
            places = [place + step for step in range(0, size * stride, stride) for place in places]
        else:
            places *= size
    return itemgetter(*places) if len(places) > 1 else itemgetter(slice(1))


_remembered_spreader = lru_cache(maxsize=4096)(_spreader)
