"""Reading every weight as a wider interval, to see how much an answer depends on the exact numbers."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import NamedTuple

from kb.errors import InputError
from kb.numbers import Number, number_text, read_decimal, simplest

AMOUNT = r"((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(?:/([1-9]\d*))? *(%?)"


class Widening(NamedTuple):
    amount: Number = 0
    relative: bool = False

    def __str__(self) -> str:
        return f"{number_text(self.amount * 100)}%" if self.relative else number_text(self.amount)

    @classmethod
    def read(cls, value: object) -> Widening:
        """From a number, or from text such as `0.01`, `1/100` or `10%`."""
        found = re.fullmatch(AMOUNT, str(value).strip(), re.ASCII | re.IGNORECASE)
        if found:
            amount = Fraction(read_decimal(found[1], None), read_decimal(found[2] or "1", None))
            if found[3] or amount <= 1:
                return cls(simplest(amount / 100 if found[3] else amount), bool(found[3] and amount))
        hint = "give a number from 0 to 1, such as 0.01, or a percentage, such as 10%"
        raise InputError(f"cannot widen by `{value!s:.40}`", hint=hint)

    def applied(self, lower: Number, upper: Number) -> tuple[Number, Number]:
        """A weight of exactly 0 or 1 stays."""
        if not self.amount or upper == 0 or lower == 1:
            return lower, upper
        down, up = (self.amount * lower, self.amount * upper) if self.relative else (self.amount, self.amount)
        return simplest(max(lower - down, 0)), simplest(min(upper + up, 1))


AS_WRITTEN = Widening()
