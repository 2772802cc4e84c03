"""Exact posteriors in a network with point weights, by variable elimination on lists of integers.

Only the tables that the answer needs are multiplied: observed nodes cut the network apart, and of the pieces that
do not have the target it is enough to know that their evidence is possible. The tables are small, and so lists are
quicker than arrays, and need no import.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import prod
from operator import add, itemgetter, mul
from typing import NamedTuple

from kb.deadline import Deadline, OutOfRoom
from kb.graphs import reachable
from kb.ground.problem import Choices
from kb.numbers import common_scale
from reasoner.decomposition.triangulation import Cliques, TooWide
from reasoner.independence.compiled.effort import allowance, exact_work
from reasoner.independence.compiled.rows import MOST_CASES, Reads, rows_by_case

REMEMBERED_CELLS = 512


class Weights(NamedTuple):
    """Over `scale`, by case of the parents and then by state. `never_zero` has a bit for each state that is so."""

    values: list[int]
    states: int
    scale: int
    never_zero: int


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """Its states are its heads and, if that can happen, none of them."""

    parents: tuple[Node, ...]
    weights: Weights

    @classmethod
    def of(cls, choices: Choices, events: Sequence[tuple[Node, int]]) -> Node | None:
        """`events` are the parents of the choices, each as a node and its states. None if this is no point table."""
        axes = {node: axis for axis, node in enumerate(dict.fromkeys([node for node, _ in events]))}
        shape = tuple([node.weights.states for node in axes])
        weights = _weights(choices, shape, tuple([(axes[node], states) for node, states in events]))
        return weights and cls(tuple(axes), weights)


@lru_cache(maxsize=256)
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
    values: Sequence[int]


def posterior(
    nodes: Sequence[Node], target: tuple[Node, int], allowed: Mapping[Node, int], deadline: Deadline
) -> Fraction | None:
    """None if the evidence is impossible. Raises OutOfRoom if exact numbers would not be cheap.

    `nodes` include all ancestors. `allowed` has the states that the evidence leaves to a node.
    """
    asked, wanted = target
    allowed = {node: states & (1 << node.weights.states) - 1 for node, states in allowed.items()}
    known = {node: x.bit_length() - 1 for node, x in allowed.items() if x.bit_count() == 1 and node is not asked}
    doubtful = [node for node, states in allowed.items() if not states & node.weights.never_zero]
    links: dict[Node, list[Node]] = defaultdict(list)
    for node in nodes:
        for parent in node.parents:
            if parent not in known:
                links[node].append(parent)
                links[parent].append(node)
    numbers = {node: at for at, node in enumerate(reachable([asked, *doubtful], links.__getitem__))}
    factors = [_factor(node, numbers, known) for node in numbers]
    for node in allowed.keys() & numbers.keys() - known.keys():
        factors.append(Factor({numbers[node]: 1}, [allowed[node] >> at & 1 for at in range(node.weights.states)]))
    sizes, most = {at: node.weights.states for node, at in numbers.items()}, allowance(len(numbers))
    try:
        cliques = Cliques([strides for strides, _ in factors], sizes, most, deadline, last=0)
    except TooWide:
        raise OutOfRoom from None
    if exact_work(cliques.cells, [node.weights.scale for node in numbers]) > most:
        raise OutOfRoom
    masses = _marginal(factors, cliques.order, sizes, deadline)
    return Fraction(sum([x for at, x in enumerate(masses) if wanted >> at & 1]), sum(masses)) if any(masses) else None


def _factor(node: Node, numbers: Mapping[Node, int], known: Mapping[Node, int]) -> Factor:
    strides, stride, offset = {}, 1, 0
    for each in (node, *node.parents[::-1]):
        if each in known:
            offset += stride * known[each]
        else:
            strides[numbers[each]] = stride
        stride *= each.weights.states
    return Factor(strides, node.weights.values[offset:] if offset else node.weights.values)


def _marginal(factors: list[Factor], order: dict[int, int], sizes: dict[int, int], deadline: Deadline) -> Sequence[int]:
    """Of the last variable, up to a common factor. Empty if some other part has no mass."""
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
        values = _product(bucket, strides, tuple(map(sizes.__getitem__, strides)), cells)
        length = strides.pop(variable)
        summed = values[:length]
        for start in range(length, cells, length):
            summed = list(map(add, summed, values[start : start + length]))
        factors = [Factor(strides, summed)]
    return values


def _product(factors: list[Factor], scope: dict[int, int], shape: tuple[int, ...], cells: int) -> Sequence[int]:
    spreader, values = _remembered_spreader if cells <= REMEMBERED_CELLS else _spreader, None
    for strides, own in factors:
        spread = spreader(shape, tuple(map(strides.get, scope)))(own)
        values = spread if values is None else list(map(mul, values, spread))
    return values or ()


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
