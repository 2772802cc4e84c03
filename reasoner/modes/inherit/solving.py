"""`inherit` with or without chance rules. With them it is `bounds`, as long as there is nothing to inherit."""

from __future__ import annotations

from kb.ground.circuit import TRUE
from kb.ground.problem import Conditional, Problem
from reasoner.linear.theory import pose
from reasoner.modes.bounds import tight
from reasoner.modes.inherit import lexicographic
from reasoner.modes.inherit.candidates import candidates
from reasoner.outcome import UNSUPPORTED, Outcome
from reasoner.workspace import Workspace


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    if not problem.mechanisms:
        return lexicographic.solve(problem, workspace)
    if any(isinstance(each, Conditional) and (each.usually or each.given != TRUE) for each in problem.constraints):
        from reasoner.independence.lowering import without_mechanisms

        lowered = without_mechanisms(problem).problem
        if found := candidates(lowered, pose(lowered, workspace).theory, workspace)[0]:
            return Outcome(UNSUPPORTED, note="`inherit` cannot inherit this beside chance rules", noted=(found[0],))
    return tight.solve(problem, workspace)
