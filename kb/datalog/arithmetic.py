"""The built-in literals: comparisons, `is` and `between`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any

from kb import limits
from kb.errors import Place
from kb.functions import FUNCTIONS, rounded
from kb.language.printer import show
from kb.language.syntax import FUNCTION_NAMES, Constant, Formula, Op, Row, Var, is_op, subtrees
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
TYPE_TESTS = {"number": (int, Fraction), "integer": (int,), "atom": (str,)}


class Undefined(Exception):
    """Arithmetic on a name, or division by zero."""


Getter = Callable[[Row], Any]
Values = Callable[[Row], Sequence[Constant]]


def tester(test: Op, slots: Mapping[Var, int], place: Place | None) -> Callable[[Row], bool]:
    """Whether a literal holds of a row that has its variables at `slots`."""
    symbol = test.symbol
    if symbol == "not":
        inner = tester(test.parts[0], slots, place)
        return lambda row: not inner(row)
    left, *others = [_getter(part, slots, place) for part in test.parts]
    if symbol in TYPE_TESTS:
        return lambda row: type(left(row)) in TYPE_TESTS[symbol]
    right = others[0]
    if symbol == "between":
        value = others[1]
        return lambda row: _between(_number(left(row)), _number(right(row)), value(row))
    if compare := OPERATIONS.get(symbol):
        return lambda row: compare(_number(left(row)), _number(right(row)))
    if symbol == "is":
        return lambda row: left(row) == _number(right(row))
    return lambda row: (left(row) == right(row)) != (symbol == "\\=")


def generator(output: Var, literal: Op, slots: Mapping[Var, int], place: Place | None) -> Values:
    """The values of `output` that make the literal hold of a row."""
    first, *others = [_getter(part, slots, place) for part in literal.parts if part != output]

    def numbers(row: Row) -> range:
        low, high = math.ceil(_number(first(row))), math.floor(_number(others[0](row)))
        limits.RANGE.check(high - low + 1, place)
        return range(low, high + 1)

    if literal.symbol == "between":
        return numbers
    return (lambda row: (_number(first(row)),)) if literal.symbol == "is" else lambda row: (first(row),)


def invertible(literal: Formula, bound: Collection[Var]) -> Var | None:
    """The one variable without a value in `A is B + C` or `A is B - C`, if it is B or C."""
    if not isinstance(literal, Op) or literal.symbol != "is" or not is_op(literal.parts[1], "+", "-"):
        return None
    loose = [node for node in subtrees(literal) if type(node) is Var and node not in bound]
    return loose[0] if len(loose) == 1 and loose[0] in literal.parts[1].parts else None


def inverter(output: Var, literal: Op, slots: Mapping[Var, int], place: Place | None) -> Values:
    """Like `generator`, for an `invertible` literal."""
    result, (left, right), adds = literal.parts[0], literal.parts[1].parts, literal.parts[1].symbol == "+"
    other = right if left == output else left
    undone = Op("-", (result, other)) if adds else Op("+" if left == output else "-", (other, result))
    known, value = _getter(result, slots, place), _getter(undone, slots, place)
    return lambda row: () if type(known(row)) is str else (value(row),)


def can_fail(literal: Formula) -> bool:
    """Whether a literal may meet undefined arithmetic."""
    return any(is_op(node, "is", "between", *OPERATIONS, *FUNCTION_NAMES) for node in subtrees(literal))


def _between(low: Number, high: Number, value: Constant) -> bool:
    return type(value) is int and low <= value <= high


def _getter(term: Any, slots: Mapping[Var, int], place: Place | None) -> Getter:
    if type(term) is not Op:
        return operator.itemgetter(slots[term]) if type(term) is Var else lambda row: term
    if term.symbol in FUNCTION_NAMES:
        return _function(term, [_getter(part, slots, place) for part in term.parts])
    left, right = [_getter(part, slots, place) for part in term.parts]
    operation = OPERATIONS[term.symbol]

    def value(row: Row) -> Number:
        try:
            result = operation(_number(left(row)), _number(right(row)))
        except ZeroDivisionError:
            raise Undefined(f"{show(term)} divides by zero") from None
        if type(result) is not int or result.bit_length() > 64:
            result = simplest(result)
            limits.DIGITS.check(digit_count(result), place)
        return result

    return value


def _function(term: Op, arguments: list[Getter]) -> Getter:
    function = FUNCTIONS[term.symbol, len(arguments)]

    def value(row: Row) -> Number:
        numbers = tuple([_number(argument(row)) for argument in arguments])
        try:
            return rounded(function(*numbers))
        except OverflowError:
            raise Undefined(f"the numbers in {show(term)} are too large") from None
        except (ArithmeticError, ValueError):
            raise Undefined(f"{show(Op(term.symbol, numbers))} has no value") from None

    return value


def _number(value: Constant) -> Number:
    if isinstance(value, str):
        raise Undefined(f"{show(value)} is not a number")
    return value
