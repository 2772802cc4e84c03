"""Binary decision diagrams, built by oxidd and read back in bulk. This is the only file that imports it."""

from __future__ import annotations

import math
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from oxidd.bcdd import BCDDManager
from oxidd.util import DDMemoryError

from kb.ground.circuit import Circuit
from reasoner.boolean.bits import set_bits
from reasoner.lp.floats import Array

TRUE_EDGE, FALSE_EDGE = 2, 3
SORTED_BY_SIZE_FROM = 1 << 16


class Coding(NamedTuple):
    """A variable's state is written in binary. State s makes `heads[outcomes[s]]` true, if there is such a head.

    A block has `patterns` instead, with a bit for each head. With neither, the heads are the bits themselves.
    """

    heads: tuple[int, ...]
    outcomes: tuple[int, ...] = ()
    patterns: tuple[int, ...] = ()

    @property
    def bits(self) -> int:
        return (self.states - 1).bit_length()

    @property
    def states(self) -> int:
        return len(self.outcomes or self.patterns) or 1 << len(self.heads)


class Diagram(NamedTuple):
    """Arrays by edge, which is twice a node's number, plus 1 if it is negated. The constants have the last level."""

    level: Array
    low: Array
    high: Array
    root: int

    def cofactors(self, edges: Array, level: int) -> tuple[Array, Array]:
        tests = self.level[edges] == level
        return np.where(tests, self.low[edges], edges), np.where(tests, self.high[edges], edges)


class Overflow(Exception):
    """The diagram outgrew its room, when `built` gates were done."""

    def __init__(self, built: int) -> None:
        self.built = built


def build(circuit: Circuit, root: int, codings: Sequence[Coding], room: int, check: Callable[[], None]) -> Diagram:
    """The codings are in order from the top. `room` is in nodes."""
    # The cache is direct-mapped, and one that is too small makes a single operation take exponential time.
    manager = BCDDManager(2 * room, max(min(8 * room, 1 << 21), room // 4), 1)
    levels = iter(manager.add_vars(sum([coding.bits for coding in codings])))
    nodes, cone, built = circuit.nodes, circuit.cone([root]), 0
    readers = Counter([abs(literal) for node in cone for literal in nodes[node] or ()])
    try:
        functions = {}
        for coding in codings:
            functions.update(_heads(coding, [manager.var(next(levels)) for _ in range(coding.bits)], manager))
        for node in cone:
            if (inputs := nodes[node]) is None:
                continue
            parts = [functions[each] if each > 0 else ~functions[-each] for each in inputs]
            # From the bottom up, parts that share no variable join in linear time. Otherwise, small ones go first.
            parts.sort(key=_top, reverse=True)
            if len(parts) > 2 and manager.approx_num_inner_nodes() > SORTED_BY_SIZE_FROM:
                parts.sort(key=lambda part: part.node_count().bit_length())
            for each in map(abs, inputs):
                readers[each] -= 1
                if not readers[each]:
                    del functions[each]
            result = parts.pop(0) if parts else manager.true()
            for part in parts:
                check()
                result &= part
                if manager.approx_num_inner_nodes() > room:
                    manager.gc()
                    if manager.num_inner_nodes() > room // 2:
                        raise Overflow(built)
            functions[node], built = result, built + 1
        return _exported(manager, functions[root] if root > 0 else ~functions[-root])
    except DDMemoryError:
        raise Overflow(built) from None


def _top(function: Any) -> float:
    level = function.node_level()
    return math.inf if level is None else level


def _heads(coding: Coding, bits: list[Any], manager: Any) -> dict[int, Any]:
    if not coding.outcomes and not coding.patterns:
        return dict(zip(coding.heads, bits, strict=True))
    codes = [manager.true()]
    for bit in reversed(bits):
        codes = [side & code for code in codes for side in (~bit, bit)]
    last, functions = coding.states - 1, [manager.false()] * (len(coding.heads) + 1)  # the last is for no head
    for state, code in enumerate([*codes[:last], reduce(or_, codes[last:])]):
        for at in set_bits(coding.patterns[state]) if coding.patterns else [coding.outcomes[state]]:
            functions[at] |= code
    return dict(zip(coding.heads, functions, strict=False))


def _exported(manager: Any, function: Any) -> Diagram:
    """Through the DDDMP text format, which is far quicker than visiting each node from Python."""
    with tempfile.TemporaryDirectory() as folder:
        manager.export_dddmp(path := Path(folder, "diagram"), [function], ascii=True)
        header, _, body = path.read_bytes().partition(b".nodes\n")
    fields = {name: list(map(int, values.split())) for name, values in re.findall(rb"\.(\w*ids)(.*)", header)}
    table = np.fromstring(body.replace(b"T", b"-1", 1).removesuffix(b".end\n"), np.int32, sep=" ").reshape(-1, 4)
    level, low, high = np.zeros((3, len(table) + 1, 2), np.int32)
    level[1:] = np.array([*fields[b"ids"], manager.num_vars()])[table[:, 1:2]]
    for edges, column in ((high, table[:, 2:3]), (low, table[:, 3:])):
        edges[1:] = 2 * abs(column) + ((column < 0) ^ [False, True])
    root = fields[b"rootids"][0]
    return Diagram(level.ravel(), low.ravel(), high.ravel(), 2 * abs(root) + (root < 0))
