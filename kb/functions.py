"""Functions whose values are seldom rational. Each is computed in floating point, and rounded to a short decimal."""

import math
from collections.abc import Callable
from decimal import Context, InvalidOperation
from fractions import Fraction

from kb import limits
from kb.numbers import Number, read_decimal, simplest

KEPT_DIGITS = 15
NEAR = 0.01  # to 1, where the digits that matter are those of the difference, as in 1 - exp(-rate * time)


def power(base: Number, exponent: Number) -> Number | float:
    """Exact for a whole exponent, if that has few enough digits."""
    digits = math.log10(max(abs(base.numerator), base.denominator))
    if type(exponent) is int and digits * abs(exponent) < limits.DIGITS.most:
        return Fraction(base) ** exponent
    # A large exponent magnifies the rounding of the base, as in the chance that a rare fault never occurs.
    context = Context(2 * KEPT_DIGITS + int(math.log10(1 + math.fabs(exponent))), traps=[InvalidOperation])
    close = context.power(*[context.divide(*each.as_integer_ratio()) for each in (base, exponent)])
    if math.isinf(value := float(close)):
        raise OverflowError if base else ZeroDivisionError
    return 1 + rounded(float(context.subtract(close, 1))) if abs(value - 1) < NEAR else value


def exp(exponent: Number) -> Number | float:
    return 1 + rounded(math.expm1(exponent)) if math.fabs(exponent) < NEAR else math.exp(exponent)


def log(number: Number) -> float:
    return math.log1p(number - 1) if math.fabs(number - 1) < NEAR else math.log(number)


_UNARY = "log10 sqrt sin cos tan asin acos atan sinh cosh tanh erf erfc gamma"
FUNCTIONS: dict[tuple[str, int], Callable[..., Number | float]] = {
    **{(name, 1): getattr(math, name) for name in _UNARY.split()},
    ("exp", 1): exp,
    ("log", 1): log,
    ("pow", 2): power,
}


def rounded(value: Number | float) -> Number:
    return read_decimal(f"{value:.{KEPT_DIGITS}g}", None) if isinstance(value, float) else simplest(value)
