"""`entails`, which is the same in every mode."""

from kb.ground.circuit import TRUE
from kb.ground.problem import Problem, is_strict
from reasoner.linear import bounds
from reasoner.modes import MODES
from reasoner.outcome import EXACT, IMPOSSIBLE, INCONSISTENT, ONE, PARTIAL, UNSUPPORTED, ZERO, Outcome, out_of_time
from reasoner.workspace import Workspace


def entailment(problem: Problem, workspace: Workspace) -> Outcome:
    """1 if no counterexample can happen under the strict statements and the chance rules, else 0."""
    if not problem.mechanisms:
        return bounds.entailment(problem, workspace)
    strict = problem.keeping(at for at, each in enumerate(problem.constraints) if is_strict(each))
    status = MODES["bounds"].solve(strict._replace(evidence=(-problem.target,), target=TRUE), workspace).status
    truth = ONE if status in (IMPOSSIBLE, INCONSISTENT) else ZERO
    return out_of_time() if status in (PARTIAL, UNSUPPORTED) else Outcome(EXACT, truth, truth)
