"""One table of a junction tree: every assignment of a few variables is a cell, and an event is a mask of cells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import Any

from kb.ground.circuit import Circuit
from reasoner.boolean.bits import pack, set_bits, unpack

SMALL = 256  # such tables repeat a few patterns, which are cached; larger ones are worth loading numpy for


class Table:
    """A variable is a node, or stands for a group in `groups` of which exactly one atom is true."""

    def __init__(self, circuit: Circuit, variables: Sequence[int], groups: Mapping[int, Sequence[int]]) -> None:
        self._circuit, self._groups = circuit, groups
        self.variables = tuple(variables)
        self.sizes = tuple([len(groups[variable]) if variable in groups else 2 for variable in variables])
        self.size = prod(self.sizes)
        self.everywhere = self.allowed = (1 << self.size) - 1
        self.parent: int | None = None
        self.separator: tuple[int, ...] = ()
        self._masks: dict[int, int] = {}
        for position, variable in enumerate(variables):
            first, stride = _first_value(self.sizes, position)
            for value, node in enumerate(groups.get(variable) or (0, variable)):
                self._masks[node] = first << value * stride

    def mask(self, event: int) -> int:
        """The allowed cells where the event holds. Its variables must all be in this table."""
        return self._circuit.evaluate(event, self._masks, self.everywhere) & self.allowed

    def cells(self) -> Sequence[int]:
        return set_bits(self.allowed)

    def ranks(self, event: int) -> Sequence[int]:
        """The places, among the allowed cells, of those where the event holds."""
        if self.size <= SMALL:
            return _ranks(self.mask(event), self.allowed)
        holds, allowed = unpack([self.mask(event), self.allowed], self.size)
        return holds[allowed == 1].nonzero()[0].tolist()

    def keys(self, separator: Sequence[int]) -> Sequence[int]:
        """For each allowed cell, a number for its assignment of the separator."""
        positions = tuple([self.variables.index(variable) for variable in separator])
        if self.size <= SMALL:
            return _keys(self.sizes, positions, self.allowed)
        return _key(self._cell_array(), self.sizes, positions).tolist()

    def restrict(self, separator: Sequence[int], keys: Sequence[int]) -> None:
        """Allow only the cells with these keys."""
        if self.size <= SMALL:
            wanted = set(keys)
            self.allowed = sum(
                [1 << at for at, key in zip(self.cells(), self.keys(separator), strict=True) if key in wanted]
            )
            return
        import numpy as np

        cells, flags = self._cell_array(), np.zeros(self.size, bool)
        flags[cells] = np.isin(_key(cells, self.sizes, [self.variables.index(each) for each in separator]), keys)
        self.allowed = pack(flags)

    def _cell_array(self) -> Any:
        return unpack([self.allowed], self.size)[0].nonzero()[0]

    def true_nodes(self, cell: int) -> list[int]:
        nodes = []
        for variable, size in zip(self.variables, self.sizes, strict=True):
            cell, value = divmod(cell, size)
            nodes.append((self._groups.get(variable) or (0, variable))[value])
        return [node for node in nodes if node]


@lru_cache(maxsize=256)
def _first_value(sizes: tuple[int, ...], position: int) -> tuple[int, int]:
    """The cells where a variable has its first value, and the shift to its next."""
    stride, size = prod(sizes[:position]), prod(sizes)
    mask, period = (1 << stride) - 1, stride * sizes[position]
    while period < size:
        mask |= mask << period
        period *= 2
    return mask & ((1 << size) - 1), stride


@lru_cache(maxsize=4096)
def _ranks(mask: int, allowed: int) -> Sequence[int]:
    return [rank for rank, cell in enumerate(set_bits(allowed)) if mask >> cell & 1]


@lru_cache(maxsize=4096)
def _keys(sizes: tuple[int, ...], positions: tuple[int, ...], allowed: int) -> Sequence[int]:
    return [_key(cell, sizes, positions) for cell in set_bits(allowed)]


def _key(cell: Any, sizes: Sequence[int], positions: Sequence[int]) -> Any:
    """For one cell, or an array of them."""
    key = cell * 0
    for position in reversed(positions):
        key = key * sizes[position] + cell // prod(sizes[:position]) % sizes[position]
    return key
