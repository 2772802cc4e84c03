"""ProbLog's arithmetic in terms of ours, which has `+ - * / mod`. Expressions without variables are computed."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from kb import limits
from kb.errors import InputError, Source
from kb.formats.problog.terms import Compound, helper, is_number
from kb.language.parser import parse
from kb.language.printer import show
from kb.language.syntax import ARITHMETIC, Atom, Formula, Op, Rule, Var
from kb.numbers import Number, digit_count, read_decimal, simplest

HALF = Fraction(1, 2)
# Computing with a name is an error, and so the last rule reports what the others cannot do.
POWER = """
power(B, N, 1) :- N =:= 0, B =:= B.
power(B, N, P) :- N > 0, N mod 2 =:= 0, H is N / 2, power(B, H, R), P is R * R.
power(B, N, P) :- N > 0, N mod 2 =:= 1, M is N - 1, power(B, M, R), P is R * B.
power(B, N, P) :- N < 0, M is -N, power(B, M, R), P is 1 / R.
power(B, N, P) :- N mod 1 > 0, P is B * 'a power whose exponent is a variable that is not whole'.
"""


def _power(base: Number, exponent: Number) -> Number | float:
    if type(exponent) is not int:
        return math.pow(base, exponent)
    if (digit_count(base) + 1) * abs(exponent) > 4 * limits.DIGITS.most:
        raise OverflowError
    return Fraction(base) ** exponent


FUNCTIONS: dict[tuple[str, int], Any] = {
    (name, arity): function
    for names, arity, function in [
        ("+", 2, operator.add),
        ("-", 2, operator.sub),
        ("*", 2, operator.mul),
        ("/", 2, Fraction),
        ("// div", 2, operator.floordiv),
        ("mod rem", 2, operator.mod),
        ("** ^ exp", 2, _power),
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
        *((name, 1, getattr(math, name)) for name in ["exp", "log", "log10", "sqrt", "erf", "erfc", "gamma"]),
        *((name, 1, getattr(math, name)) for name in ["sin", "cos", "tan", "asin", "acos", "atan", "tanh"]),
    ]
    for name in names.split()
}


class Arithmetic:
    """Translates the expressions of one goal. `steps` must hold before it, and give `fresh` variables their values.

    `define` takes the rules that they call.
    """

    def __init__(self, fresh: Callable[[], Var], define: Callable[[Rule], None]) -> None:
        self.fresh, self.define = fresh, define
        self.steps: list[Formula] = []

    def expression(self, term: Any) -> Any:
        if type(term) is not Compound:
            return term
        if term.predicate not in FUNCTIONS:
            raise term.refusal("the function") if term.args else InputError(f"{term.name} is no number", term.place)
        args = [self.expression(arg) for arg in term.args]
        if all(map(is_number, args)):
            return _computed(term, args)
        if term.name in ARITHMETIC:
            return Op(term.name, (0, *args)[-2:])
        return self._spelt_out(term, *map(self.named, args))

    def named(self, expression: Any) -> Any:
        """A number or a variable with this value."""
        return self._cases((None, expression)) if type(expression) is Op else expression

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
            case "round":  # a half goes to the even side
                up = Op("-", (Op("+", (x, HALF)), Op("mod", (Op("+", (x, HALF)), 1))))
                tie = (Op("mod", (x, 2)), HALF)
                return self._cases((Op("=:=", tie), floor), (Op("=\\=", tie), up))
            case "**" | "^" if type(y) is not Fraction:
                return self._power(term, x, y)
        raise InputError(f"the function {term.name}/{len(term.args)} is not supported on a variable", term.place)

    def _power(self, term: Compound, base: Any, exponent: Any) -> Var:
        """By repeated squaring, for whole exponents."""
        name = helper("power", term.place).name
        for rule, _, _ in parse(Source("", POWER.replace("power(", f"{show(name)}("))):
            self.define(rule)
        self.steps.append(Atom(name, (base, exponent, result := self.fresh())))
        return result

    def _cases(self, *cases: tuple[Op | None, Any]) -> Var:
        result = self.fresh()
        options = [Op(",", (test, Op("is", (result, x)))) if test else Op("is", (result, x)) for test, x in cases]
        self.steps.append(Op(";", tuple(options)) if len(options) > 1 else options[0])
        return result


def _computed(term: Compound, args: list[Number]) -> Number:
    try:
        value = FUNCTIONS[term.predicate](*args)
        number = read_decimal(f"{value:.15g}", None) if type(value) is float else simplest(value)
    except (ArithmeticError, ValueError):
        raise InputError(f"{term.name}/{len(args)} has no value here", term.place) from None
    limits.DIGITS.check(digit_count(number), term.place)
    return number
