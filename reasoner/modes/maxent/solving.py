"""`maxent` with or without chance rules and `independent`, which need more than one junction tree."""

from __future__ import annotations

from kb.ground.problem import Independent, Problem
from reasoner.modes.maxent import entropy
from reasoner.outcome import Outcome
from reasoner.workspace import Workspace


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    if not problem.mechanisms and Independent not in map(type, problem.constraints):
        return entropy.solve(problem, workspace)
    from reasoner.modes.maxent import components

    return components.solve(problem, workspace)
