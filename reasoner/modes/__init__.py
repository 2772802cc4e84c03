"""The modes. Each is a function from a Problem to an Outcome, in the module of its name."""

from __future__ import annotations

from importlib import import_module

from kb.deadline import OutOfTime
from kb.ground.problem import Problem
from reasoner.modes.bounds.enclosure import enclose
from reasoner.outcome import Outcome, out_of_time
from reasoner.workspace import Workspace

SOLVERS = {"bounds": "tight", "inherit": "lexicographic", "maxent": "entropy", "ds": "combination"}
MODES = tuple(SOLVERS)
MAIN_SHARE = 0.8  # of the time; the rest goes to outer bounds if the answer is not in by then


def solve(problem: Problem, mode: str, workspace: Workspace) -> Outcome:
    """Raises OutOfTime, unless the mode has partial results of its own."""
    outcome: Outcome = import_module(f"{__name__}.{mode}.{SOLVERS[mode]}").solve(problem, workspace)
    return outcome


def solve_in_time(problem: Problem, mode: str, workspace: Workspace) -> Outcome:
    """Gives `partial` when time runs out."""
    deadline = workspace.deadline
    try:
        with deadline.within(deadline.remaining * (1 if mode == "ds" else MAIN_SHARE)):
            return solve(problem, mode, workspace)
    except OutOfTime:
        return out_of_time(note="time ran out") if mode == "ds" else enclose(problem, mode, workspace)
