"""Bounds where the uncertain atoms make no model in product form, or too wide a one.

From outside: gate by gate; with all but a few atoms summarised; and with the choices as uncertain atoms.
From inside: with every atom independent, where the statements allow that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Conditional, Independent, Problem
from kb.stages import stage
from reasoner.independence.enclosing.association import Association, sources_of
from reasoner.independence.enclosing.ratios import Ratio
from reasoner.independence.enclosing.summaries import by_importance, prior_of, summarised
from reasoner.independence.forms import product_form
from reasoner.independence.lowering import relaxations, without_mechanisms
from reasoner.independence.model import coins_of, uncertain_atoms
from reasoner.outcome import EXACT, IMPOSSIBLE, INCONSISTENT, PARTIAL, Interval, Outcome, Progress
from reasoner.workspace import Workspace

GATE_SIZES = 1, 3, 6  # in atoms
KEPT_ATOMS, WIDEST = (1, 2, 4, 7, 10), 12
PATIENCE = 3  # summaries in a row that gain nothing
SHARE_OF_A_STEP, SHARE_OF_A_RELAXATION = 1 / 3, 1 / 8  # of the time that is left
TOO_WIDE = "too many atoms may depend on one another to find the tight bounds, which lie inside these"

Solve = Callable[[Problem, Workspace], Outcome]


def enclosed(problem: Problem, solve: Solve, workspace: Workspace) -> Outcome:
    """For a Problem that `solve` has no room for. With no choices, raises OutOfRoom for the caller to go on."""
    deadline, progress = workspace.deadline, workspace.progress(problem)
    enclose(problem, solve, workspace, progress)
    if progress.attained == (progress.lower, progress.upper):
        return Outcome(EXACT, progress.lower, progress.upper)
    if not problem.mechanisms:
        raise OutOfRoom
    for relaxed in relaxations(problem):
        with suppress(OutOfRoom, OutOfTime), deadline.within(deadline.remaining * SHARE_OF_A_RELAXATION):
            if (found := solve(relaxed, workspace)).status in (IMPOSSIBLE, INCONSISTENT):
                return Outcome(found.status)
            progress.enclose(*found.enclosure)
            if found.status != PARTIAL:
                break
    return Outcome(PARTIAL, progress.lower, progress.upper, note=TOO_WIDE, attained=progress.attained)


def enclose(problem: Problem, solve: Solve, workspace: Workspace, progress: Progress) -> None:
    deadline, flat = workspace.deadline, without_mechanisms(problem).flat
    ranked = by_importance(flat)

    def by_gates() -> None:
        for bounds in _by_gates(flat, solve, workspace):
            progress.enclose(*bounds)

    def by_summaries(count: int) -> None:
        smaller, priors = summarised(flat, ranked[:count])
        if count + len(priors) <= WIDEST:
            weights = [Conditional(atom, TRUE, *_prior(each, solve, workspace)) for atom, each in priors.items()]
            progress.enclose(
                *solve(smaller._replace(constraints=(*smaller.constraints, *weights)), workspace).enclosure
            )

    def from_inside() -> None:
        if (apart := _all_independent(problem)) and (found := solve(apart, workspace)).status == EXACT:
            for value in found.enclosure:
                progress.attain(value)

    def narrows(step: Callable[[], None]) -> bool:
        width = progress.upper - progress.lower
        with suppress(OutOfRoom, OutOfTime), deadline.within(deadline.remaining * SHARE_OF_A_STEP):
            step()
        return progress.upper - progress.lower < width

    with stage("enclosure", alone=True):
        narrows(by_gates)
        narrows(from_inside)
        failures = 0
        for count in KEPT_ATOMS:
            if failures < PATIENCE and count < max(len(ranked), 2):
                failures = 0 if narrows(partial(by_summaries, count)) else failures + 1


def _prior(flat: Problem, solve: Solve, workspace: Workspace) -> Interval:
    if len(uncertain_atoms(flat)) <= max(GATE_SIZES):
        return solve(flat, workspace).enclosure
    return [*_by_gates(flat, solve, workspace)][-1]


def _by_gates(flat: Problem, solve: Solve, workspace: Workspace) -> Iterator[Interval]:
    """Each small gate is solved alone, and ever larger ones count as small."""
    # Independence of formulas says nothing of the atoms inside them.
    stated = [member for each in flat.constraints if isinstance(each, Independent) for member in each.members]
    if all(flat.nodes[abs(member)] is None for member in stated) and (factors := product_form(flat)):
        blocks = [factors.source.atoms(part.formulas) for part in factors.parts]
    else:
        blocks = [uncertain_atoms(flat)]
    circuit = Circuit(flat.nodes)
    ratio = Ratio(circuit, flat.target, [flat.condition, *flat.evidence], coins_of(flat.mechanisms))
    whole = flat._replace(nodes=circuit.freeze())

    def alone(node: int) -> Interval:
        return solve(prior_of(whole, node), workspace).enclosure

    sources = [*sources_of(flat.mechanisms), *[(block, None) for block in blocks]]
    association = Association(circuit, sources, alone, workspace.deadline)
    return (ratio.narrowed(association.bound, size) for size in GATE_SIZES)


def _all_independent(problem: Problem) -> Problem | None:
    """Whatever this allows, the problem does too. None unless each statement is on one atom, or is `independent`."""
    apart = Independent(tuple(zip(uncertain_atoms(problem))), TRUE)
    statements = [
        each
        for each in problem.constraints
        if not isinstance(each, Independent) or each.given != TRUE or not _has_distinct_atoms(each, problem)
    ]
    found = problem._replace(constraints=(apart, *statements))
    return found if product_form(found) else None


def _has_distinct_atoms(statement: Independent, problem: Problem) -> bool:
    return len({abs(each) for each in statement.members if problem.nodes[abs(each)] is None}) == len(statement.members)
