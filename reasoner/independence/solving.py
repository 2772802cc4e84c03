"""The choice of method, from the most structure to the least.

1. Choices, and blocks that only their own statements speak of, are a model in product form (`product`).
2. Choices on top of anything else are summed out, one vertex at a time (`mixtures`), or else only enclosed.
3. Independent atoms that are seen only through one formula become one atom (`families`).
4. Blocks beside other atoms and statements are seen through a few classes (`coupling`).
5. Any other independence is a bilinear program (`bilinear`).
"""

from __future__ import annotations

from contextlib import suppress

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import TRUE
from kb.ground.problem import Independent, Problem, is_default
from kb.stages import stage
from reasoner.independence import product
from reasoner.independence.blocks import variables_of
from reasoner.independence.entangled.families import multiplied_out
from reasoner.independence.factorising import Factorisation, factorise
from reasoner.independence.model import Block, model_of, uncertain_atoms
from reasoner.linear import bounds as linear
from reasoner.outcome import APPROXIMATE, EXACT, IMPOSSIBLE, INCONSISTENT, PARTIAL, UNSUPPORTED, Outcome, Progress
from reasoner.workspace import Workspace

MOST_MEMBERS = 8  # of a statement in a bilinear program, where n of them take about 2**n equations
SHARE_OF_A_RELAXATION = 1 / 8  # of the time
WIDE = 1 << 10  # states of all the blocks


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    """Raises OutOfTime or OutOfRoom only if nothing is known of the bounds."""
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
        try:
            variables = variables_of(factors, problem, workspace)
            if isinstance(variables, Outcome):
                return variables
            if sum([each.credal.states for each in variables if isinstance(each, Block)]) > WIDE:
                _enclose_by_gates(problem, workspace, progress)  # in case time runs out
            return product.extremes(model_of(factors.rest, *variables), workspace, progress)
        except OutOfRoom:  # a block that is too wide may yield to the methods below
            if not problem.mechanisms:
                _enclose_by_gates(problem, workspace, progress)
    if problem.mechanisms:
        from reasoner.independence.entangled import mixtures

        try:
            return mixtures.solve(problem, _as_one_block(problem), solve, workspace)
        except OutOfRoom:
            return _enclosed(problem, workspace, progress)
    smaller = multiplied_out(problem, workspace)
    return smaller.restored(_entangled(smaller.problem, workspace, progress))


def product_form(problem: Problem) -> Factorisation | None:
    """If every statement is a block's own, and every uncertain atom that is read is in a block."""
    independent = any(type(each) is Independent for each in problem.constraints)
    factors = _by_outright_blocks(problem) if independent else _as_one_block(problem)
    is_product = factors and not factors.others and not factors.unlisted
    return factors if is_product and not any(map(is_default, problem.constraints)) else None


def _as_one_block(problem: Problem) -> Factorisation:
    linear_part = [at for at, each in enumerate(problem.constraints) if type(each) is not Independent]
    factors = factorise(problem.keeping(linear_part), [uncertain_atoms(problem)])
    assert factors
    return factors


def _by_outright_blocks(problem: Problem) -> Factorisation | None:
    """By the longest `independent` statement that has no condition."""
    outright = {
        at: each for at, each in enumerate(problem.constraints) if type(each) is Independent and each.given == TRUE
    }
    longest = max(outright, key=lambda at: len(outright[at].members), default=None)
    return None if longest is None else factorise(problem, outright[longest].blocks, longest)


def _enclose_by_gates(problem: Problem, workspace: Workspace, progress: Progress) -> None:
    from reasoner.independence.enclosing.anytime import enclose_by_gates
    from reasoner.independence.lowering import without_mechanisms

    lowered, choices, _ = without_mechanisms(problem)
    flat = lowered._replace(mechanisms=tuple(choices))
    # Independence of formulas says nothing of the atoms inside them.
    stated = [member for each in flat.constraints if isinstance(each, Independent) for member in each.members]
    if all(flat.nodes[abs(member)] is None for member in stated) and (factors := product_form(flat)):
        blocks = [factors.source.atoms(part.formulas) for part in factors.parts]
    else:
        blocks = [uncertain_atoms(flat)]
    with stage("enclosure by gates", alone=True):
        enclose_by_gates(flat, blocks, solve, workspace, progress)


def _enclosed(problem: Problem, workspace: Workspace, progress: Progress) -> Outcome:
    from reasoner.independence.lowering import relaxations

    deadline = workspace.deadline
    _enclose_by_gates(problem, workspace, progress)
    for relaxed in relaxations(problem):
        with suppress(OutOfRoom, OutOfTime), deadline.within(deadline.remaining * SHARE_OF_A_RELAXATION):
            found = solve(relaxed, workspace)
            if found.status in (IMPOSSIBLE, INCONSISTENT):
                return Outcome(found.status)
            if found.lower is not None and found.upper is not None:
                progress.enclose(found.lower, found.upper)
            if found.status in (EXACT, APPROXIMATE):
                break
    note = (
        "the chance rules meet too many uncertain atoms that no `independent` statement sets apart;"
        " the tight bounds lie inside these, and more time would not help"
    )
    return Outcome(PARTIAL, progress.lower, progress.upper, note=note)


def _entangled(problem: Problem, workspace: Workspace, progress: Progress) -> Outcome:
    statements = [each for each in problem.constraints if isinstance(each, Independent)]
    if not statements:
        return linear.solve(problem, workspace, progress)
    members, found = max(len(statement.members) for statement in statements), None
    if factors := _by_outright_blocks(problem):
        from reasoner.independence.entangled import coupling

        try:
            variables = variables_of(factors, problem, workspace)
            found = (
                variables
                if isinstance(variables, Outcome)
                else coupling.solve(factors.rest, variables, solve, workspace)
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
