"""Each block of a factorisation as an independent variable, with the credal set that its own statements give."""

from __future__ import annotations

from functools import reduce

from kb.ground.problem import Conditional, Problem
from reasoner.independence.factorising import Factorisation, Part
from reasoner.independence.model import Block, Variable, coin
from reasoner.linear import bounds as linear
from reasoner.linear.frechet import Box, is_plain_weight, narrowed
from reasoner.outcome import INCONSISTENT, Outcome
from reasoner.workspace import Workspace

ANY: Box = 0, 1


def variables_of(factors: Factorisation, problem: Problem, workspace: Workspace) -> list[Variable] | Outcome:
    """Or else the outcome, if some block is inconsistent. Raises OutOfRoom."""
    variables: list[Variable] = []
    for part in factors.parts:
        workspace.deadline.check()
        if not (box := own_interval(factors, part, problem)):
            alone = factors.alone(part, problem.constraints)
            found = linear.solve(alone._replace(evidence=(), target=(*alone.evidence, alone.target)[0]), workspace)
            if found.lower is None or found.upper is None:
                return Outcome(INCONSISTENT, support=frozenset(part.statements))
            box = found.lower, found.upper
        if len(part.heads) == 1:
            variables.append(coin(part.heads[0], *box))
        elif part.heads:
            from reasoner.independence.polytope import Polytope

            polytope = Polytope.of(factors.alone(part, problem.constraints), workspace)
            variables.append(Block(part.heads, polytope, polytope.listed))
    return variables


def own_interval(factors: Factorisation, part: Part, problem: Problem) -> Box | None:
    """The interval of the first formula, where the statements are just weights on atoms that do not clash."""
    weights: dict[int, list[Conditional]] = {formula: [] for formula in part.formulas}
    for statement in map(problem.constraints.__getitem__, part.statements):
        if not (is_plain_weight(statement) and isinstance(statement, Conditional)):
            return None
        weights.setdefault(abs(statement.then), []).append(statement)
    boxes = [reduce(narrowed, own, ANY) for own in weights.values()] or [ANY]
    are_atoms = all(factors.source.nodes[node] is None for node in weights)
    return boxes[0] if are_atoms and all(lower <= upper for lower, upper in boxes) else None
