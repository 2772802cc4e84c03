"""Counting the cases for and against a conditional in Kleene's three-valued logic, and Clopper-Pearson intervals."""

from __future__ import annotations

from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainccinv, betaincinv

from kb.errors import InputError
from kb.language.printer import show
from kb.language.syntax import Atom, Formula, Member, negation
from kb.numbers import Number, simplest
from reasoner.cases.columns import Cases

FALSE, UNKNOWN, TRUE = -1, 0, 1  # so that `and` is the least, and `not` the negative
DIGITS = 5
SLACK = 1e-9  # relative; far above the error of the quantiles


class Counts(NamedTuple):
    """The cases that surely, and that possibly, verify and falsify a conditional. `open` ones are neither sure."""

    surely_for: int
    possibly_for: int
    surely_against: int
    possibly_against: int
    open: int

    def interval(self, risk: float) -> tuple[Number, Number]:
        """Each end fails with at most this probability. It is taken at the worst way to fill the gaps."""
        lower = betaincinv(self.surely_for, self.possibly_against + 1, risk) if self.surely_for else 0
        upper = betainccinv(self.possibly_for + 1, self.surely_against, risk) if self.surely_against else 1
        return _rounded(lower * (1 - SLACK), ROUND_FLOOR), min(1, _rounded(upper * (1 + SLACK), ROUND_CEILING))


def _rounded(value: float, rounding: str) -> Number:
    return simplest(Fraction(Context(DIGITS, rounding, traps=[]).plus(Decimal.from_float(float(value)))))


class Tally:
    """`definition` gives the formula for an atom that has no column."""

    def __init__(self, cases: Cases, definition: Callable[[Atom], Formula]) -> None:
        self._size, self._definition = len(cases), definition
        codes = np.frombuffer(cases.codes, np.intc).reshape(len(cases), len(cases.columns))
        self._columns = {
            atom: (column, codes[:, at]) for at, column in enumerate(cases.columns) for atom in column.atoms
        }
        self._values: dict[Atom, Any] = {}

    def counts(self, then: Formula, given: Formula) -> Counts:
        conclusion, condition = self._truth(then), self._truth(given)
        verified, falsified = np.minimum(conclusion, condition), np.minimum(-conclusion, condition)
        masks = (verified == TRUE, verified != FALSE, falsified == TRUE, falsified != FALSE)
        return Counts(*(int(np.count_nonzero(mask)) for mask in (*masks, np.maximum(verified, falsified) == UNKNOWN)))

    def _truth(self, formula: Formula) -> Any:
        if isinstance(formula, Atom):
            if formula not in self._values:
                self._values[formula] = self._observed(formula)
            return self._values[formula]
        symbol, parts = formula.symbol, formula.parts
        if symbol == "at_least" and not any(type(part) is Member for part in parts):
            values = [self._truth(part) for part in dict.fromkeys(parts[1:])]
            sure, possible = (sum(each >= least for each in values) >= parts[0] for least in (TRUE, UNKNOWN))
            return np.add(sure, possible, dtype=np.int8) - 1
        if symbol not in (",", ";", "not", "=>", "<=>"):
            raise InputError(f"`{show(formula)}` cannot be counted in a table")
        values = [self._truth(part) for part in parts]
        match symbol:
            case "not":
                return -values[0]
            case "=>":
                return np.maximum(-values[0], values[1])
            case "<=>":
                return values[0] * values[1]
            case ",":
                return np.minimum.reduce([np.full(self._size, TRUE, np.int8), *values])
        return np.maximum.reduce([np.full(self._size, FALSE, np.int8), *values])

    def _observed(self, atom: Atom) -> Any:
        """A cell holds one value, so it denies the column's other states."""
        if atom not in self._columns:
            return self._truth(self._definition(atom))
        column, codes = self._columns[atom]
        by_code = np.full(len(column.literals), UNKNOWN, np.int8)
        for literal, code in column.codes.items():
            rival = isinstance(literal, Atom) and atom != column.atom and literal != column.atom
            by_code[code] = TRUE if literal == atom else FALSE if rival or literal == negation(atom) else UNKNOWN
        return by_code[codes]
