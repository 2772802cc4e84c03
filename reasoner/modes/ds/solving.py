"""`ds` with or without chance rules. A choice is a source with each outcome's least probability on that outcome.

Where all the sources are choices with point weights, Dempster's rule is Bayes' rule, and the model is compiled.
"""

from __future__ import annotations

from dataclasses import replace

from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Constraint, Mass, OneOf, Problem
from reasoner.modes.ds import combination
from reasoner.outcome import APPROXIMATE, EXACT, IMPOSSIBLE, ONE, PARTIAL, Outcome
from reasoner.workspace import Workspace


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    if not problem.mechanisms:
        return combination.solve(problem, workspace)
    from reasoner.independence import product
    from reasoner.independence.model import model_of, uncertain_atoms

    precise = all(choice.lower == choice.upper for each in problem.mechanisms for choice in each.choices)
    if not precise or problem.constraints or uncertain_atoms(problem):
        return combination.solve(_with_sources(problem), workspace)
    model, circuit = model_of(problem), Circuit(problem.nodes)
    if (outcome := product.extremes(model, workspace)).status == IMPOSSIBLE:
        return replace(outcome, conflict=ONE)
    clash = -circuit.all_of(model.evidence)
    conflict = product.extremes(model._replace(nodes=circuit.freeze(), target=clash, evidence=()).pruned(), workspace)
    if not {outcome.status, conflict.status} <= {EXACT, APPROXIMATE}:
        return outcome if outcome.status == PARTIAL else replace(outcome, status=PARTIAL, note=conflict.note)
    return replace(outcome, status=outcome.status if conflict.status == EXACT else APPROXIMATE, conflict=conflict.lower)


def _with_sources(problem: Problem) -> Problem:
    """The caller's statements keep their numbers."""
    from reasoner.independence.lowering import without_mechanisms

    lowered, choices, _ = without_mechanisms(problem)
    circuit, added = Circuit(lowered.nodes), list[Constraint]()
    for heads, _, ((_, lower, upper),) in choices:
        outcomes = [*heads, -heads[0] if len(heads) == 1 else circuit.atom()]
        possible = [at for at, most in enumerate(upper) if most]
        frame = tuple([outcomes[at] for at in possible])
        added.append(Mass(frame, tuple([lower[at] for at in possible]), TRUE))
        added += [OneOf(frame)] if len(heads) > 1 else []
    return lowered._replace(nodes=circuit.freeze(), constraints=(*lowered.constraints, *added))
