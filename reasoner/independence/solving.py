"""The choice of method, from the most structure to the least.

1. Choices, and blocks that only their own statements speak of, are a model in product form (`product`).
2. Choices on top of anything else are summed out: into the `signals` that independent blocks give to a few other
   atoms, or one vertex at a time if they read few formulas (`mixtures`).
3. Independent atoms that are seen only through one formula become one atom (`families`).
4. Blocks beside other atoms and statements are seen through a few classes (`coupling`).
5. Any other independence is a bilinear program (`bilinear`).

What is too wide for all of these is only enclosed (`enclosing.wide`).
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.problem import Independent, Problem, is_default
from kb.stages import stage
from reasoner.independence import product
from reasoner.independence.blocks import variables_of
from reasoner.independence.entangled.families import multiplied_out
from reasoner.independence.factorising import Factorisation
from reasoner.independence.forms import as_one_block, by_outright_blocks, product_form
from reasoner.independence.model import Block, model_of, uncertain_atoms
from reasoner.linear import bounds as linear
from reasoner.outcome import PARTIAL, UNSUPPORTED, Outcome, Progress, out_of_time
from reasoner.workspace import Workspace

MOST_MEMBERS = 8  # of a statement in a bilinear program, where n of them take about 2**n equations
WIDE = 1 << 10  # states of all the blocks
MAIN_SHARE = 0.8  # of the time; the rest goes to an enclosure


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    """Raises OutOfTime or OutOfRoom only if nothing is known of the bounds."""
    try:
        return _tight(problem, workspace)
    except OutOfRoom:
        if not problem.mechanisms and Independent not in map(type, problem.constraints):
            raise
    from reasoner.independence.enclosing import wide

    return wide.enclosed(problem, _tight, workspace)


def _tight(problem: Problem, workspace: Workspace) -> Outcome:
    """Raises OutOfRoom."""
    independent = [index for index, each in enumerate(problem.constraints) if type(each) is Independent]
    defaults = [index for index, each in enumerate(problem.constraints) if is_default(each)]
    if independent and defaults:
        note = "`independent` cannot be combined with `usually`"
        return Outcome(UNSUPPORTED, note=note, noted=(independent[0], defaults[0]))
    if not independent and not problem.mechanisms:
        return linear.solve(problem, workspace)
    progress = workspace.progress(problem)
    if not problem.constraints and not uncertain_atoms(problem):
        return product.extremes(model_of(problem), workspace, progress)
    if factors := product_form(problem):
        with suppress(OutOfRoom):  # a block that is too wide may yield to the methods below
            return _by_blocks(problem, factors, workspace, progress)
    if problem.mechanisms:
        return _or_enclosed(partial(_summed_out, problem, workspace), problem, workspace, progress)
    smaller = multiplied_out(problem, workspace)
    return smaller.restored(_entangled(smaller.problem, workspace, progress))


def _by_blocks(problem: Problem, factors: Factorisation, workspace: Workspace, progress: Progress) -> Outcome:
    variables = variables_of(factors, problem, workspace)
    if isinstance(variables, Outcome):
        return variables
    search = partial(product.extremes, model_of(factors.rest, *variables), workspace, progress)
    is_wide = sum([each.credal.states for each in variables if isinstance(each, Block)]) > WIDE
    return _or_enclosed(search, problem, workspace, progress) if is_wide else search()


def _summed_out(problem: Problem, workspace: Workspace) -> Outcome:
    from reasoner.independence.entangled import mixtures, signals

    with suppress(OutOfRoom), stage("signals"):
        return signals.solve(problem, workspace)
    return mixtures.solve(problem, as_one_block(problem), _tight, workspace)


def _or_enclosed(method: Callable[[], Outcome], problem: Problem, workspace: Workspace, progress: Progress) -> Outcome:
    """For a method that has little to show if time runs out."""
    deadline, found = workspace.deadline, out_of_time()
    with suppress(OutOfTime), deadline.within(deadline.remaining * MAIN_SHARE):
        found = method()
    if found.status != PARTIAL or progress is not workspace.watched:
        return found
    from reasoner.independence.enclosing import wide

    progress.enclose(*found.enclosure)
    wide.enclose(problem, _tight, workspace, progress)
    return replace(found, lower=progress.lower, upper=progress.upper, attained=progress.attained)


def _entangled(problem: Problem, workspace: Workspace, progress: Progress) -> Outcome:
    statements = [each for each in problem.constraints if isinstance(each, Independent)]
    if not statements:
        return linear.solve(problem, workspace, progress)
    members, found = max(len(statement.members) for statement in statements), None
    if factors := by_outright_blocks(problem):
        from reasoner.independence.entangled import coupling

        try:
            variables = variables_of(factors, problem, workspace)
            found = (
                variables
                if isinstance(variables, Outcome)
                else coupling.solve(factors.rest, variables, _tight, workspace)
            )
        except OutOfRoom:
            if members > MOST_MEMBERS:
                raise
    if found and (found.status not in (PARTIAL, UNSUPPORTED) or members > MOST_MEMBERS):
        return found
    if members > MOST_MEMBERS:
        note = f"{members} independent formulas here are also tied by other statements; the limit is {MOST_MEMBERS}"
        return Outcome(UNSUPPORTED, note=note)
    from reasoner.independence.entangled import bilinear

    return bilinear.solve(problem, workspace)
