"""The tight bounds: by the linear core or, with chance rules or `independent`, by the engine for independence."""

from __future__ import annotations

from kb.ground.problem import Independent, Problem
from reasoner.linear import bounds as linear
from reasoner.outcome import Outcome
from reasoner.workspace import Workspace


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    if not problem.mechanisms and Independent not in map(type, problem.constraints):
        return linear.solve(problem, workspace)
    from reasoner.independence import solving

    return solving.solve(problem, workspace)
