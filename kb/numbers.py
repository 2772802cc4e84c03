"""Exact numbers to and from text. Decimal does the conversions because int caps their length."""

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from kb import limits
from kb.errors import Place

Number = int | Fraction


def simplest(number: Number) -> Number:
    return number.numerator if number.denominator == 1 else number


def common_scale(numbers: Iterable[Number]) -> tuple[list[int], int]:
    """Integers in the same proportions, and their common denominator."""
    pairs = [number.as_integer_ratio() for number in numbers]
    scale = math.lcm(*{denominator for _, denominator in pairs})
    return [numerator * (scale // denominator) for numerator, denominator in pairs], scale


def total(numbers: Iterable[Number]) -> Fraction:
    integers, scale = common_scale(numbers)
    return Fraction(sum(integers), scale)


def read_decimal(text: str, place: Place | None) -> Number:
    """The value of `12`, `.25` or `1e-6`."""
    digits, _, exponent = text.lower().partition("e")
    limits.DIGITS.check(len(digits) + abs(int(exponent.lstrip("+-").lstrip("0")[:9] or 0)), place)
    return simplest(Fraction(Decimal(text)))


def digit_count(number: Number) -> int:
    """Roughly how many digits the longer of numerator and denominator has."""
    return max(number.numerator.bit_length(), number.denominator.bit_length()) * 3 // 10


def ratio_text(number: Number) -> str:
    """`9/10`, or `3` for an integer."""
    numerator = str(Decimal(number.numerator))
    return numerator if number.denominator == 1 else f"{numerator}/{Decimal(number.denominator)}"


def read_ratio(text: str) -> Fraction:
    numerator, _, denominator = text.partition("/")
    return Fraction(int(Decimal(numerator)), int(Decimal(denominator or 1)))


def number_text(number: Number) -> str:
    """A decimal where that is exact, otherwise a ratio."""
    if number.denominator == 1:
        return ratio_text(number)
    places = number.denominator.bit_length()
    scaled, remainder = divmod(abs(number.numerator) * 10**places, number.denominator)
    if remainder:
        return ratio_text(number)
    digits = ratio_text(scaled)
    kept = digits.rstrip("0")
    return str(Decimal(f"{'-' * (number < 0)}{kept}e{len(digits) - len(kept) - places}")).lower()
