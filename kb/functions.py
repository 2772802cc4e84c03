"""Functions whose values are seldom rational. Each is computed in floating point, and rounded to a short decimal."""

import math
from collections.abc import Callable
from decimal import Context, InvalidOperation
from fractions import Fraction

from kb import limits
from kb.numbers import Number, read_decimal, simplest

KEPT_DIGITS = 15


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
    return value


_UNARY = "exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh erf erfc gamma"
FUNCTIONS: dict[tuple[str, int], Callable[..., Number | float]] = {
    **{(name, 1): getattr(math, name) for name in _UNARY.split()},
    ("pow", 2): power,
}


def rounded(value: Number | float) -> Number:
    return read_decimal(f"{value:.{KEPT_DIGITS}g}", None) if isinstance(value, float) else simplest(value)
