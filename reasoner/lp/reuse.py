"""Solving a small program at the vertex that solved another of its shape, as for individuals who differ in rates."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from kb.deadline import Deadline
from reasoner.lp.gaussian import fraction, rational, solve_equations
from reasoner.lp.program import LinearProgram, Solution, dot


class Vertex(NamedTuple):
    """Which variables of a solution and of its dual are not 0, and which of their constraints are tight."""

    columns: Collection[int]
    tight_rows: Collection[int]
    rows: Collection[int]
    tight_columns: Collection[int]

    @classmethod
    def of(cls, program: LinearProgram, solution: Solution) -> Vertex:
        _, primal, dual = solution
        tight = [at for at, terms in enumerate(program.rows) if dot(terms, primal) == program.rhs.get(at, 0)]
        free = [at for at, terms in enumerate(program.columns()) if dot(terms, dual) == program.cost.get(at, 0)]
        return cls(set(primal), tight, set(dual), free)

    def solution(self, program: LinearProgram, deadline: Deadline) -> Solution | None:
        """None unless it is optimal here too."""
        found = []
        for lines, sides, tight, unknowns in (
            (program.rows, program.rhs, self.tight_rows, self.columns),
            (program.columns(), program.cost, self.tight_columns, self.rows),
        ):
            equations = (
                ({at: rational(c) for at, c in lines[line].items() if at in unknowns}, rational(sides.get(line, 0)))
                for line in tight
            )
            if (values := solve_equations(equations, deadline)) is None:
                return None
            found.append(values)
        primal, dual = ({at: fraction(value) for at, value in values.items()} for values in found)
        try:
            return program.proved(primal, dual)
        except ArithmeticError:
            return None
