"""The step of `sum_product` in floating point, for when exact numbers are not cheap."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from kb.deadline import OutOfRoom
from reasoner.independence.compiled.arithmetic import rescaling
from reasoner.lp.floats import Array


def floats(values: Sequence[int], scale: int) -> Array:
    if any(value and value << 900 < scale for value in values):
        raise OutOfRoom
    return np.array([value / scale for value in values])


def summed(parts: list[tuple[tuple[int | None, ...], Array]], shape: tuple[int, ...], length: int) -> Array:
    """Up to a factor. Raises OutOfRoom if a product is too small for a float."""
    views = [
        np.ndarray(shape[::-1], float, values, 0, [values.itemsize * (stride or 0) for stride in strides[::-1]])
        for strides, values in ((strides, np.asarray(values, float)) for strides, values in parts)
    ]
    product = views[0].copy()
    try:
        with np.errstate(all="raise"):
            for view in views[1:]:
                product *= view
            result = product.reshape(-1, length).sum(0)
            return result * rescaling(result)
    except FloatingPointError:
        raise OutOfRoom from None
