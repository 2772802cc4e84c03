"""Dense linear equations by Dixon's p-adic lifting, in steps short enough for the deadline to be heard."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat, nmod_mat

from kb.deadline import Deadline

PRIME = 3**39 + 82  # fills a machine word, and is no number that a weight is likely to hold


def lifted(lines: Sequence[Sequence[Any]], deadline: Deadline) -> dict[int, Any] | None:
    """Each line ends in its right-hand side. None if there is no solution, or if the prime hides it, which is safe."""
    whole = fmpz_mat([fmpq_mat([list(line)]).numer_denom()[0].entries() for line in lines])
    columns = _pivots(nmod_mat(whole, PRIME), deadline)
    if whole.ncols() - 1 in columns:
        return None
    table = whole.tolist()
    rows = _pivots(nmod_mat(whole.transpose(), PRIME), deadline)
    square = fmpz_mat([[table[row][column] for column in columns] for row in rows])
    sides, inverse = [table[row][-1] for row in rows], nmod_mat(square, PRIME).inv()
    residuals, values, modulus, steps = sides, [fmpz(0)] * len(rows), fmpz(1), 8
    while True:
        digits, unit = fmpz_mat(len(rows), 1), fmpz(1)
        for _ in range(steps := steps * 3 // 2):
            deadline.check()
            solved = inverse * nmod_mat(len(rows), 1, [int(each % PRIME) for each in residuals], PRIME)
            digit = fmpz_mat(len(rows), 1, list(map(int, solved.entries())))
            residuals = [
                (one - other) // PRIME for one, other in zip(residuals, (square * digit).entries(), strict=True)
            ]
            digits, unit = digits + digit * unit, unit * PRIME
        values = [value + modulus * more for value, more in zip(values, digits.entries(), strict=True)]
        modulus *= unit
        numerators, denominator = _reconstructed(values, modulus, deadline)
        if numerators and all(_holds(table[row], columns, numerators, denominator, deadline) for row in rows):
            break
    if not all(
        _holds(table[row], columns, numerators, denominator, deadline) for row in {*range(len(table))} - {*rows}
    ):
        return None
    solution = {}
    for column, numerator in zip(columns, numerators, strict=True):
        deadline.check()
        solution[column] = fmpq(numerator, denominator)
    return solution


def _pivots(matrix: Any, deadline: Deadline) -> list[int]:
    """The first columns that span the rest."""
    deadline.check()
    (reduced, rank), columns, column = matrix.rref(), [], 0
    for row in range(rank):
        while not int(reduced[row, column]):
            column += 1
        columns.append(column)
    return columns


def _holds(
    line: Sequence[Any], columns: list[int], numerators: list[Any], denominator: Any, deadline: Deadline
) -> bool:
    deadline.check()
    return sum([line[at] * each for at, each in zip(columns, numerators, strict=True)]) == line[-1] * denominator


def _reconstructed(values: list[Any], modulus: Any, deadline: Deadline) -> tuple[list[Any], Any]:
    """Short fractions with these residues, if any, over one denominator, by Euclid's algorithm."""
    half, denominator = modulus.bit_length() // 2 - 1, fmpz(1)
    for value in values:
        deadline.check()
        larger, smaller, earlier, factor = modulus, value * denominator % modulus, 0, 1
        while smaller.bit_length() > half:
            deadline.check()
            quotient, remainder = divmod(larger, smaller)
            larger, smaller, earlier, factor = smaller, remainder, factor, earlier - quotient * factor
        if (denominator := denominator * abs(factor)).bit_length() > half:
            return [], denominator
    return [(value * denominator + modulus // 2) % modulus - modulus // 2 for value in values], denominator
