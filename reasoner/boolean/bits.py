"""Sets of worlds or cells as the bits of an integer. numpy is loaded only for long ones."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

LONG = 1 << 12


def set_bits(mask: int) -> list[int]:
    if not mask & (mask - 1):
        return [mask.bit_length() - 1] if mask else []
    if mask.bit_length() > LONG:
        return unpack([mask], mask.bit_length())[0].nonzero()[0].tolist()
    return [at for at, digit in enumerate(bin(mask)[:1:-1]) if digit == "1"]


def pack(flags: Any) -> int:
    import numpy as np

    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def unpack(masks: Iterable[int], count: int) -> Any:
    """An array with a row of 0 and 1 for each mask."""
    import numpy as np

    length = max(1, (count + 7) // 8)
    data = np.frombuffer(b"".join([mask.to_bytes(length, "little") for mask in masks]), np.uint8)
    return np.unpackbits(data.reshape(-1, length), axis=1, count=count, bitorder="little")
