"""What can be seen of conditionals with few linear programs or none. Each finding is sound, and none is complete."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from itertools import combinations

from kb.ground.circuit import TRUE
from kb.ground.problem import Conditional
from reasoner.boolean.sat import sat_for
from reasoner.linear.core import possible
from reasoner.linear.frechet import signed
from reasoner.linear.system import Constraint, System, always, between
from reasoner.linear.theory import Theory
from reasoner.workspace import Workspace

INSET = Fraction(1, 1024)  # of an interval's width


def compatible(theory: Theory, event: int, others: Collection[int], workspace: Workspace) -> set[int]:
    """Those of the others that the strict statements allow beside the event."""
    sat = sat_for(theory.circuit, workspace)
    strict = [sat.exactly_one(each.events) for index in theory.strict for each in theory.lowered[index]]
    return sat.possible([*strict, event], others)


def clashes(theory: Theory, statements: Iterable[int]) -> Iterator[list[int]]:
    """Pairs that give one conclusion disjoint intervals, and so cannot both hold under one condition."""
    by_conclusion = defaultdict(list)
    for index in statements:
        then, _, lower, upper, _ = theory.conditional(index)
        by_conclusion[abs(then)].append((index, *signed((lower, upper), then)))
    for entries in by_conclusion.values():
        if max(lower for _, lower, _ in entries) > min(upper for _, _, upper in entries):
            for (one, low, high), (other, lower, upper) in combinations(entries, 2):
                if low > upper or lower > high:
                    yield [one, other]


def idle(theory: Theory, statements: Collection[int], given: int, workspace: Workspace) -> set[int]:
    """Conditionals among these statements that some solution outside the evidence satisfies with room to spare.

    Enough of that solution makes up for anything under the evidence, so they say nothing of what is given it.
    """
    constraints, conditions = list[Constraint]([always(-given)]), {}
    for index in statements if given != TRUE else ():
        rows, statement = theory.lowered[index], theory.statements[index]
        if rows and isinstance(statement, Conditional) and statement.lower < statement.upper:
            then, conditions[index], lower, upper, _ = statement
            inset = INSET * (upper - lower)
            rows = between(
                theory.circuit, then, conditions[index], lower + inset * (lower > 0), upper - inset * (upper < 1)
            )
        constraints += rows
    met = possible(System(theory.circuit, constraints), set(conditions.values()), workspace) if conditions else set()
    return {index for index, condition in conditions.items() if condition in met}
