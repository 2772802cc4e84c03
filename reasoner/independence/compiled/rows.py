"""Which choice of a mechanism applies in each case of its parents."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TypeVar

from kb.ground.problem import Choice, Choices
from reasoner.boolean.bits import set_bits

MOST_CASES = 1 << 16  # of the parents of one table

Reads = tuple[tuple[int, int], ...]  # for each parent of a mechanism: an axis, and the states where it holds, as bits
Node = TypeVar("Node")


def axes_of(parents: Sequence[tuple[Node, int]]) -> tuple[tuple[Node, ...], Reads]:
    """From each parent's node and states: the distinct nodes, which are the axes, and how each parent reads them."""
    axes = {node: axis for axis, node in enumerate(dict.fromkeys([node for node, _ in parents]))}
    return tuple(axes), tuple([(axes[node], states) for node, states in parents])


def rows_by_case(choices: Choices, shape: Sequence[int], reads: Reads) -> tuple[list[int], Choices] | None:
    """The last axis runs fastest. Cases that no body covers get one more choice. None if two bodies overlap."""
    rows, anything = [len(choices)] * prod(shape), [(1 << size) - 1 for size in shape]
    for number, choice in enumerate(choices):
        masks, cases = anything.copy(), [0]
        for at in choice.body:
            axis, states = reads[abs(at) - 1]
            masks[axis] &= states if at > 0 else ~states
        for mask, size in zip(masks, shape, strict=True):
            cases = [case * size + state for state in set_bits(mask) for case in cases]
        for case in cases:
            if rows[case] < number:
                return None
            rows[case] = number
    nothing = (*[0] * (len(choices[0].lower) - 1), 1)
    return rows, Choices([*choices, Choice((), nothing, nothing)]) if len(choices) in rows else choices
