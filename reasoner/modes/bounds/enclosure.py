"""Outer bounds for when time is short: the tight bounds of ever more of the statements near the query."""

from __future__ import annotations

from kb.deadline import OutOfTime
from kb.ground.circuit import Circuit
from kb.ground.problem import Independent, Problem, is_default, literals_of
from reasoner.linear.nearness import Nearness
from reasoner.modes.bounds import tight as bounds
from reasoner.outcome import INCONSISTENT, Outcome, out_of_time
from reasoner.workspace import Workspace

FIRST_SIZE = 4


def enclose(problem: Problem, mode: str, workspace: Workspace) -> Outcome:
    """These enclose the answers of `inherit` and `maxent` too, which lie inside the tight bounds."""
    best, circuit = out_of_time(), Circuit(problem.nodes)
    try:
        nearness = Nearness(circuit, map(literals_of, problem.constraints), workspace.deadline)
        order = [
            index
            for index in nearness.order(circuit.atoms([problem.target, problem.condition]))
            if type(statement := problem.constraints[index]) is not Independent
            and not (mode == "maxent" and is_default(statement))
        ]
        size = FIRST_SIZE
        while size < 2 * max(len(order), FIRST_SIZE):
            outcome = bounds.solve(problem.keeping(order[:size]), workspace)
            if outcome.status == INCONSISTENT:
                return Outcome(INCONSISTENT, support=frozenset(order[:size]))
            if outcome.lower is not None and outcome.upper is not None:
                best = out_of_time(outcome.lower, outcome.upper)
            size *= 2
    except OutOfTime:
        pass
    return best
