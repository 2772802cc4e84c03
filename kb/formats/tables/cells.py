"""Cells as constants. They are data: nothing is ever parsed as a formula."""

from __future__ import annotations

import numbers
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from kb import limits
from kb.errors import InputError
from kb.formats.tables.sheets import Sheet
from kb.language.syntax import Constant
from kb.numbers import digit_count, read_decimal, simplest


def _numeral(mark: str, others: str) -> re.Pattern[str]:
    whole = rf"(?:0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{others}'’ \xa0\u202f][0-9]{{3}})+)"
    return re.compile(rf"[+−-]?(?:{whole}(?:[{mark}][0-9]+)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?(?:\s?%)?")


NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}  # by decimal mark. 007 is a name.
NARROW = str.maketrans("０１２３４５６７８９．，％－", "0123456789.,%-")  # as East Asian keyboards type them
TRUTH = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}


def constant(value: Any) -> Constant:
    """Of a Python value."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", str(value))
    if isinstance(value, bool) or getattr(getattr(value, "dtype", None), "kind", "") == "b" and not value.shape:
        return "true" if value else "false"
    if isinstance(value, numbers.Rational):
        number = simplest(Fraction(int(value.numerator), int(value.denominator)))
        limits.DIGITS.check(digit_count(number), None)
        return number
    if isinstance(value, numbers.Real | Decimal) and Decimal(str(value)).is_finite():
        return read_decimal(str(value), None)  # 0.1 means one tenth, as it does in a file
    raise InputError(f"{value!r:.60} is neither a string nor a finite number")


def decimal_marks(text: str) -> list[str]:
    """Those with which this text is a number."""
    return [mark for mark, numeral in NUMERALS.items() if numeral.fullmatch(text)]


class Values(dict[str, Constant]):
    """The constant for each text in a sheet. Equal cells share one."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet

    def __missing__(self, text: str) -> Constant:
        value: Constant
        if text.isdigit() and text.isascii() and len(text) < 20 and text[0] != "0":
            value = int(text)
        elif not text[:1].isalpha() and (marks := decimal_marks(plain := text.translate(NARROW))):
            value = _number(plain, marks[0] if len(marks) == 1 or not re.search("[.,]", plain) else self._mark(plain))
        else:
            value = TRUTH.get(text, text)
        self[text] = value
        return value

    def _mark(self, text: str) -> str:
        """For a number such as 1,234: the decimal mark that the sheet's other numbers, or else its delimiter, show."""
        if len(self._marks_in_use) == 1:
            return self._marks_in_use[0]
        if (mark := "," if self.sheet.delimiter == ";" else ".") in text:
            return mark
        digits = re.sub("[.,]", "", text)
        hint = f"write {digits} or {re.sub('[.,]', mark, text)}"
        raise InputError(f"{text} may have a decimal mark or a thousands separator", hint=hint)

    @cached_property
    def _marks_in_use(self) -> list[str]:
        texts = {cell for _, cells in Sheet(self.sheet.source) for cell in cells if "," in cell or "." in cell}
        return list({marks[0] for marks in map(decimal_marks, texts) if len(marks) == 1})


def _number(text: str, mark: str) -> Constant:
    plain = re.sub(rf"[^0-9eE+{mark}-]", "", text.replace("−", "-")).replace(",", ".")
    number = read_decimal(plain, None)
    return simplest(Fraction(number, 100)) if text.endswith("%") else number
