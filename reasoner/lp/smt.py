"""Small linear programs, on z3. It is handed SMT-LIB text that holds only numbers and names made here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

import z3

from kb.numbers import Number, ratio_text, read_ratio
from reasoner.lp.program import LinearProgram, Solution, Vector
from reasoner.workspace import Workspace


def solve(program: LinearProgram, workspace: Workspace) -> Solution:
    """The optimum by z3's `Optimize`, which is believed because the dual's optimum proves it."""
    rows, rhs = program.rows, program.rhs
    relations = [
        ("=" if index in program.equal else ">=", rows[index], rhs.get(index, 0)) for index in range(len(rows))
    ]
    primal = _optimise("minimize", program.cost, relations, range(program.width), program.width, workspace)
    signed = [index for index in range(len(rows)) if index not in program.equal]
    relations = [("<=", terms, program.cost.get(column, 0)) for column, terms in enumerate(program.columns())]
    dual = _optimise("maximize", rhs, relations, signed, len(rows), workspace)
    return program.proved(primal, dual)


def _optimise(
    sense: str,
    objective: Vector,
    relations: Iterable[tuple[str, Vector, Number]],
    signed: Iterable[int],
    width: int,
    workspace: Workspace,
) -> dict[int, Fraction]:
    script = [f"(declare-const x{column} Real)" for column in range(width)]
    script += [f"(assert (>= x{column} 0.0))" for column in signed]
    script += [f"(assert ({relation} {_sum(terms)} {_number(bound)}))" for relation, terms, bound in relations]
    optimiser = workspace.configured(z3.Optimize(ctx=workspace.z3))
    text = "".join([*script, f"({sense} {_sum(objective)})"])
    if not workspace.decide(lambda: optimiser.from_string(text) or optimiser.check()):  # long numbers are slow to read
        raise ArithmeticError("z3 found no solution to a linear program that has one")
    model = optimiser.model()
    values = {int(name.name()[1:]): read_ratio(model.get_interp(name).as_string()) for name in model.decls()}
    return {column: value for column, value in values.items() if value}


def _sum(terms: Mapping[int, Number]) -> str:
    return f"(+ 0.0 {' '.join(f'(* {_number(value)} x{column})' for column, value in terms.items())})"


def _number(value: Number) -> str:
    text = f"{ratio_text(abs(value.numerator))}.0"
    if value.denominator != 1:
        text = f"(/ {text} {ratio_text(value.denominator)}.0)"
    return f"(- {text})" if value < 0 else text
