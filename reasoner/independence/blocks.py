"""Each block of a factorisation as an independent variable, with the credal set that its own statements give."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from kb.ground.problem import Conditional, Constraint, OneOf, Problem
from kb.numbers import total
from reasoner.independence.credal import CredalSet, Intervals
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
        if len(part.heads) > 1 and (block := _alternatives(factors, part, problem)):
            variables.append(block)
            continue
        if not (box := own_interval(factors, part, problem)):
            alone = factors.alone(part, problem.constraints)
            found = linear.solve(alone._replace(evidence=(), target=(*alone.evidence, alone.target)[0]), workspace)
            if found.lower is None or found.upper is None:
                return Outcome(INCONSISTENT, support=frozenset(part.statements))
            box = found.lower, found.upper
        if len(part.heads) == 1:
            variables.append(coin(part.heads[0], *box))
        elif part.heads:
            variables.append(_block(factors, part, problem, workspace))
    return variables


def _block(factors: Factorisation, part: Part, problem: Problem, workspace: Workspace) -> Block:
    from reasoner.independence.polytope import Polytope

    polytope = Polytope.of(factors.alone(part, problem.constraints), workspace)
    boxes = _boxes(factors, part.formulas, map(problem.constraints.__getitem__, part.statements))
    if not boxes or polytope.listed:
        return Block(part.heads, polytope, polytope.listed)
    own = [boxes[formula] for formula in part.formulas]

    def at_ends(signs: Sequence[int]) -> CredalSet:
        held = tuple([(box[sign < 0],) * 2 if sign else box for box, sign in zip(own, signs, strict=True)])
        return workspace.marginals.get(held, lambda: Polytope.of_marginals(held, workspace))

    return Block(part.heads, polytope, (), at_ends)


def own_interval(factors: Factorisation, part: Part, problem: Problem) -> Box | None:
    """The interval of the first formula, where the statements are just weights on atoms that do not clash."""
    boxes = _boxes(factors, part.formulas, map(problem.constraints.__getitem__, part.statements))
    return None if boxes is None else next(iter(boxes.values()), ANY)


def _alternatives(factors: Factorisation, part: Part, problem: Problem) -> Block | None:
    """A `one_of` with just weights on its members needs no linear program. Those that are not read make one state."""
    statements = [problem.constraints[at] for at in part.statements]
    groups = [each.members for each in statements if isinstance(each, OneOf)]
    if len(groups) != 1 or min(members := groups[0], default=0) < 1 or not set(part.formulas) <= set(members):
        return None
    boxes = _boxes(factors, members, (each for each in statements if not isinstance(each, OneOf)))
    if not boxes or sorted(boxes) != sorted(members):
        return None
    ends = [boxes.pop(formula) for formula in part.formulas]
    ends += [(total(low for low, _ in boxes.values()), total(high for _, high in boxes.values()))] if boxes else []
    lower, upper = zip(*ends, strict=True)
    patterns = *[1 << at for at in range(len(part.heads))], 0
    fits = total(lower) <= 1 <= total(upper)
    return Block(part.heads, Intervals(lower, upper), patterns[: len(ends)]) if fits else None


def _boxes(factors: Factorisation, first: Iterable[int], statements: Iterable[Constraint]) -> dict[int, Box] | None:
    """The interval of each of `first` and of each other atom, if these are weights on atoms that do not clash."""
    weights: dict[int, list[Conditional]] = {formula: [] for formula in first}
    for statement in statements:
        if not (is_plain_weight(statement) and isinstance(statement, Conditional)):
            return None
        weights.setdefault(abs(statement.then), []).append(statement)
    boxes = {node: reduce(narrowed, own, ANY) for node, own in weights.items()}
    are_atoms = all(factors.source.nodes[node] is None for node in weights)
    return boxes if are_atoms and all(lower <= upper for lower, upper in boxes.values()) else None
