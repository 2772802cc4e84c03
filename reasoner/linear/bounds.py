"""The tight bounds: the least and greatest P(query | evidence) that the statements allow.

With `usually`, the limit as those weights tend to 1. A default whose condition can happen while the
evidence does not can pay for any exception under the evidence with far more weight outside it. So it is
dropped, and the defaults that remain hold without exception.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from kb.ground.circuit import TRUE
from kb.ground.problem import Problem
from reasoner.linear.core import feasible, least, possible
from reasoner.linear.frechet import merged
from reasoner.linear.system import System, always
from reasoner.linear.theory import Question, Theory, pose
from reasoner.outcome import EXACT, IMPOSSIBLE, INCONSISTENT, ONE, ZERO, Outcome
from reasoner.workspace import Workspace


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    """For a Problem with no `independent` and no mechanisms."""
    if (smaller := merged(problem)) is problem:
        return _solve(problem, workspace)
    return replace(_solve(smaller, workspace), support=None)  # its statements are not the caller's


def _solve(problem: Problem, workspace: Workspace) -> Outcome:
    question = theory, target, given, _ = pose(problem, workspace)
    assert not theory.independent
    system, owners = limit_system(theory, given, workspace)
    low = least(system, target, given, workspace)
    if low.value is None:
        return no_answer(theory, frozenset(owners[index] for index in low.support), workspace)
    high = least(system, -target, given, workspace)
    assert high.value is not None
    lower, upper = low.value, 1 - high.value
    support = frozenset(owners[index] for index in low.support | high.support)
    return Outcome(EXACT, lower, upper, support=support, in_the_limit=needs_defaults(question, lower, upper, workspace))


def limit_system(theory: Theory, given: int, workspace: Workspace) -> tuple[System, list[int]]:
    """The statements less the defaults that the evidence escapes, and the statement behind each constraint."""
    system, owners = theory.system, theory.owners
    conditions = {index: theory.conditional(index).given for index in theory.defaults if given != TRUE}
    dropped: set[int] = set()
    while conditions and (escaped := possible(system.adding([always(-given)]), set(conditions.values()), workspace)):
        dropped.update(index for index, condition in conditions.items() if condition in escaped)
        conditions = {index: condition for index, condition in conditions.items() if index not in dropped}
        system, owners = theory.select(index for index in range(len(theory.statements)) if index not in dropped)
    return system, owners


def no_answer(theory: Theory, support: frozenset[int] | None, workspace: Workspace) -> Outcome:
    """The evidence can have no weight. Is that the fault of the statements alone?"""
    anything = feasible(theory.system, TRUE, workspace)
    if anything.value is None:
        return Outcome(INCONSISTENT, support=frozenset(theory.owners[index] for index in anything.support))
    return Outcome(IMPOSSIBLE, support=support)


def needs_defaults(question: Question, lower: Fraction, upper: Fraction, workspace: Workspace) -> bool:
    """Whether the answer is certain, and would not be without `usually`."""
    theory, target, given, _ = question
    if not theory.defaults or (lower != 1 and upper != 0):
        return False
    return least(theory.without_defaults, target if lower else -target, given, workspace).value != 1


def entailment(problem: Problem, workspace: Workspace) -> Outcome:
    """1 if the target holds in every world that the strict statements allow, else 0."""
    theory, target, _, _ = pose(problem, workspace)
    truth = ONE if feasible(theory.select(theory.strict)[0], -target, workspace).value is None else ZERO
    return Outcome(EXACT, truth, truth)
