"""The built-in literals: comparisons, `is` and `between`."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from kb import limits
from kb.errors import Place
from kb.language.printer import show
from kb.language.syntax import Binding, Constant, Op, Var
from kb.numbers import Number, digit_count, simplest

OPERATIONS: dict[str, Any] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "mod": operator.mod,
    "<": operator.lt,
    "=<": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}


class Undefined(Exception):
    """Arithmetic on a name, or division by zero."""


def holds(test: Op, binding: Binding, place: Place | None) -> bool:
    if test.symbol == "not":
        return not holds(test.parts[0], binding, place)
    left, right, *rest = (_value(part, binding, place) for part in test.parts)
    if test.symbol == "between":
        return type(rest[0]) is int and _number(left) <= rest[0] <= _number(right)
    if test.symbol in OPERATIONS:
        return bool(OPERATIONS[test.symbol](_number(left), _number(right)))
    return (left == (_number(right) if test.symbol == "is" else right)) != (test.symbol == "\\=")


def values_for(output: Var, literal: Op, binding: Binding, place: Place | None) -> Iterable[Constant]:
    """The values of `output` that make the literal hold."""
    inputs = [_value(part, binding, place) for part in literal.parts if part != output]
    if literal.symbol != "between":
        return [_number(inputs[0])] if literal.symbol == "is" else inputs
    low, high = math.ceil(_number(inputs[0])), math.floor(_number(inputs[1]))
    limits.RANGE.check(high - low + 1, place)
    return range(low, high + 1)


def _value(term: Any, binding: Binding, place: Place | None) -> Constant:
    if type(term) is not Op:
        return binding[term] if type(term) is Var else term
    left, right = [_number(_value(part, binding, place)) for part in term.parts]
    if not right and term.symbol in ("/", "mod"):
        raise Undefined(f"{show(term)} divides by zero")
    result = simplest(OPERATIONS[term.symbol](left, right))
    limits.DIGITS.check(digit_count(result), place)
    return result


def _number(value: Constant) -> Number:
    if isinstance(value, str):
        raise Undefined(f"{show(value)} is not a number")
    return value
