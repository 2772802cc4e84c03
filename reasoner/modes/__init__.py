"""The table of modes. Each has a package, loaded on first use, that solves a Problem and explains the answer.

Start at `MODES` below, then `bounds`.
"""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.problem import Problem
from kb.grounding.relevance import Grounded
from kb.stages import stage
from reasoner.modes.bounds.enclosure import enclose
from reasoner.outcome import PARTIAL, Outcome, out_of_room, out_of_time
from reasoner.workspace import Workspace

if TYPE_CHECKING:
    from reasoner.results.explanation import Explanation

MAIN_SHARE = 0.8  # of the time; the rest goes to outer bounds if the answer is not in by then


class Mode(NamedTuple):
    name: str
    solver: str  # the module of its package that has `solve(problem, workspace)`
    explainer: str | None = "explanation"  # likewise `explain`
    monotone: bool = False  # more statements only narrow the answer, so each bound has reasons of its own
    combines: bool = False  # its statements are sources that may conflict, and its answer may leave the tight bounds
    estimates: bool = False  # an approximate answer is near the truth, but not proved to enclose it
    takes_limits: bool = True  # `usually` tends to 1, and is not read as some high number
    fails_like: str = ""  # a simpler mode that is impossible or inconsistent just when this one is

    def solve(self, problem: Problem, workspace: Workspace) -> Outcome:
        """Raises OutOfTime or OutOfRoom, unless the mode has partial results of its own."""
        return import_module(f"{__name__}.{self.name}.{self.solver}").solve(problem, workspace)

    def solve_in_time(self, problem: Problem, workspace: Workspace) -> Outcome:
        """Gives `partial` when time or room runs out."""
        deadline, nodes, statements = workspace.deadline, len(problem.nodes), len(problem.constraints)
        share = 1 if self.combines or problem.mechanisms else MAIN_SHARE  # the engine for choices encloses by itself
        with stage(self.name, nodes=nodes, statements=statements), workspace.following(problem):
            try:
                with deadline.within(deadline.remaining * share):
                    return self.solve(problem, workspace)
            except OutOfTime:
                return out_of_time(note="time ran out") if self.combines else self._enclosed(problem, workspace)
            except OutOfRoom:
                outer = out_of_room() if self.combines else self._enclosed(problem, workspace)
                return replace(outer, note=out_of_room().note) if outer.status == PARTIAL else outer

    def _enclosed(self, problem: Problem, workspace: Workspace) -> Outcome:
        return enclose(problem, self.takes_limits, workspace)

    def explain(self, found: Explanation, grounded: Grounded, needed: Problem, workspace: Workspace) -> None:
        """Add what is particular to this mode. `needed` has just the statements that the answer rests on."""
        if self.explainer and not needed.mechanisms:
            import_module(f"{__name__}.{self.name}.{self.explainer}").explain(found, grounded, needed, workspace)


MODES = {
    mode.name: mode
    for mode in (
        Mode("bounds", "tight", monotone=True),
        Mode("inherit", "solving", fails_like="bounds"),
        Mode("maxent", "solving", explainer=None, estimates=True, takes_limits=False),
        Mode("ds", "solving", combines=True),
    )
}
