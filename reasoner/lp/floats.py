"""A linear program's rows in floating point, scaled by powers of two."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A row's largest coefficient is brought near 1, or up to 2**20 if the smallest would otherwise vanish.
HEADROOM = 20
PIECE = 1 << 30  # sums of these stay exact in floats


class FloatRows(NamedTuple):
    """Compressed rows. Row i was divided by 2**shifts[i]."""

    starts: Array
    columns: Array
    values: Array
    shifts: list[int]


@contextmanager
def strict_floats() -> Iterator[None]:
    """Raises FloatingPointError where numpy would go on with what is not a number."""
    with np.errstate(all="raise", under="ignore"):
        yield


def float_rows(rows: Sequence[Mapping[int, Any]], shifts: list[int] | None = None) -> FloatRows:
    scaled: dict[Any, tuple[int, list[float]]] = {}  # rows repeat the same few coefficients
    chosen, values = [], []
    for index, terms in enumerate(rows):
        key = coefficients, shift = tuple(terms.values()), shifts[index] if shifts else None
        if key not in scaled:
            shift = row_shift(set(coefficients)) if shift is None else shift
            floats = {coefficient: shifted(coefficient, shift) for coefficient in set(coefficients)}
            scaled[key] = shift, [floats[coefficient] for coefficient in coefficients]
        chosen.append(scaled[key][0])
        values += scaled[key][1]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return FloatRows(starts, np.fromiter(chain.from_iterable(rows), np.int32, starts[-1]), np.array(values), chosen)


def row_shift(coefficients: Any) -> int:
    sizes = [magnitude(coefficient) for coefficient in coefficients] or [0]
    return max(sizes) - min(HEADROOM, max(0, max(sizes) - min(sizes) - HEADROOM))


def magnitude(number: Any) -> int:
    """About the logarithm to base 2 of its size."""
    return int(number.numerator.bit_length() - number.denominator.bit_length())


def shifted(number: Any, shift: int, cap: int = 1000) -> float:
    """number / 2**shift, no larger in size than 2**cap."""
    numerator, denominator = int(number.numerator), int(number.denominator)
    if numerator and magnitude(number) - shift > cap:
        return 2.0**cap if numerator > 0 else -(2.0**cap)
    return numerator / (denominator << shift) if shift >= 0 else (numerator << -shift) / denominator


def on_grid(x: Array) -> list[int]:
    """Integers in nearly the same proportions as these positive numbers."""
    return list(map(int, (x * max(2.0**61 / x.sum(), 2.0**30 / x.min())).tolist()))


def totals(truth: Array, integers: Array) -> Array:
    """truth @ integers for a matrix of 0 and 1, in machine arithmetic on pieces of the integers."""
    used = np.flatnonzero(integers)
    sums: Array = np.zeros(len(truth), object)
    rest: Array = abs(integers[used])
    truth, signs, unit = truth[:, used].astype(float), np.sign(integers[used]).astype(np.int64), 1
    while rest.any():
        sums += (truth @ (signs * (rest % PIECE).astype(float))).astype(np.int64).astype(object) * unit
        rest, unit = rest // PIECE, unit * PIECE
    return sums
