"""Intervals for people: rounded outward, and drawn on a scale from 0 to 1."""

import math
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

from kb.numbers import Number, digit_count, ratio_text

DIGITS = 4
BAR_CELLS = 20
SMALL, LARGE = Fraction(1, 10**4), 10**6
OPPOSITE = {ROUND_FLOOR: ROUND_CEILING, ROUND_CEILING: ROUND_FLOOR, ROUND_HALF_EVEN: ROUND_HALF_EVEN}


def interval_text(lower: Fraction, upper: Fraction, about: bool = False) -> str:
    if about:
        return f"about {' to '.join(dict.fromkeys(map(probability_text, (lower, upper))))}"
    low, high = probability_text(lower, ROUND_FLOOR), probability_text(upper, ROUND_CEILING)
    return low if low == high else f"{low} to {high}"


def attained_text(least: Fraction, greatest: Fraction) -> str:
    """Rounded inward, where there is room."""
    low, high = probability_text(least, ROUND_CEILING), probability_text(greatest, ROUND_FLOOR)
    if low == probability_text(greatest, ROUND_CEILING) or high == probability_text(least, ROUND_FLOOR):
        return interval_text(least, greatest, about=True)
    return low if low == high else f"{low} to {high}"


def probability_text(value: Number, rounding: str = ROUND_HALF_EVEN) -> str:
    """Only 0 and 1 themselves print as 0 and 1."""
    if 0 < 1 - value < SMALL / 100:
        return f"1 - {probability_text(1 - value, OPPOSITE[rounding])}"
    digits = DIGITS + sum(0 < 1 - value < Fraction(1, 10**nines) for nines in range(2, 6))
    context = Context(prec=digits, rounding=rounding, Emin=MIN_EMIN, Emax=MAX_EMAX, clamp=0, traps=[])  # not the host's
    rounded = context.divide(Decimal(value.numerator), Decimal(value.denominator)).normalize(context)
    return format(rounded, "e" if 0 < value < SMALL else "f")


def measure_text(value: float) -> str:
    """A slope or a ratio, which may have any sign and size, in the style of a probability."""
    if not math.isfinite(value):
        return str(value)
    rounded = Decimal(f"{value + 0.0:.{DIGITS}g}")
    return format(rounded, "f" if not value or SMALL <= abs(value) < LARGE else "e").replace("e+", "e")


def exact_text(lower: Fraction, upper: Fraction) -> str:
    """The fractions, if they are short and the decimals had to be rounded."""
    ends = dict.fromkeys([lower, upper])
    rounded = any(probability_text(end, ROUND_FLOOR) != probability_text(end, ROUND_CEILING) for end in ends)
    return " to ".join(map(ratio_text, ends)) if rounded and max(map(digit_count, ends)) <= 5 else ""


class Bar(str):
    """An interval drawn in characters. It keeps its ends, for a finer drawing."""

    interval: tuple[Fraction, Fraction]


def bar(lower: Fraction, upper: Fraction) -> Bar:
    first = min(math.floor(lower * BAR_CELLS), BAR_CELLS - 1)
    last = max(math.ceil(upper * BAR_CELLS), first + 1)
    drawn = Bar(f"|{'.' * first}{'#' * (last - first)}{'.' * (BAR_CELLS - last)}|")
    drawn.interval = lower, upper
    return drawn
