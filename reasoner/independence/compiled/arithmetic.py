"""The arithmetic circuit that both compilers produce, and the passes over it (Darwiche's differential approach).

All values lie in one array, whose first axis runs over a batch. Its first entries are the leaves: 0, 1, and
then the payoffs. Each step sums out one variable: for every context it multiplies some earlier values, and
takes their expectation under the row of a table. The last value is the expected payoff of the whole model.

A batch of two can also be an interval, as its lower and upper ends. Then each context picks its own vertex,
which gives an outer bound.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline
from reasoner.independence.compiled.effort import rounding
from reasoner.independence.compiled.tables import Table
from reasoner.lp.floats import Array

NOTHING, CERTAIN, YES, NO = range(4)  # the leaves of a query
ONLY_ROW = np.zeros(1, int)
RESCALED_BELOW = 2.0**-60
SIGNS = np.array([1, -1])[:, None, None]


class Step(NamedTuple):
    """`inputs` are places of values, and broadcast to `shape`, whose last axis is summed out.

    The first axes are the cases of the variable's parents, each with its entry in `rows`. With no table the sum
    is plain. If `signed`, the first input rests on the payoffs, and may be negative. No other can be.
    """

    inputs: Sequence[Array]
    shape: tuple[int, ...]
    table: int | None
    rows: Array
    place: slice
    signed: bool


class Pass(NamedTuple):
    """`insides` has for each step the product of its inputs, by batch, case of the parents, context and state."""

    values: Array
    insides: list[Array]
    factors: list[float]

    @property
    def root(self) -> Array:
        return self.values[:, self.values.shape[1] - 1]


@dataclass
class ArithmeticCircuit:
    """In a diagram, a path may skip tables. Otherwise each result is used whole and once, and so can be scaled."""

    leaves: int
    is_diagram: bool
    steps: list[Step] = field(default_factory=list)

    @property
    def size(self) -> int:
        return self.steps[-1].place.stop if self.steps else self.leaves

    @cached_property
    def cells(self) -> int:
        return sum([math.prod(step.shape) for step in self.steps])

    @cached_property
    def sources(self) -> list[list[int]]:
        """Unless this is a diagram: the step behind each input of each step, or -1 for leaves."""
        starts = [step.place.start for step in self.steps]
        return [[bisect_right(starts, places.flat[0]) - 1 for places in step.inputs] for step in self.steps]

    @cached_property
    def rounding(self) -> float:
        return rounding(self.cells, len(self.steps))

    def add(
        self, inputs: Sequence[Array], shape: tuple[int, ...], table: int | None, rows: Array, signed: bool
    ) -> Array:
        """Returns the places of the results."""
        place = slice(self.size, self.size + math.prod(shape[:-1]))
        self.steps.append(Step(inputs, shape, table, rows, place, signed))
        return np.arange(place.start, place.stop).reshape(shape[:-1])

    def evaluate(
        self,
        points: Sequence[Array],
        payoffs: Array,
        deadline: Deadline,
        factors: Sequence[float] = (),
        scales: Sequence[int] = (),
    ) -> Pass:
        """The expected payoffs, up to a common factor, under one distribution for each row.

        Floats are multiplied after each step by its entry in `factors`; by default, so as to stay in range.
        Integers come with the `scales` of their tables.
        """

        def mean(table: int, rows: Array, inside: Array) -> Array:
            return inside @ points[table][rows, :, None]

        return self._forward(mean, payoffs, deadline, factors, scales, False)

    def enclose(
        self, tables: Sequence[Table], payoffs: Array, deadline: Deadline, factors: Sequence[float] = ()
    ) -> Pass:
        """Intervals for one vector of payoffs. A diagram's lower ends need no upper ones, so exact ones go without."""
        ends = 1 if self.is_diagram and payoffs.dtype == object else 2

        def extremes(table: int, rows: Array, inside: Array) -> Array:
            return tables[table].least(rows, inside * SIGNS[:ends, None]) * SIGNS[:ends]

        scales = [table.scale for table in tables] if payoffs.dtype == object else ()
        return self._forward(extremes, np.array([payoffs] * ends), deadline, factors, scales, True)

    def outsides(self, forward: Pass, weights: Sequence[Array], deadline: Deadline) -> list[Array]:
        """For each step, the root's derivative by its results. `weights` has a batch of rows for each table."""
        values, batch = forward.values, len(forward.values)
        slopes, found = np.zeros(values.shape), []
        slopes[:, -1] = 1
        for step, factor in zip(self.steps[::-1], forward.factors[::-1], strict=True):
            deadline.check()
            outside = slopes[:, step.place].reshape(batch, len(step.rows), -1, 1) * factor
            found.append(outside[..., 0])
            if not (inner := [at for at in step.inputs if self.is_diagram or at.flat[0] >= self.leaves]):
                continue
            if step.table is not None:
                outside = _times(outside, weights[step.table][:, step.rows, None, :])
            outside = outside.reshape(batch, *step.shape[:-1], -1)
            for places in inner:
                others = [values.take(other, 1) for other in step.inputs if other is not places]
                signed_other = step.signed and places is not step.inputs[0]
                term = _product([*others, outside] if signed_other else [outside, *others], True)
                term = _filled(term, step.shape)
                if spread := tuple([axis + 1 for axis, size in enumerate(step.shape) if places.shape[axis] < size]):
                    term = term.sum(spread)
                if self.is_diagram:
                    for row, own in zip(slopes, term, strict=True):
                        np.add.at(row, places.ravel(), own.ravel())
                else:  # each value is read just once
                    slopes[:, places.ravel()] = term.reshape(batch, -1)
        return found[::-1]

    def _forward(
        self,
        mean: Callable[[int, Array, Array], Array],
        payoffs: Array,
        deadline: Deadline,
        factors: Sequence[float],
        scales: Sequence[int],
        intervals: bool,
    ) -> Pass:
        batch, exact = len(payoffs), payoffs.dtype == object
        done = Pass(values := np.zeros((batch, self.size), payoffs.dtype), [], [])
        # In a diagram all values are over one denominator. Each is a multiple of the scales of the tables above it.
        whole = math.prod(scales) if self.is_diagram else 1
        values[:, CERTAIN], values[:, YES : self.leaves] = whole, payoffs * whole
        for number, step in enumerate(self.steps):
            deadline.check()
            inside = _product([values.take(places, 1) for places in step.inputs], intervals and step.signed)
            inside = _filled(inside, step.shape).reshape(batch, len(step.rows), -1, step.shape[-1])
            result = inside.sum(-1) if step.table is None else mean(step.table, step.rows, inside)
            if exact and self.is_diagram and step.table is not None and scales[step.table] > 1:
                result //= scales[step.table]
            factor = 1.0 if exact or self.is_diagram else factors[number] if factors else rescaling(result)
            values[:, step.place] = (result if factor == 1 else result * factor).reshape(batch, -1)
            done.insides.append(inside)
            done.factors.append(factor)
        return done


def _times(signed: Array, positive: Array) -> Array:
    """For intervals, and for a batch of one."""
    return signed * (np.where(signed < 0, positive[::-1], positive) if len(signed) == 2 else positive)


def _product(factors: Sequence[Array], signed_interval: bool) -> Array:
    if len(factors) == 1:
        return factors[0]
    rest = math.prod(factors[2:], start=factors[1])
    return _times(factors[0], rest) if signed_interval else factors[0] * rest


def _filled(batch: Array, shape: tuple[int, ...]) -> Array:
    if batch.shape[1:] == shape:
        return batch
    filled = np.empty((len(batch), *shape), batch.dtype)
    filled[...] = batch
    return filled


def rescaling(result: Array) -> float:
    largest = abs(result).max()
    return 2.0 ** -max(math.frexp(largest)[1], -900) if 0 < largest < RESCALED_BELOW or largest > 2**60 else 1.0


class Origin(NamedTuple):
    """A table's variable in the model, the choice in each of its first rows, and the outcome in each state."""

    variable: int
    choices: Sequence[int]
    outcomes: Sequence[int]


class Compiled(NamedTuple):
    """`payoffs` marks the leaves where the target holds, and those where it fails. If `complete`, there is no evidence.

    `trends` has for each table 1 or -1 if it is a coin that is known to raise or lower the answer, and otherwise 0.
    `narrowed` may give a part of a block's table that still has the lower bound or, for side -1, the upper.
    """

    circuit: ArithmeticCircuit
    tables: list[Table]
    payoffs: Array
    complete: bool
    trends: Sequence[int] = ()
    origins: Sequence[Origin | None] = ()
    narrowed: Callable[[int, int], Table | None] = lambda table, side: None
