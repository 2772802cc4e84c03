"""The linear equalities that follow from independence together with the equality rows.

Write every event in a basis, modulo the equality rows, with y(true) as its first member. Each
independence is then a quadratic form. A combination of them in which every monomial has the factor
y(true) is, after dividing by it, linear. Without these, relaxations often stay at [0, 1].
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from flint import fmpq_mat

from kb.deadline import Deadline
from kb.ground.circuit import TRUE
from reasoner.boolean.bits import set_bits
from reasoner.decomposition.junction_tree import junction_tree
from reasoner.decomposition.triangulation import TooWide
from reasoner.linear.system import Row, System, row
from reasoner.lp.gaussian import fraction

MOST_CELLS = 1 << 12
MOST_ENTRIES = 1_500_000  # in a matrix for FLINT, which cannot be interrupted


class Equation(NamedTuple):
    """y(both) * y(given) = y(one) * y(other), where the other three events imply `given`."""

    given: int
    one: int
    other: int
    both: int


def implied_rows(system: System, equations: Sequence[Equation], deadline: Deadline) -> list[Row]:
    circuit = system.circuit
    events = list(dict.fromkeys([TRUE, *(event for column in zip(*equations, strict=True) for event in column)]))
    atoms = set(circuit.atoms(events))
    near = [each for each in system.constraints if atoms.issuperset(circuit.atoms(each.events))]
    for chosen in (system, System(circuit, near)):  # fewer constraints only give fewer equalities
        known = [each for each in chosen.rows.values() if each.equal]
        scope = [*events, *(event for each in known for event in each.events)]
        try:
            tree = junction_tree(circuit, chosen.certain.values(), [scope], MOST_CELLS, deadline, single=True)
        except TooWide:
            continue
        table = tree.tables[0]
        derived: list[Row] = []
        cells = {event: set_bits(table.mask(event)) for event in scope}
        while table.size * (len(known) + len(derived) + len(events)) <= MOST_ENTRIES:
            deadline.check()
            forms = _in_basis([*known, *derived], events, cells, table.size)
            if not (fresh := list(_linear_consequences(equations, forms))):
                break
            derived += fresh
        return derived
    return []


def _in_basis(zeros: list[Row], events: list[int], cells: dict[int, list[int]], size: int) -> dict[int, dict[int, Any]]:
    """Each event as a combination of the first events that are independent modulo the zero rows."""
    columns = [*zeros, *(Row((event,), (1,), False) for event in events)]
    matrix = [[0] * len(columns) for _ in range(size)]
    for number, (members, coefficients, _) in enumerate(columns):
        for event, coefficient in zip(members, coefficients, strict=True):
            for cell in cells[event]:
                matrix[cell][number] += coefficient
    forms: dict[int, dict[int, Any]] = {event: {} for event in events}
    for line in _echelon(list(set(map(tuple, matrix)))):
        if (pivot := min(line) - len(zeros)) >= 0:
            for column, value in line.items():
                forms[events[column - len(zeros)]][events[pivot]] = value
    return forms


def _linear_consequences(equations: Sequence[Equation], forms: dict[int, dict[int, Any]]) -> Iterator[Row]:
    quadratics = []
    for given, one, other, both in equations:
        terms: dict[tuple[int, ...], Any] = defaultdict(int)
        for left, right, sign in ((both, given, 1), (one, other, -1)):
            for a, first in forms[left].items():
                for b, second in forms[right].items():
                    terms[(a + b - TRUE,) if TRUE in (a, b) else (min(a, b), max(a, b))] += sign * first * second
        quadratics.append(terms)
    monomials = sorted({monomial for terms in quadratics for monomial in terms}, key=lambda each: (-len(each), each))
    if 0 < len(monomials) * len(quadratics) <= MOST_ENTRIES:
        for line in _echelon([[terms.get(monomial, 0) for monomial in monomials] for terms in quadratics]):
            if len(monomials[min(line)]) == 1:
                yield row([(monomials[column][0], fraction(value)) for column, value in line.items()], equal=True)


def _echelon(matrix: Sequence[Sequence[Any]]) -> list[dict[int, Any]]:
    """The rows of the reduced echelon form, without their zeros."""
    reduced, rank = fmpq_mat([list(line) for line in matrix]).rref()
    return [{column: value for column, value in enumerate(line) if value} for line in reduced.tolist()[:rank]]
