"""The values of expressions: exact where they are rational, and a deviate's mean in its place."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterator
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

from kb import limits
from kb.formats.openpsa.document import Element
from kb.formats.openpsa.model import PARAMETER, Definition, Namespace
from kb.graphs import strong_components
from kb.numbers import Number, digit_count, read_decimal, simplest

NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
WORKING_DIGITS, KEPT_DIGITS = 60, 15  # enough to spare for `1 - exp(-x)` with a tiny x


def _decimal(number: Number, digits: int) -> tuple[Context, Decimal]:
    context = Context(prec=digits, Emin=-limits.DIGITS.most, Emax=limits.DIGITS.most)
    return context, context.divide(number.numerator, number.denominator)


def shortened(number: Number) -> Number:
    """A long number as a short decimal. Short ratios such as 1/3 stay exact."""
    return simplest(number if digit_count(number) <= KEPT_DIGITS else Fraction(_decimal(number, KEPT_DIGITS)[1]))


def _precisely(function: str) -> Callable[..., Fraction]:
    def apply(*numbers: Number) -> Fraction:
        contexts, decimals = zip(*(_decimal(number, WORKING_DIGITS) for number in numbers), strict=True)
        return Fraction(getattr(contexts[0], function)(*decimals))

    return apply


_exp, _power = _precisely("exp"), _precisely("power")


def _exponential(rate: Number, time: Number) -> Fraction:
    if rate < 0 or time < 0:
        raise ValueError
    return Fraction(-math.expm1(-rate * time))


def _repairable(on_demand: Number, rate: Number, repair: Number, time: Number) -> Number:
    """The GLM law: from the probability of failure on demand towards the steady state."""
    return on_demand + (Fraction(rate, rate + repair) - on_demand) * _exponential(rate + repair, time)


def _weibull(scale: Number, shape: Number, shift: Number, time: Number) -> Number:
    return _exponential(1, _power(Fraction(time - shift, scale), shape)) if time > shift else 0


def _periodic_test(rate: Number, *others: Number) -> Number:
    """Tests take no time. Nor do repairs, unless they have a rate."""
    *repair, period, first, time = others
    if min(rate, *others) < 0:
        raise ValueError
    if time <= first or not repair:
        return _exponential(rate, time if time <= first else (time - first) % period or period)

    def working(at_test: Number, since: Number) -> Number:
        """Whatever does not work at a test goes into repair."""
        lasts, gap = _exp(-rate * since), repair[0] - rate
        repaired = repair[0] * ((lasts - _exp(-repair[0] * since)) / gap if gap else since * lasts)
        return at_test * lasts + (1 - at_test) * repaired

    # One period is an affine map, so many lead geometrically towards its fixed point.
    periods, since = divmod(time - first, period)
    slope = working(1, period) - working(0, period)
    steady = Fraction(working(0, period), 1 - slope)
    return 1 - working(steady + (_exp(-rate * first) - steady) * (_power(slope, periods) if periods else 1), since)


def _lognormal(first: Number, second: Number, level: Number | None = None) -> Number:
    """Given as mean, error factor and level, or else as mu and sigma."""
    return _exp(first + Fraction(second**2, 2)) if level is None else first


def _histogram(*values: Number) -> Number:
    """The lowest boundary, then each bin's upper boundary and weight."""
    bounds, weights = (values[0], *values[1::2]), values[2::2]
    moments = [(bounds[at] + bounds[at + 1]) * weight for at, weight in enumerate(weights)]
    return Fraction(sum(moments), 2 * sum(weights))


def _folded(function: Callable[[Any, Any], Any]) -> tuple[int, None, Callable[..., Any]]:
    return 1, None, lambda *values: reduce(function, values)


# For each tag: the fewest and the most arguments, and the function.
OPERATIONS: dict[str, tuple[int, int | None, Callable[..., Any]]] = {
    "add": _folded(operator.add),
    "sub": _folded(operator.sub),
    "mul": _folded(operator.mul),
    "div": _folded(Fraction),
    "min": _folded(min),
    "max": _folded(max),
    "mean": (1, None, lambda *values: Fraction(sum(values), len(values))),
    "neg": (1, 1, operator.neg),
    "abs": (1, 1, abs),
    "mod": (2, 2, lambda a, b: int(a) - int(b) * int(Fraction(int(a), int(b)))),
    "pow": (2, 2, _power),
    "pi": (0, 0, lambda: math.pi),
    **{tag: (1, 1, _precisely(name)) for tag, name in [("exp", "exp"), ("log", "ln"), ("log10", "log10")]},
    "sqrt": (1, 1, _precisely("sqrt")),
    **{tag: (1, 1, getattr(math, tag)) for tag in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{tag: (1, 1, getattr(math, tag)) for tag in ("asin", "acos", "atan", "ceil", "floor")},
    "not": (1, 1, operator.not_),
    "and": (1, None, lambda *values: all(values)),
    "or": (1, None, lambda *values: any(values)),
    **{tag: (2, 2, getattr(operator, tag)) for tag in ("eq", "lt", "gt")},
    "df": (2, 2, operator.ne),
    "leq": (2, 2, operator.le),
    "geq": (2, 2, operator.ge),
    "exponential": (2, 2, _exponential),
    "GLM": (4, 4, _repairable),
    "Weibull": (4, 4, _weibull),
    "periodic-test": (4, 5, _periodic_test),
    "uniform-deviate": (2, 2, lambda low, high: Fraction(low + high, 2)),
    "normal-deviate": (2, 2, lambda mean, _: mean),
    "lognormal-deviate": (2, 3, _lognormal),
    "gamma-deviate": (2, 2, operator.mul),
    "beta-deviate": (2, 2, lambda alpha, beta: Fraction(alpha, alpha + beta)),
    "histogram": (2, None, _histogram),
}


class Evaluator:
    def __init__(self, parameters: Namespace, mission_time: Number) -> None:
        self.parameters, self.mission_time = parameters, mission_time
        self._literals: dict[str, Number] = {}
        self._values: dict[Definition, Number] = {}
        for first, *others in strong_components(parameters.by_name.values(), self._used_by):
            if others or first in self._used_by(first):
                raise first.element.error(f"the parameter {first.name} is defined through itself")
            self._values[first] = self.value(first.element.parts(1, 1)[0], first.scope)

    def _used_by(self, parameter: Definition) -> Iterator[Definition]:
        pending = list(parameter.element.children)
        for element in pending:
            pending += element.children
            if element.tag == PARAMETER:
                yield self.parameters.resolve(element, parameter.scope)

    def probability(self, element: Element, scope: str) -> Number:
        value = self.value(element, scope)
        if not 0 <= value.numerator <= value.denominator:
            raise element.error(f"the probability {_decimal(value, 6)[1]} is not between 0 and 1")
        return value if element.tag == "float" else shortened(value)

    def value(self, element: Element, scope: str) -> Number:
        match element.tag:
            case "float" | "int":
                return self._literal(element)
            case "bool":
                return int(element.truth())
            case "system-mission-time":
                _check_unit(element, "hours")
                return self.mission_time
            case "parameter":
                definition = self.parameters.resolve(element, scope)
                _check_unit(element, definition.element.attributes.get("unit"))
                return self._values[definition]
            case "ite":
                condition, then, otherwise = element.parts(3, 3)
                return self.value(then if self.value(condition, scope) else otherwise, scope)
            case "switch":
                *cases, otherwise = element.parts(1)
                pairs = [case.parts(2, 2) for case in cases]
                return self.value(next((then for test, then in pairs if self.value(test, scope)), otherwise), scope)
        return self._operation(element, scope)

    def _literal(self, element: Element) -> Number:
        if (text := element["value"]) not in self._literals:
            if not NUMBER.fullmatch(text):
                raise element.error(f"expected a number, found {text[:40]}", "a decimal takes a point" * ("," in text))
            self._literals[text] = read_decimal(text, element.place)
        return self._literals[text]

    def _operation(self, element: Element, scope: str) -> Number:
        if element.tag not in OPERATIONS:
            raise element.unsupported("in an expression")
        if element.tag == "periodic-test" and len(element.children) > 5:
            raise element.unsupported("with tests that take time")
        fewest, most, function = OPERATIONS[element.tag]
        parts = element.parts(fewest, most)
        if element.tag == "histogram":
            parts = [parts[0], *(each for part in parts[1:] for each in part.parts(2, 2))]
        values = [self.value(part, scope) for part in parts]
        limits.DIGITS.check(sum(map(digit_count, values)), element.place)
        try:
            return simplest(Fraction(function(*values)))
        except (ArithmeticError, ValueError):
            shown = ", ".join(str(_decimal(value, 6)[1]) for value in values)
            raise element.error(f"<{element.tag}> has no value for {shown}") from None


def _check_unit(reference: Element, unit: str | None) -> None:
    if unit and reference.attributes.get("unit", unit) != unit:
        raise reference.error(f"this is in {unit}, not in {reference['unit']}", "units are not converted")
