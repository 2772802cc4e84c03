"""Tight bounds under `independent`, where the constraints are no longer linear.

Independent atoms with nothing but their own weights are first multiplied out (`modules`, `product`).
Whatever independence is left goes to branch and bound over linear relaxations (`bilinear`).
"""

from __future__ import annotations

from dataclasses import replace

from kb.ground.problem import Independent, Problem
from reasoner.independence import bilinear, product
from reasoner.independence.modules import collapse, private_atoms
from reasoner.modes.bounds import tight as bounds
from reasoner.outcome import EXACT, IMPOSSIBLE, UNSUPPORTED, Outcome
from reasoner.workspace import Workspace

MOST_MEMBERS = 8  # n mutually independent events take about 2**n equations


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    problem = collapse(problem, workspace)
    statements = [statement for statement in problem.constraints if isinstance(statement, Independent)]
    if not statements:
        return replace(bounds.solve(problem, workspace), support=None)
    if boxes := product.closed_boxes(problem, private_atoms(problem, workspace)):
        interval = product.extremes(
            problem.nodes, problem.target, (problem.condition, *problem.evidence), boxes, workspace.deadline
        )
        return Outcome(EXACT, *interval) if interval else Outcome(IMPOSSIBLE)
    if (members := max(len(statement.members) for statement in statements)) > MOST_MEMBERS:
        note = f"{members} independent formulas here are also tied by other statements; the limit is {MOST_MEMBERS}"
        return Outcome(UNSUPPORTED, note=note)
    return bilinear.solve(problem, workspace)
