"""Replacing a formula of atoms that stand nowhere else, and have only their own weights, by one atom.

Such a conjunction can have any probability between Fréchet's bounds, and a vote any between Rüger's, and
either can be coupled with the rest in any way. So the tight bounds stay the same, and a wide formula or a
branch of a fault tree costs no more than an atom.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Conditional, Constraint, Problem, literals_of
from kb.numbers import Number, total
from reasoner.boolean.modules import merge_modules
from reasoner.boolean.thresholds import threshold
from reasoner.outcome import ONE, ZERO, Outcome

WORTHWHILE_FROM = 32  # atoms in the query and evidence; with fewer, queries gain more by sharing one theory

Box = tuple[Number, Number]


class Rewriting(NamedTuple):
    """A Problem with the same answer. `origins` has, for each of its statements, those of the caller's behind it."""

    problem: Problem
    origins: Sequence[Collection[int]]

    def restored(self, outcome: Outcome) -> Outcome:
        """With the caller's numbers for its statements."""
        noted = sorted({origin for at in outcome.noted for origin in self.origins[at]})
        support = outcome.support and frozenset(origin for at in outcome.support for origin in self.origins[at])
        return replace(outcome, noted=tuple(noted), support=support)


def rewritten(problem: Problem) -> Rewriting | None:
    """None if there is little to gain."""
    circuit, asked = Circuit(problem.nodes), [problem.target, problem.condition, *problem.evidence]
    if len(circuit.atoms(asked)) < WORTHWHILE_FROM:
        return None
    boxes: dict[int, Box] = {node: (0, 1) for node, inputs in enumerate(problem.nodes) if inputs is None}
    owned = defaultdict(list)
    for index, each in enumerate(problem.constraints):
        if is_plain_weight(each) and isinstance(each, Conditional) and abs(each.then) in boxes:
            boxes[abs(each.then)] = narrowed(boxes[abs(each.then)], each)
            owned[abs(each.then)].append(index)
    boxes = {atom: box for atom, box in boxes.items() if box[0] <= box[1]}
    others = sorted(set(range(len(problem.constraints))).difference(*[owned[atom] for atom in boxes]))
    roots = [*asked, *(literal for at in others for literal in literals_of(problem.constraints[at]))]

    def conjoin(literals: list[int]) -> Box:
        lowers, uppers = zip(*[signed(boxes[abs(literal)], literal) for literal in literals], strict=True)
        return max(ZERO, total(lowers) - len(literals) + 1), min(uppers)

    def count(gate: int) -> Box | None:
        if not (vote := threshold(circuit, gate)):
            return None
        most, most_of_negation = (
            _most_likely([signed(boxes[abs(literal)], literal)[1] for literal in literals], least)
            for literals, least in (vote, vote.negated())
        )
        return 1 - most_of_negation, most

    if not (behind := merge_modules(circuit, roots, boxes, dict.fromkeys(boxes, 0), conjoin, count)):
        return None
    atoms = [atom for atom in circuit.atoms(roots) if atom in boxes]
    statements = *[problem.constraints[at] for at in others], *[Conditional(at, TRUE, *boxes[at]) for at in atoms]
    origins = [[index for old in behind.get(atom, [atom]) for index in owned[old]] for atom in atoms]
    return Rewriting(problem._replace(nodes=circuit.freeze(), constraints=statements), [*zip(others), *origins])


def _most_likely(chances: list[Number], least: int) -> Fraction:
    """Rüger's bound on `least` or more of these events: Markov's inequality, without the likeliest few."""
    sums = list(accumulate(sorted(chances)))[::-1]
    return min(ONE, *[Fraction(sums[omitted], least - omitted) for omitted in range(least)])


def narrowed(box: Box, weight: Conditional) -> Box:
    """An atom's interval, after a weight on it or on its negation."""
    lower, upper = signed((weight.lower, weight.upper), weight.then)
    return max(lower, box[0]), min(upper, box[1])


def signed(box: Box, literal: int) -> Box:
    return box if literal > 0 else (1 - box[1], 1 - box[0])


def is_plain_weight(statement: Constraint) -> bool:
    return isinstance(statement, Conditional) and statement.given == TRUE and not statement.usually
