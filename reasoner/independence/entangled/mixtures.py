"""Choices on top of uncertain atoms that are no independent blocks with linear statements.

The choices read the uncertain atoms through a few formulas. At each vertex of the choices, every joint value of
those has a chance of the evidence and of the query. Two new atoms with just these conditional weights take the
place of the choices, and the bounds are the extremes over the vertices.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np

from kb.deadline import OutOfRoom
from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Conditional, Problem
from reasoner.independence.compiled.arithmetic import Compiled
from reasoner.independence.compiled.portfolio import compilations
from reasoner.independence.compiled.tables import Listed
from reasoner.independence.credal import Intervals
from reasoner.independence.factorising import Factorisation
from reasoner.independence.model import Block, Model
from reasoner.independence.search.presolve import at_ends
from reasoner.outcome import Outcome, union
from reasoner.workspace import Workspace

WIDEST, MOST_PASSES = 8, 1 << 15

Chances = tuple[tuple[Fraction, Fraction], ...]  # for each joint value: of evidence and query, and of evidence and not


def solve(
    problem: Problem, factors: Factorisation, general: Callable[[Problem, Workspace], Outcome], workspace: Workspace
) -> Outcome:
    """`factors` has all the uncertain atoms as one block. Raises OutOfRoom."""
    (part,), rest = factors.parts, factors.rest
    if len(part.heads) > WIDEST:
        raise OutOfRoom
    states, compiled = range(1 << len(part.heads)), []
    for state in states:
        certain = tuple([int(at == state) for at in states])
        block = Block(part.heads, Intervals(certain, certain))
        model = Model(rest.nodes, (block, *rest.mechanisms), rest.target, (rest.condition, *rest.evidence))
        compiled.append(next(compilations(model, workspace)))
    vertices = dict.fromkeys(each for side in (1, -1) for each in _undominated(compiled, side, workspace))
    return union(general(_with_chances(problem, factors.source, part.formulas, each), workspace) for each in vertices)


def _undominated(by_state: list[Compiled], side: int, workspace: Workspace) -> list[Chances]:
    """Of the vertices, those that no other beats in every state, for the lower bound or the upper."""
    kept: list[Chances] = []

    def beats(one: Chances, other: Chances) -> bool:
        return all(side * a <= side * c and side * b >= side * d for (a, b), (c, d) in zip(one, other, strict=True))

    for chances in _chances([at_ends(each, side) for each in by_state], workspace):
        if not any(beats(other, chances) for other in kept):
            kept = [*(other for other in kept if not beats(chances, other)), chances]
    return kept


def _chances(by_state: list[Compiled], workspace: Workspace) -> Iterator[Chances]:
    """The compiled forms differ only in the table of the block, which has one vertex."""
    options = {}
    for number, table in enumerate(by_state[0].tables):
        if not isinstance(table, Listed):
            raise OutOfRoom
        if not table.is_point:
            options[number] = [sorted(set(row)) for row in table.candidates.tolist()]
    if len(by_state) * prod(len(row) for rows in options.values() for row in rows) > MOST_PASSES:
        raise OutOfRoom
    for picks in product(*[product(*rows) for rows in options.values()]):
        found = []
        for circuit, tables, payoffs, *_ in by_state:
            points = [table.point(exactly=True) for table in tables]  # type: ignore[union-attr]
            for number, rows in zip(options, picks, strict=True):
                points[number] = tables[number].exact[np.array(rows)]  # type: ignore[union-attr]
            scales = [table.scale for table in tables]
            yes, no = circuit.evaluate(points, payoffs.astype(object), workspace.deadline, scales=scales).root
            found.append((Fraction(yes, prod(scales)), Fraction(no, prod(scales))))
        yield tuple(found)


def _with_chances(problem: Problem, source: Circuit, formulas: tuple[int, ...], chances: Chances) -> Problem:
    circuit = source.fork()
    seen, holds, weights = circuit.atom(), circuit.atom(), []
    for state, (yes, no) in enumerate(chances):
        case = circuit.all_of(formula if state >> bit & 1 else -formula for bit, formula in enumerate(formulas))
        weights.append(Conditional(seen, case, yes + no, yes + no))
        if yes or no:
            weights.append(Conditional(holds, circuit.both(seen, case), yes / (yes + no), yes / (yes + no)))
    return Problem(circuit.freeze(), (*problem.constraints, *weights), (seen,), holds, TRUE)
