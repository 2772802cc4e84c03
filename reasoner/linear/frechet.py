"""Replacing a formula of atoms that stand nowhere else, and have only their own weights, by one atom.

Such a conjunction can have any probability between Fréchet's bounds, and can be coupled with the rest
in any way. So the tight bounds stay the same, and a wide formula or a branch of a fault tree costs no
more than an atom.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Conditional, Constraint, Problem, literals_of
from kb.numbers import Number, total
from reasoner.outcome import ZERO

WORTHWHILE_FROM = 32  # atoms in the query and evidence; with fewer, queries gain more by sharing one theory

Box = tuple[Number, Number]


def merged(problem: Problem) -> Problem:
    """The same object if there is little to gain."""
    circuit, asked = Circuit(problem.nodes), [problem.target, problem.condition, *problem.evidence]
    nodes = circuit.nodes
    if len(circuit.atoms(asked)) < WORTHWHILE_FROM:
        return problem
    boxes = own_boxes(problem)
    others = [each for each in problem.constraints if not (_is_plain(each) and abs(literals_of(each)[0]) in boxes)]
    roots = [*asked, *(literal for each in others for literal in literals_of(each))]
    cone = circuit.cone(roots)
    readers = Counter(
        abs(literal) for literals in (roots, *(nodes[node] or () for node in cone)) for literal in literals
    )
    for node in cone:
        inputs = nodes[node] or ()
        loose = [literal for literal in inputs if abs(literal) in boxes and readers[abs(literal)] == 1]
        if loose:
            box = _conjunction([signed(boxes[abs(literal)], literal) for literal in loose])
            if len(loose) == len(inputs):
                nodes[node], boxes[node] = None, box
            else:  # the first of them now stands for all
                nodes[node], boxes[abs(loose[0])] = tuple(sorted(set(inputs) - set(loose[1:]))), signed(box, loose[0])
    if tuple(nodes) == problem.nodes:
        return problem
    weights = [Conditional(atom, TRUE, *boxes[atom]) for atom in circuit.atoms(roots) if atom in boxes]
    return problem._replace(nodes=tuple(nodes), constraints=(*others, *weights))


def own_boxes(problem: Problem) -> dict[int, Box]:
    """Each atom's interval under its weights without a condition, unless they clash."""
    boxes: dict[int, Box] = {node: (0, 1) for node, inputs in enumerate(problem.nodes) if inputs is None}
    for each in problem.constraints:
        if isinstance(each, Conditional) and _is_plain(each) and abs(each.then) in boxes:
            boxes[abs(each.then)] = narrowed(boxes[abs(each.then)], each)
    return {atom: box for atom, box in boxes.items() if box[0] <= box[1]}


def narrowed(box: Box, weight: Conditional) -> Box:
    """An atom's interval, after a weight on it or on its negation."""
    lower, upper = signed((weight.lower, weight.upper), weight.then)
    return max(lower, box[0]), min(upper, box[1])


def signed(box: Box, literal: int) -> Box:
    return box if literal > 0 else (1 - box[1], 1 - box[0])


def _is_plain(statement: Constraint) -> bool:
    return isinstance(statement, Conditional) and statement.given == TRUE and not statement.usually


def _conjunction(boxes: Sequence[Box]) -> Box:
    return max(ZERO, total(lower for lower, _ in boxes) - len(boxes) + 1), min(upper for _, upper in boxes)
