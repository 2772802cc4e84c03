"""The tight bounds: the least and greatest P(query | evidence) that the statements allow.

With `usually`, the limit as those weights tend to 1. A default whose condition can happen while the
evidence does not can pay for any exception under the evidence with far more weight outside it. So it is
dropped, and the defaults that remain hold without exception.
"""

from __future__ import annotations

import math
from fractions import Fraction
from time import monotonic

from kb.ground.circuit import TRUE
from kb.ground.problem import Problem
from reasoner.linear.barren import without_barren
from reasoner.linear.core import approach, feasible, least, possible
from reasoner.linear.frechet import rewritten
from reasoner.linear.system import Optimum, Steps, System, always, resumed
from reasoner.linear.theory import Question, Theory, pose
from reasoner.outcome import EXACT, IMPOSSIBLE, INCONSISTENT, ONE, ZERO, Outcome, Progress
from reasoner.workspace import Workspace

HEAD_START = 1.0  # seconds for the lower bound alone; a search that has no solution need not be made twice
FIRST_LOOK = 0.5  # seconds before it is worth making a solution exact only to show its value


def solve(problem: Problem, workspace: Workspace, progress: Progress | None = None) -> Outcome:
    """For a Problem with no `independent` and no mechanisms. `progress` may be that of an equivalent one."""
    progress = progress or workspace.progress(problem)
    if smaller := without_barren(problem):
        return smaller.restored(_merged(smaller.problem, workspace, progress))
    return _merged(problem, workspace, progress)


def _merged(problem: Problem, workspace: Workspace, progress: Progress) -> Outcome:
    if rewriting := rewritten(problem):
        return rewriting.restored(_solve(rewriting.problem, workspace, progress))
    return _solve(problem, workspace, progress)


def _solve(problem: Problem, workspace: Workspace, progress: Progress) -> Outcome:
    question = theory, target, given, _ = pose(problem, workspace)
    assert not theory.independent
    system, owners = limit_system(theory, given, workspace)
    sides = [_Side(approach(system, sign * target, given, workspace), sign, progress, workspace) for sign in (1, -1)]
    values, support = {}, set[int]()
    while sides:  # in turns, so that both bounds have come some way if time runs out
        if optimum := (side := min(sides, key=lambda each: each.spent)).advance():
            support.update(owners[index] for index in optimum.multipliers)
            if optimum.value is None:
                return no_answer(theory, frozenset(support), workspace)
            values[side.sign] = optimum.value
            sides.remove(side)
    lower, upper = values[1], 1 - values[-1]
    in_the_limit = needs_defaults(question, lower, upper, workspace)
    return Outcome(EXACT, lower, upper, support=frozenset(support), in_the_limit=in_the_limit)


class _Side:
    """The search for one bound, which reports what it learns. The upper is 1 less the lower of the negation."""

    def __init__(self, steps: Steps, sign: int, progress: Progress, workspace: Workspace) -> None:
        self._steps, self.sign, self._progress, self._deadline = steps, sign, progress, workspace.deadline
        soon = workspace.deadline.remaining / 4
        self.spent = -min(HEAD_START, soon) if sign > 0 else 0.0
        self._next_look = self.spent + min(FIRST_LOOK, soon) if progress is workspace.watched else math.inf

    def advance(self) -> Optimum | None:
        start = monotonic()
        news = resumed(self._steps)
        self.spent += monotonic() - start
        if isinstance(news, Optimum):
            self._report(news.value or ZERO, news.value)
            return news
        self._report(news.proved, None)
        if news.attained and self.spent >= self._next_look:
            start = monotonic()
            self._report(news.proved, news.attained())
            pause = min(self.spent / 2, self._deadline.remaining / 4)
            self._next_look = self.spent + max(FIRST_LOOK / 2, 8 * (monotonic() - start), pause)
        return None

    def _report(self, proved: Fraction, attained: Fraction | None) -> None:
        self._progress.enclose(*((proved, ONE) if self.sign > 0 else (ZERO, 1 - proved)))
        if attained is not None:
            self._progress.attain(attained if self.sign > 0 else 1 - attained)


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
