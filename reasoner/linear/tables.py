"""One table of a junction tree: every assignment of a few variables is a cell, and an event is a mask of cells."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from math import prod

from kb.circuit import Circuit
from reasoner.linear.system import set_bits

CACHED_SIZE = 256  # small tables repeat the same few patterns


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
        return _bits(self.allowed)

    def ranks(self, event: int) -> Sequence[int]:
        """The places, among the allowed cells, of those where the event holds."""
        return (_ranks if self.size <= CACHED_SIZE else _ranks.__wrapped__)(self.mask(event), self.allowed)

    def keys(self, separator: Sequence[int]) -> Sequence[int]:
        """For each allowed cell, a number for its assignment of the separator."""
        positions = tuple([self.variables.index(variable) for variable in separator])
        return (_keys if self.size <= CACHED_SIZE else _keys.__wrapped__)(self.sizes, positions, self.allowed)

    def restrict(self, separator: Sequence[int], keys: Container[int]) -> None:
        digits = ["0"] * self.size
        for cell, key in zip(self.cells(), self.keys(separator), strict=True):
            digits[cell] = "01"[key in keys]
        self.allowed = int("".join(digits[::-1]), 2)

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


def _bits(mask: int) -> Sequence[int]:
    return range(mask.bit_length()) if not mask & (mask + 1) else set_bits(mask)


@lru_cache(maxsize=4096)
def _ranks(mask: int, allowed: int) -> Sequence[int]:
    if not allowed & (allowed + 1):
        return set_bits(mask)
    digits = bin(mask)[:1:-1].ljust(allowed.bit_length(), "0")
    return [rank for rank, cell in enumerate(set_bits(allowed)) if digits[cell] == "1"]


@lru_cache(maxsize=4096)
def _keys(sizes: tuple[int, ...], positions: tuple[int, ...], allowed: int) -> Sequence[int]:
    keys = [0]
    for position, size in enumerate(sizes):
        stride = prod(sizes[at] for at in positions[: positions.index(position)]) if position in positions else 0
        keys = [key + value * stride for value in range(size) for key in keys] if stride else keys * size
    return [keys[cell] for cell in set_bits(allowed)] if allowed.bit_count() < len(keys) else keys
