"""For when time is short: what was proved so far, and the bounds of ever more statements near the query."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import Circuit
from kb.ground.problem import Independent, Problem, is_default, literals_of
from reasoner.linear import bounds
from reasoner.linear.nearness import Nearness
from reasoner.outcome import INCONSISTENT, Outcome, Progress, out_of_time
from reasoner.workspace import Workspace

FIRST_SIZE = 4
UNLESS = "unless the statements are inconsistent or the evidence is impossible"


def enclose(problem: Problem, with_defaults: bool, workspace: Workspace) -> Outcome:
    """These enclose any answer that lies inside the tight bounds, of all statements or of all but the defaults."""
    progress = workspace.progress(problem)
    with suppress(OutOfTime, OutOfRoom):
        for part in () if problem.mechanisms else _neighbourhoods(problem, with_defaults, workspace):
            outcome = bounds.solve(problem.keeping(part), workspace)
            if outcome.status == INCONSISTENT:
                return Outcome(INCONSISTENT, support=frozenset(part))
            if outcome.lower is not None and outcome.upper is not None:
                progress.enclose(outcome.lower, outcome.upper)
    return out_of_time(progress.lower, progress.upper, _note(progress), progress.attained)


def _neighbourhoods(problem: Problem, with_defaults: bool, workspace: Workspace) -> Iterator[list[int]]:
    circuit = Circuit(problem.nodes)
    nearness = Nearness(circuit, map(literals_of, problem.constraints), workspace.deadline)
    order = [
        index
        for index in nearness.order(circuit.atoms([problem.target, problem.condition]))
        if type(statement := problem.constraints[index]) is not Independent
        and (with_defaults or not is_default(statement))
    ]
    size = FIRST_SIZE
    while size < 2 * max(len(order), FIRST_SIZE):
        yield order[:size]
        size *= 2


def _note(progress: Progress) -> str:
    if progress.is_empty:
        return "the statements are inconsistent or the evidence is impossible; time ran out before finding which"
    if progress.attained or progress.upper - progress.lower == 1:
        return ""
    if progress.lower == progress.upper:
        return f"time ran out with only a witness missing; these are the bounds {UNLESS}"
    return f"time ran out before a witness was found; the tight bounds lie inside these {UNLESS}"
