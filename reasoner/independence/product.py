"""The bounds of a model in product form: simplify it, compile it, and search the compiled form."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import chain

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import FALSE, TRUE, Circuit
from kb.stages import stage
from reasoner.boolean.modules import merge_modules
from reasoner.boolean.simplifying import simplified
from reasoner.independence.model import Model, coin, coins_of, conjunction, interval_of
from reasoner.linear.frechet import Box, signed
from reasoner.outcome import EXACT, IMPOSSIBLE, Outcome, Progress, out_of_room, out_of_time
from reasoner.workspace import Workspace

COMPILING_SHARE = 0.7  # of the time; the rest goes to an enclosure if no compiled form is in by then
RELAXED_EFFORT = 3
WORTH_ANOTHER_ROUND = 0.95  # of the nodes are left


def extremes(model: Model, workspace: Workspace, progress: Progress | None = None) -> Outcome:
    """If time or room runs out, the outcome is `partial`."""
    progress = progress or Progress()
    try:
        return _solved(model, workspace, progress, None)
    except (OutOfRoom, OutOfTime) as shortage:
        ending = out_of_room if isinstance(shortage, OutOfRoom) else out_of_time
    from reasoner.independence.enclosing.anytime import enclose

    with stage("enclosure", alone=True):
        enclose(model, lambda smaller: _solved(smaller, workspace, Progress(), RELAXED_EFFORT), workspace, progress)
    return ending(progress.lower, progress.upper, attained=progress.attained)


def _solved(model: Model, workspace: Workspace, progress: Progress, effort: int | None) -> Outcome:
    if workspace.compiler is None and not any(variable.parents for variable in model.variables):
        with stage("modules", alone=True, variables=len(model.variables)):
            model = _merged(conditioned(model.flattened()), workspace)
    return _compiled(model, workspace, progress, effort)


def _compiled(model: Model, workspace: Workspace, progress: Progress, effort: int | None) -> Outcome:
    if FALSE in model.evidence:
        return Outcome(IMPOSSIBLE)
    known = {TRUE: (1, 1)} | {each.heads[0]: interval_of(each) for each in model.variables[:1] if each.heads}
    if not model.evidence and (box := known.get(abs(model.target))):  # numpy need not be loaded for this
        lower, upper = signed(box, model.target)
        return Outcome(EXACT, Fraction(lower), Fraction(upper))
    from reasoner.independence.compiled.portfolio import compilations
    from reasoner.independence.search import extremes as search

    deadline, forms = workspace.deadline, compilations(model, workspace, effort)
    with deadline.within(deadline.remaining * (1 if effort else COMPILING_SHARE)):
        first = next(forms)
    return search.extremes(chain([first], forms), deadline, progress).outcome


def module_interval(
    circuit: Circuit, gate: int, boxes: dict[int, Box], workspace: Workspace, effort: int | None
) -> Box | None:
    """The range of a formula of independent atoms, if it can be had exactly with this effort."""
    own, images = Circuit(), dict[int, int]()
    (target,) = circuit.copy_into(own, [gate], images)
    coins = [coin(new, *boxes[old]) for old, new in images.items() if circuit.nodes[old] is None]
    try:
        found = _compiled(Model(own.freeze(), tuple(coins), target, ()), workspace, Progress(), effort)
    except OutOfRoom:
        return None
    workspace.deadline.check()
    return (
        (found.lower, found.upper)
        if found.status == EXACT and found.lower is not None and found.upper is not None
        else None
    )


def conditioned(model: Model) -> Model:
    """To observe a coin is to make it certain. The circuit then stays the same, and so does its diagram."""
    seen, variables = set(Circuit(model.nodes).conjuncts(model.evidence)), list(model.variables)
    for at, variable in enumerate(variables if seen else ()):
        atom = variable.heads[0]
        if (box := interval_of(variable)) and (atom in seen) != (-atom in seen):
            literal = atom if atom in seen else -atom
            if signed(box, literal)[1]:
                variables[at] = coin(atom, *signed((1, 1), literal))
                seen.remove(literal)
    return Model(model.nodes, tuple(variables), model.target, tuple(sorted(seen)))


def _merged(model: Model, workspace: Workspace) -> Model:
    """With each small module as one coin."""
    circuit = Circuit(model.nodes)
    boxes = coins_of(model.variables)

    def conjoin(literals: list[int]) -> Box:
        workspace.deadline.check()
        return conjunction([signed(boxes[abs(literal)], literal) for literal in literals])

    def solve(gate: int) -> Box | None:
        return None if gate == abs(roots[0]) else module_interval(circuit, gate, boxes, workspace, effort=1)

    roots, merged, size = [model.target, *model.evidence], set[int](), math.inf
    while (smaller := len(circuit.cone(roots))) < WORTH_ANOTHER_ROUND * size:
        workspace.deadline.check()
        merged.update(merge_modules(circuit, roots, boxes, dict.fromkeys(boxes, 0), conjoin))
        roots, size = simplified(circuit, roots), smaller
    merged.update(merge_modules(circuit, roots, boxes, dict.fromkeys(boxes, 0), conjoin, solve))
    kept = [variable for variable in model.variables if variable.heads[0] not in merged]
    variables = *kept, *[coin(atom, *boxes[atom]) for atom in sorted(merged)]
    return Model(circuit.freeze(), variables, roots[0], tuple([each for each in roots[1:] if each != TRUE])).pruned()
