"""Solving sparse linear equations in rational arithmetic."""

from __future__ import annotations

import heapq
import numbers
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import repeat
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat, fmpz

from kb.deadline import Deadline
from kb.numbers import Number
from reasoner.lp.lifting import lifted

Rational = Any  # an int or an fmpq
Equation = tuple[dict[int, Rational], Rational]

DENSE_FROM, DENSE_UP_TO = 12, 1000  # equations; FLINT takes over once the rest is dense
AT_ONCE = 2_500_000  # bits in a solution that FLINT may find in one call, which cannot be interrupted


@numbers.Rational.register
class _LowestTerms(NamedTuple):
    """Fraction takes these as they are, where it would spend quadratic time on the gcd of two long integers."""

    numerator: int
    denominator: int


def rational(number: Number) -> Rational:
    return number if type(number) is int else fmpq(number.numerator, number.denominator)


def fraction(number: Rational) -> Fraction:
    return Fraction(_LowestTerms(int(number.numerator), int(number.denominator)))  # type: ignore[call-overload]


def solve_equations(equations: Iterable[Equation], deadline: Deadline) -> dict[int, Rational] | None:
    """A solution, with 0 for each unknown that is left free, or None. The equations are consumed."""
    rows, sides = [], []
    holders: dict[int, set[int]] = defaultdict(set)
    for index, (terms, side) in enumerate(equations):
        rows.append(terms)
        sides.append(side)
        for unknown in terms:
            holders[unknown].add(index)
    if not any(sides):
        return {}
    waiting, pivots = set(range(len(rows))), []
    lonely = [unknown for unknown, held in holders.items() if len(held) == 1]
    shortest = [(len(terms), index) for index, terms in enumerate(rows)]
    heapq.heapify(shortest)
    values: dict[int, Rational] | None = {}
    while waiting:
        if lonely:  # an unknown of one equation costs nothing to eliminate
            if len(holders[unknown := lonely.pop()]) != 1:
                continue
            (index,) = holders[unknown]
        else:
            length, index = heapq.heappop(shortest)
            if index not in waiting or length != len(rows[index]):
                continue
            if not length:
                if sides[index]:
                    return None
                waiting.remove(index)
                continue
            deadline.check()
            if length >= DENSE_FROM and length * 12 > len(waiting) <= DENSE_UP_TO:
                values = _solve_dense([(rows[at], sides[at]) for at in waiting], deadline)
                break
            unknown = min(rows[index], key=lambda each: len(holders[each]))
        waiting.remove(index)
        terms = rows[index]
        pivot = fmpq(terms.pop(unknown))
        pivots.append((unknown, pivot, index))
        for other in holders.pop(unknown):
            if other != index:
                deadline.check()
                target = rows[other]
                factor = target.pop(unknown) / pivot
                if sides[index]:
                    sides[other] -= factor * sides[index]
                for each, coefficient in terms.items():
                    if changed := target.get(each, 0) - factor * coefficient:
                        target[each] = changed
                        holders[each].add(other)
                    else:
                        del target[each]
                        holders[each].remove(other)
                heapq.heappush(shortest, (len(target), other))
        for each in terms:
            holders[each].remove(index)
            if len(holders[each]) == 1:
                lonely.append(each)
    if values is None:
        return None
    for unknown, pivot, index in reversed(pivots):
        deadline.check()
        if rest := sides[index] - sum([c * values[each] for each, c in rows[index].items() if each in values]):
            values[unknown] = rest / pivot
    return values


def corrected(point: Sequence[int], errors: Iterable[Equation], deadline: Deadline) -> list[int] | None:
    """A multiple of the point after a move that solves these equations, if it stays positive."""
    moves = solve_equations(errors, deadline)
    if moves is None:
        return None
    scale = int(reduce(fmpz.lcm, {move.denominator for move in moves.values()}, fmpz(1)))
    values = [value * scale for value in point]
    for column, move in moves.items():
        deadline.check()
        values[column] += int(move.numerator) * (scale // int(move.denominator))
    return values if min(values) > 0 else None


def _bits(number: Rational) -> int:
    return number.bit_length() if type(number) is int else fmpq(number).height_bits()


def _solve_dense(equations: list[Equation], deadline: Deadline) -> dict[int, Rational] | None:
    unknowns = sorted({unknown for terms, _ in equations for unknown in terms})
    lines = [[*map(terms.get, unknowns, repeat(0))] for terms, _ in equations]
    bits = sum([max([_bits(each) for each in terms.values()], default=0) + 4 for terms, _ in equations])
    if len(lines) * (bits + max(_bits(side) for _, side in equations) // 4) > AT_ONCE:
        found = lifted([[*line, side] for line, (_, side) in zip(lines, equations, strict=True)], deadline)
        return None if found is None else {unknowns[at]: value for at, value in found.items() if value}
    if len(lines) == len(unknowns):
        with suppress(ZeroDivisionError):  # singular
            solution = fmpq_mat(lines).solve(fmpq_mat([[side] for _, side in equations])).entries()
            return {unknown: value for unknown, value in zip(unknowns, solution, strict=True) if value}
    reduced, rank = fmpq_mat([[*line, side] for line, (_, side) in zip(lines, equations, strict=True)]).rref()
    values, column = {}, 0
    for at in range(rank):
        while not reduced[at, column]:
            column += 1
        if column == len(unknowns):
            return None
        if value := reduced[at, len(unknowns)]:
            values[unknowns[column]] = value
    return values
