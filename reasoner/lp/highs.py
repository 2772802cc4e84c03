"""Large linear programs: HiGHS proposes a basis in floating point, and rational arithmetic has the last word.

If the basis is not quite optimal, its exact errors are magnified into a new program that HiGHS solves
from the same basis (iterative refinement). If that stalls, the remaining pivots are made exactly.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from threading import Event
from typing import Any

import highspy
import numpy as np

from kb.deadline import Deadline
from kb.numbers import Number
from reasoner.lp.floats import Array, FloatRows, float_rows, magnitude, shifted
from reasoner.lp.program import LinearProgram, Solution
from reasoner.lp.simplex import Basis, SingularBasis
from reasoner.native import stoppable

BASIC, AT_BOUND = highspy.HighsBasisStatus.kBasic, highspy.HighsBasisStatus.kLower
LARGEST = 36  # magnified bounds and costs are cut off at this power of two
ERROR_SIZE = 10  # the power of two to which errors are magnified
PRIMAL = 4  # the simplex strategy that suits a feasible start
DEVEX = 1  # exact edge weights take longer to set up than a round of refinement
MOST_BOOST = 14
INTERIOR_FROM = 5000  # columns from which interior points and crossover beat the simplex, if rows are fewer
OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "small_matrix_value": 1e-12,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}


class Highs:
    """Row i is divided by 2**shifts[i]; by default, so as to suit the coefficients that it has now."""

    def __init__(self, program: LinearProgram, deadline: Deadline, shifts: list[int] | None = None, **options: Any):
        self._program, self._deadline, self._stopped = program, deadline, Event()
        rows = float_rows(program.rows, shifts)
        self._shifts = rows.shifts
        # Small coefficients make small values, so all are magnified to keep them clear of the tolerances.
        self._boost = min(MOST_BOOST, -int(np.log2(abs(rows.values[rows.values != 0]).min(initial=1))))
        self.is_wide = program.width >= max(INTERIOR_FROM, 1.1 * len(program.rows))
        self._model = self._new_model({"solver": "ipm"} | options if self.is_wide else options)
        cost, lower, upper = np.zeros(program.width), np.zeros(len(program.rows)), np.full(len(program.rows), np.inf)
        cost[list(program.cost)] = [shifted(value, 0) for value in program.cost.values()]
        lower[list(program.rhs)] = [shifted(value, rows.shifts[at] - self._boost) for at, value in program.rhs.items()]
        upper[list(program.equal)] = lower[list(program.equal)]
        _fill(self._model, cost, rows, lower, upper)
        self.fingerprint = hash(tuple([each.tobytes() for each in (*rows[:3], lower, upper)])), program.width

    def vertex(self) -> Any:
        """Where the last run ended, which is feasible for any program with the same `fingerprint`."""
        return self._model.getBasis()

    def start_from(self, vertex: Any) -> None:
        self._model.setOptionValue("simplex_strategy", PRIMAL)
        self._model.setBasis(vertex)

    def add_columns(self, columns: Sequence[Mapping[int, Number]], costs: Sequence[int]) -> None:
        """Take in columns that were added to the program."""
        rows = np.array([at for column in columns for at in column], np.int32)
        values = [shifted(value, self._shifts[at]) for column in columns for at, value in column.items()]
        starts, count = np.cumsum([0, *map(len, columns)], dtype=np.int32), len(columns)
        bounds = np.zeros(count), np.full(count, np.inf)
        self._model.addCols(count, np.array(costs, float), *bounds, len(rows), starts, rows, np.array(values))

    def estimate(self) -> tuple[float, Array, Array]:
        """In floating point: the optimum, the columns up to a factor, and multipliers for the scaled rows."""
        self._run(self._model)
        solution = self._model.getSolution()
        return (
            self._model.getObjectiveValue() / 2**self._boost,
            np.array(solution.col_value),
            np.array(solution.row_dual),
        )

    def solve(self) -> Solution:
        self._run(self._model)
        try:
            basis = self._refined(self._basis(self._model))
            if basis.infeasible() or basis.improving():
                basis.pivot_to_optimum()
        except SingularBasis:
            basis = Basis(self._program, set(), set(), self._deadline)
            basis.pivot_to_optimum()
        return basis.solution()

    def _new_model(self, options: Mapping[str, Any]) -> Any:
        model, stopped = highspy.Highs(), self._stopped
        for name, value in {**OPTIONS, **options}.items():
            model.setOptionValue(name, value)
        for callback in (model.cbSimplexInterrupt, model.cbIpmInterrupt):
            callback.subscribe(lambda event: event.interrupt() if stopped.is_set() else None)
        return model

    def _run(self, model: Any) -> None:
        """If HiGHS fails twice it leaves no valid basis, and the exact pivots start from scratch."""
        for _ in range(2):
            model.setOptionValue("time_limit", model.getRunTime() + min(self._deadline.remaining, 1e9) + 0.02)
            status = stoppable(model.run, self._stopped.set, self._deadline)
            self._deadline.check()
            if status != highspy.HighsStatus.kError and model.getBasis().valid:
                return
            model.clearSolver()
            model.setOptionValue("presolve", "off")  # it may have been misled by rounding
            model.setOptionValue("solver", "simplex")

    def _basis(self, model: Any) -> Basis:
        """A model may have explicit slacks, one for each row, after the program's columns."""
        statuses, width = model.getBasis(), self._program.width  # getBasicVariables can crash after presolve
        if not statuses.valid:
            return Basis(self._program, set(), set(), self._deadline)
        basic = {at for at, status in enumerate(statuses.col_status) if status == BASIC}
        tight = {at for at, status in enumerate(statuses.row_status) if status != BASIC and width + at not in basic}
        return Basis(self._program, {at for at in basic if at < width}, tight, self._deadline)

    def _refined(self, basis: Basis) -> Basis:
        model, best, failures = None, (np.inf, np.inf), 0
        while (errors := (self._error(basis.infeasible(), 1), self._error(basis.improving(), -1))) != (None, None):
            sizes = [-np.inf if error is None else error for error in errors]
            failures = 0 if sizes[0] < best[0] or sizes[1] < best[1] else failures + 1
            best = min(sizes[0], best[0]), min(sizes[1], best[1])
            if failures > 2:
                break
            model = model or self._slack_model()
            self._magnify(model, basis, *errors)
            self._run(model)
            try:
                basis = self._basis(model) if model.getBasis().valid else basis
            except SingularBasis:
                break
        return basis

    def _unit(self, variable: int) -> int:
        return 0 if variable >= 0 else self._shifts[~variable]

    def _error(self, faults: Mapping[int, Any], side: int) -> int | None:
        return max((magnitude(value) - side * self._unit(at) for at, value in faults.items()), default=None)

    def _slack_model(self) -> Any:
        """The program with a column for each slack, since refinement gives slacks a cost."""
        program, model = self._program, self._new_model({"presolve": "off", "simplex_dual_edge_weight_strategy": DEVEX})
        rows, height = float_rows(program.rows, self._shifts), len(program.rows)
        _fill(model, np.zeros(program.width), rows, np.zeros(height), np.zeros(height))
        each = np.arange(height, dtype=np.int32)
        model.addCols(
            height, np.zeros(height), np.zeros(height), np.zeros(height), height, each, each, -np.ones(height)
        )
        return model

    def _magnify(self, model: Any, basis: Basis, primal_error: int | None, dual_error: int | None) -> None:
        """Centre the model on the basis's solution, at scales where its errors are plain to see."""
        program = self._program
        width, count = program.width, program.width + len(program.rows)
        primal_shift, dual_shift = (0 if error is None else error - ERROR_SIZE for error in (primal_error, dual_error))
        lower, upper, cost = np.zeros(count), np.full(count, np.inf), np.zeros(count)
        for at, value in basis.values.items():
            lower[at if at >= 0 else width + ~at] = -shifted(value, primal_shift + self._unit(at), LARGEST)
        for at, value in basis.reduced.items():
            if ~at not in program.equal:
                cost[at if at >= 0 else width + ~at] = shifted(value, dual_shift - self._unit(at), LARGEST)
        fixed = [width + at for at in program.equal]
        upper[fixed] = lower[fixed]
        everything = np.arange(count, dtype=np.int32)
        model.changeColsBounds(count, everything, lower, upper)
        model.changeColsCost(count, everything, cost)
        start = highspy.HighsBasis()
        slacks = [AT_BOUND if at in basis.tight else BASIC for at in range(len(program.rows))]
        start.col_status = [BASIC if at in basis.columns else AT_BOUND for at in range(width)] + slacks
        start.row_status = [AT_BOUND] * len(program.rows)
        model.setBasis(start)


def _fill(model: Any, cost: Array, rows: FloatRows, lower: Array, upper: Array) -> None:
    width, nothing = len(cost), np.array([], np.int32)
    model.addCols(width, cost, np.zeros(width), np.full(width, np.inf), 0, nothing, nothing, np.array([]))
    model.addRows(len(lower), lower, upper, len(rows.values), rows.starts, rows.columns, rows.values)
