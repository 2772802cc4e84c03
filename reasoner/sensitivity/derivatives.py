"""What a compiled model gives if one row is held at one state, for all rows from one pass back.

Only sums of positive terms are taken, so small results keep their digits and a true 0 comes out as 0.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline, OutOfRoom
from kb.ground.problem import Independent, Problem
from reasoner.independence.blocks import variables_of
from reasoner.independence.compiled.arithmetic import ArithmeticCircuit, Compiled, Pass
from reasoner.independence.compiled.portfolio import compilations
from reasoner.independence.compiled.tables import Listed
from reasoner.independence.factorising import Factorisation, Part
from reasoner.independence.forms import product_form
from reasoner.independence.model import Model, model_of
from reasoner.independence.product import conditioned
from reasoner.independence.search.presolve import at_ends
from reasoner.independence.search.screening import Point
from reasoner.lp.floats import Array
from reasoner.outcome import EXACT, Outcome
from reasoner.workspace import Workspace

FEW = 8  # events or intervals

Event = int | tuple[int, int, int]  # an uncertain atom; or a mechanism, one of its choices, and one of its heads


class Product(NamedTuple):
    """A Problem in product form, with no module merged. The model's first variables are these `parts`."""

    factors: Factorisation
    parts: list[Part]
    model: Model
    compiled: Compiled

    def corners(self) -> list[Point] | None:
        """The vertices that give the lower and the upper bound, if every interval is a coin's with a trend."""
        sides = [at_ends(self.compiled, side).tables for side in (1, -1)]
        points = [[table for table in tables if isinstance(table, Listed) and table.is_point] for tables in sides]
        return points if len(points[0]) == len(sides[0]) else None

    def rows(self) -> Iterator[tuple[int, int, int, int]]:
        """Each table and row that stands for a part or a choice, with the variable and the number of the choice."""
        for table, origin in enumerate(self.compiled.origins):
            for row, choice in enumerate(origin.choices) if origin else ():
                yield table, row, origin.variable, choice  # type: ignore[union-attr]


def is_small(outcome: Outcome, candidates: int) -> bool:
    """Whether to solve for each candidate, so that a model that is checked by hand shows no rounding."""
    return outcome.status == EXACT and candidates <= FEW


def product_of(problem: Problem, workspace: Workspace) -> Product | None:
    if not problem.mechanisms and Independent not in map(type, problem.constraints):
        return None
    if factors := product_form(problem):
        with suppress(OutOfRoom):
            if isinstance(variables := variables_of(factors, problem, workspace), list):
                model = conditioned(model_of(factors.rest, *variables))
                compiled = next(compilations(model, workspace))
                if not any(table.underflows for table in compiled.tables):
                    return Product(factors, [part for part in factors.parts if part.heads], model, compiled)
    return None


class Held(NamedTuple):
    """In proportion to P(target, evidence) and P(not target, evidence), along the first axis.

    `by_state` has them for each table, by row and state, when that row is sure to give that state.
    """

    overall: Array
    by_state: list[Array]


def held(compiled: Compiled, point: Point, deadline: Deadline) -> Held:
    """Raises FloatingPointError if the numbers leave the range of floats."""
    circuit, points = compiled.circuit, [table.point() for table in point]
    with np.errstate(all="raise", under="ignore" if circuit.is_diagram else "raise"):
        both = circuit.evaluate(points, compiled.payoffs.astype(float), deadline)
        if 0 < both.root.min() < 1e-200 or both.root.max() < 1e-200:
            raise FloatingPointError
        sides = [Pass(both.values[[at]], [inside[[at]] for inside in both.insides], both.factors) for at in (0, 1)]
        found = [_held(circuit, side, points, deadline) for side in sides]
    return Held(both.root, [np.array(pair) for pair in zip(*found, strict=True)])


def _held(circuit: ArithmeticCircuit, forward: Pass, points: list[Array], deadline: Deadline) -> list[Array]:
    outsides, found = circuit.outsides(forward, [each[None] for each in points], deadline), []
    passing = np.zeros(len(circuit.steps))  # the paths of a diagram that skip each step
    starts = np.array([step.place.start for step in circuit.steps])
    for number, step in reversed(list(enumerate(circuit.steps))):
        if step.table is not None:
            outside, inside, point = outsides[number][0], forward.insides[number][0], points[step.table]
            slopes = np.zeros(point.shape)
            np.add.at(slopes, step.rows, (outside[:, None] @ inside)[:, 0])
            shares = (slopes * point).sum(1)
            others = np.r_[0, shares[:-1].cumsum()] + np.r_[shares[:0:-1].cumsum()[::-1], 0]
            found.append(slopes + (others + passing[number])[:, None])
            if circuit.is_diagram:
                landing = np.searchsorted(starts, step.inputs[0].ravel(), side="right")
                flows = np.bincount(landing, (outside[0, :, None] * inside[0] * point).ravel(), number + 1)
                passing[:number] += flows[:number].cumsum()
    return found[::-1]


def chances(sums: Array) -> tuple[float, float] | None:
    """Of the target and of its negation, from their two sums. None if the evidence is impossible."""
    yes, no = sums.tolist()
    return (yes / (yes + no), no / (yes + no)) if yes or no else None
