"""Whether exact numbers are cheap. Work is counted in products of short integers, so the clock has no say."""

from collections.abc import Iterable

CHEAP_NETWORK, CHEAP_DIAGRAM, OVERHEAD_OF_A_STEP = 60_000, 2_000_000, 200
SHORT = 2000  # bits


def exact_work(cells: int, scales: Iterable[int]) -> int:
    """Of one pass, with tables of these denominators."""
    return cells * (SHORT + sum(map(int.bit_length, scales))) // SHORT


def allowance(steps: int, is_diagram: bool = False) -> int:
    return (CHEAP_DIAGRAM if is_diagram else CHEAP_NETWORK) + OVERHEAD_OF_A_STEP * steps


def rounding(cells: int, steps: int) -> float:
    """If floats are used instead: a bound on the relative error of each term."""
    return (cells + 16 * steps) * 2.0**-52
