"""Python values as facts. They are data: no string is ever parsed."""

from __future__ import annotations

import numbers
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from kb import limits
from kb.errors import InputError
from kb.language.syntax import Atom, Clause, Constant
from kb.numbers import digit_count, read_decimal, simplest


def facts_from(name: str, rows: Iterable[Any]) -> list[Clause]:
    """A row is a sequence of values; a lone value is a row of one."""
    if not isinstance(name, str) or isinstance(rows, str):
        raise InputError("add_facts takes the name of a predicate and a list of rows")
    name, facts = unicodedata.normalize("NFC", name), list[Clause]()
    for number, row in enumerate(rows, 1):
        values = [row] if isinstance(row, str | bytes | dict | set) or not isinstance(row, Iterable) else row
        try:
            fact = Atom(name, tuple([_constant(value) for value in values]))
        except InputError as error:
            raise InputError(f"row {number} of {name}: {error.message}") from None
        if facts and len(fact.args) != len(first := facts[0].statement.args):
            raise InputError(f"row {number} of {name} has {len(fact.args)} values, but the first has {len(first)}")
        facts.append(Clause(fact, None, asserted=True))
    return facts


def _constant(value: Any) -> Constant:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", str(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Rational):
        number = simplest(Fraction(int(value.numerator), int(value.denominator)))
        limits.DIGITS.check(digit_count(number), None)
        return number
    if isinstance(value, numbers.Real | Decimal) and Decimal(str(value)).is_finite():
        return read_decimal(str(value), None)  # 0.1 means one tenth, as it does in a file
    raise InputError(f"{value!r:.60} is neither a string nor a finite number")
