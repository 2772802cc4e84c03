"""ProbLog's arithmetic in terms of ours, which has fewer functions. Expressions without variables are computed."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from kb import limits
from kb.errors import InputError
from kb.formats.problog.terms import Compound, is_number
from kb.functions import FUNCTIONS, power, rounded
from kb.language.syntax import ARITHMETIC, Formula, Op, Var
from kb.numbers import Number, digit_count, simplest, total

HALF = Fraction(1, 2)
NEARLY_ONE = 1 + Fraction(1, 10**9)  # the most that ProbLog lets probabilities add up to
OPERATIONS: dict[tuple[str, int], Any] = FUNCTIONS | {
    (name, arity): function
    for names, arity, function in [
        ("+", 2, operator.add),
        ("-", 2, operator.sub),
        ("*", 2, operator.mul),
        ("/", 2, Fraction),
        ("// div", 2, operator.floordiv),
        ("mod rem", 2, operator.mod),
        ("** ^ exp", 2, power),
        ("min", 2, min),
        ("max", 2, max),
        ("+ float", 1, operator.pos),
        ("-", 1, operator.neg),
        ("abs", 1, abs),
        ("sign", 1, lambda x: (x > 0) - (x < 0)),
        ("floor", 1, math.floor),
        ("ceiling", 1, math.ceil),
        ("round", 1, round),
        ("integer truncate", 1, math.trunc),
        ("pi", 0, lambda: math.pi),
        ("e", 0, lambda: math.e),
    ]
    for name in names.split()
}


class Arithmetic:
    """Translates the expressions of one goal. `steps` must hold before it, and give `fresh` variables their values."""

    def __init__(self, fresh: Callable[[], Var]) -> None:
        self.fresh = fresh
        self.steps: list[Formula] = []

    def expression(self, term: Any) -> Any:
        if type(term) is not Compound:
            return term
        if term.predicate not in OPERATIONS:
            raise term.refusal("the function") if term.args else InputError(f"{term.name} is no number", term.place)
        args = [self.expression(arg) for arg in term.args]
        if all(map(is_number, args)):
            return _computed(term, args)
        if term.predicate in (("**", 2), ("^", 2), ("exp", 2)):
            return Op("pow", tuple(args))
        if term.predicate in FUNCTIONS:
            return Op(term.name, tuple(args))
        if term.name in ARITHMETIC:
            return Op(term.name, (0, *args)[-2:])
        return self._spelt_out(term, *map(self.named, args))

    def named(self, expression: Any) -> Any:
        """A number or a variable with this value."""
        return self._cases((None, expression)) if type(expression) is Op else expression

    def rounded_down(self, weights: list[Any]) -> list[Any]:
        """Six times 0.16666666666666667 is meant to be 1."""
        if all(map(is_number, weights)):
            return [simplest(x / whole) for x in weights] if 1 < (whole := total(weights)) <= NEARLY_ONE else weights
        summed = self.named(_sum(weights))
        barely = Op(",", (Op(">", (summed, 1)), Op("=<", (summed, NEARLY_ONE))))
        scale = self._cases((barely, summed), (Op("not", (barely,)), 1))
        return [self.named(Op("/", (x, scale))) for x in weights]

    def _spelt_out(self, term: Compound, x: Any, y: Any = None) -> Any:
        minus_x = Op("-", (0, x))
        floor, ceiling = Op("-", (x, Op("mod", (x, 1)))), Op("+", (x, Op("mod", (minus_x, 1))))
        match term.name:
            case "float":
                return x
            case "rem":
                return Op("mod", (x, y))
            case "//" | "div":
                return Op("/", (Op("-", (x, Op("mod", (x, y)))), y))
            case "floor":
                return floor
            case "ceiling":
                return ceiling
            case "integer" | "truncate":
                return self._cases((Op(">=", (x, 0)), floor), (Op("<", (x, 0)), ceiling))
            case "abs":
                return self._cases((Op(">=", (x, 0)), x), (Op("<", (x, 0)), minus_x))
            case "sign":
                return self._cases((Op(">", (x, 0)), 1), (Op("=:=", (x, 0)), 0), (Op("<", (x, 0)), -1))
            case "min" | "max":
                smaller, larger = (x, y) if term.name == "min" else (y, x)
                return self._cases((Op("=<", (x, y)), smaller), (Op(">", (x, y)), larger))
            case _:  # `round`, for which a half goes to the even side
                up = Op("-", (Op("+", (x, HALF)), Op("mod", (Op("+", (x, HALF)), 1))))
                tie = (Op("mod", (x, 2)), HALF)
                return self._cases((Op("=:=", tie), floor), (Op("=\\=", tie), up))

    def _cases(self, *cases: tuple[Op | None, Any]) -> Var:
        result = self.fresh()
        options = [Op(",", (test, Op("is", (result, x)))) if test else Op("is", (result, x)) for test, x in cases]
        self.steps.append(Op(";", tuple(options)) if len(options) > 1 else options[0])
        return result


def _sum(terms: list[Any]) -> Any:
    half = len(terms) // 2
    return Op("+", (_sum(terms[:half]), _sum(terms[half:]))) if half else terms[0]


def _computed(term: Compound, args: list[Number]) -> Number:
    try:
        number = rounded(OPERATIONS[term.predicate](*args))
    except (ArithmeticError, ValueError):
        raise InputError(f"{term.name}/{len(args)} has no value here", term.place) from None
    limits.DIGITS.check(digit_count(number), term.place)
    return number
