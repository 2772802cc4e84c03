"""The tight bounds, by the linear core or, under `independent`, by the engine for independence."""

from __future__ import annotations

from kb.ground.problem import Independent, Problem, is_default
from reasoner.linear import bounds as linear
from reasoner.linear.bounds import entailment, limit_system, needs_defaults, no_answer
from reasoner.outcome import UNSUPPORTED, Outcome
from reasoner.workspace import Workspace

__all__ = ["entailment", "limit_system", "needs_defaults", "no_answer", "solve"]


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    independent = [index for index, each in enumerate(problem.constraints) if type(each) is Independent]
    if not independent:
        return linear.solve(problem, workspace)
    if defaults := [index for index, each in enumerate(problem.constraints) if is_default(each)]:
        note = "`independent` cannot be combined with `usually`"
        return Outcome(UNSUPPORTED, note=note, noted=(independent[0], defaults[0]))
    from reasoner.independence import solve as solve_with_independence

    return solve_with_independence(problem, workspace)
