"""Exact bounds when all the atoms are independent and each has only an interval of its own.

A probability is then linear in each atom's, so its extremes, and those of a ratio, lie at the ends of
the intervals. On a decision diagram, letting every node pick its own end gives a bound; it is attained
once the nodes of each atom agree, as they do at once for a fault tree without negation.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from kb.deadline import Deadline
from kb.graphs import reachable
from kb.ground.circuit import FALSE, TRUE, Circuit, Nodes
from kb.ground.problem import Independent, Problem
from kb.numbers import Number
from reasoner.independence.diagram import Diagrams
from reasoner.linear.frechet import Box

Pair = tuple[int, int]  # the diagrams of the target and of the condition


def closed_boxes(problem: Problem, private: Mapping[int, Mapping[int, Box]]) -> dict[int, Box] | None:
    """The interval of each atom, if the problem is nothing but outright independence and those intervals."""
    statements = [statement for statement in problem.constraints if isinstance(statement, Independent)]
    atoms = [node for node, inputs in enumerate(problem.nodes) if inputs is None]
    if len(statements) == 1 and statements[0].given == TRUE and all(atom in private for atom in atoms):
        weighed = (each for each in problem.constraints if each is not statements[0])
        if all(abs(getattr(each, "then", 0)) in private and each.given == TRUE for each in weighed):  # type: ignore[union-attr]
            return {atom: private[atom][TRUE] for atom in atoms}
    return None


def extremes(
    nodes: Nodes, target: int, conditions: Sequence[int], boxes: Mapping[int, Box], deadline: Deadline
) -> tuple[Fraction, Fraction] | None:
    """The least and greatest P(target | conditions), or None if the conditions cannot hold."""
    circuit = Circuit(nodes)
    given = circuit.all_of(conditions)
    return Product(Diagrams(circuit, [target, given], deadline), target, given, deadline).extremes(boxes)


class Product:
    def __init__(self, diagrams: Diagrams, target: int, given: int, deadline: Deadline) -> None:
        self._atoms, self._deadline = diagrams.atoms, deadline
        self._root: Pair = diagrams.of(target), diagrams.of(given)
        splits = {}

        def below(pair: Pair) -> Sequence[Pair]:
            deadline.check()
            if pair[1] == FALSE or (split := diagrams.split(*pair))[0] == math.inf:
                return ()
            splits[pair] = split
            return split[1:]

        self._ends = [pair for pair in reachable([self._root], below) if pair not in splits]
        self._steps = sorted(
            ((int(level), pair, low, high) for pair, (level, low, high) in splits.items()), reverse=True
        )

    def extremes(self, by_atom: Mapping[int, Box]) -> tuple[Fraction, Fraction] | None:
        boxes = [by_atom[atom] for atom in self._atoms]
        if not self._minimum(boxes, -1, -1)[0]:
            return None
        return self._least_ratio(boxes, TRUE), 1 - self._least_ratio(boxes, FALSE)

    def _least_ratio(self, boxes: list[Box], side: int) -> Fraction:
        """Dinkelbach's method: while P(target, given) - ratio * P(given) can be negative, lower the ratio."""
        ratio = Fraction(1)
        while True:
            payoffs = (1 - ratio, -ratio) if side == TRUE else (-ratio, 1 - ratio)
            value, corner = self._minimum(boxes, *payoffs)
            if not value:
                return ratio
            ratio += Fraction(value) / self._relax(corner, 1, 1)[0]

    def _minimum(self, boxes: list[Box], if_true: Number, if_false: Number) -> tuple[Number, list[Box]]:
        """The least expected payoff under the condition, if negative, and the corner that gives it."""
        best: tuple[Number, list[Box]] = 0, boxes
        pending = [boxes]
        while pending:
            boxes = pending.pop()
            value, wishes = self._relax(boxes, if_true, if_false)
            if value >= best[0]:
                continue
            torn = min((level for level, ends in enumerate(wishes) if len(ends) > 1), default=None)
            if torn is None:
                best = value, [(box[max(ends, default=0)],) * 2 for box, ends in zip(boxes, wishes, strict=True)]
            else:
                pending += [[*boxes[:torn], (end, end), *boxes[torn + 1 :]] for end in boxes[torn]]
        return best

    def _relax(self, boxes: list[Box], if_true: Number, if_false: Number) -> tuple[Number, list[set[int]]]:
        """The least expected payoff when each node picks its own end, and the ends picked for each atom."""
        values = {pair: 0 if pair[1] == FALSE else if_true if pair[0] == TRUE else if_false for pair in self._ends}
        wishes: list[set[int]] = [set() for _ in boxes]
        for level, pair, low, high in self._steps:
            self._deadline.check()
            gain, box = values[high] - values[low], boxes[level]
            values[pair] = values[low] + gain * box[gain < 0]
            if gain and box[0] != box[1]:
                wishes[level].add(gain < 0)
        return values[self._root], wishes
