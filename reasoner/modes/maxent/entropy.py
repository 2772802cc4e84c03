"""The distribution of greatest entropy, on a junction tree.

Whether it exists, and which cells the statements force to 0, is settled exactly. Only the scaling of
the remaining cells is done in floating point.
"""

from __future__ import annotations

from decimal import Context, Decimal
from fractions import Fraction

from kb.ground.problem import Conditional, Problem
from reasoner.decomposition.junction_tree import junction_tree
from reasoner.decomposition.triangulation import TooWide
from reasoner.linear import bounds
from reasoner.linear.local_polytope import TreeProgram
from reasoner.linear.theory import pose
from reasoner.lp.program import LinearProgram
from reasoner.lp.solvers import solve as solve_program
from reasoner.modes.maxent.scaling import Scaling
from reasoner.outcome import (
    APPROXIMATE,
    IMPOSSIBLE,
    INCONSISTENT,
    UNSUPPORTED,
    USUALLY_AT_LEAST,
    ZERO,
    Outcome,
    out_of_time,
)
from reasoner.workspace import Workspace

WIDTH = 16  # two-valued atoms in one table
MOST_CELLS = 4 << WIDTH
INTERIOR_FROM = 300  # cells; below it the exact program is quicker than loading the interior-point method


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    numeric = [
        Conditional(each.then, each.given, USUALLY_AT_LEAST, 1)
        if isinstance(each, Conditional) and each.usually
        else each
        for each in problem.constraints
    ]
    problem = problem._replace(constraints=tuple(numeric))
    theory, target, given, _ = pose(problem, workspace)
    if theory.independent:
        return Outcome(UNSUPPORTED, note="`maxent` cannot honour independence", noted=(theory.independent[0],))
    if theory.overlapping:
        return Outcome(
            UNSUPPORTED, note="`maxent` cannot honour focal sets that overlap", noted=(theory.overlapping[0],)
        )
    system, goal = theory.system, (theory.circuit.both(target, given), theory.circuit.both(-target, given))
    scopes = [*(row.events for row in system.rows.values()), goal]
    try:
        tree = junction_tree(
            system.circuit, system.certain.values(), scopes, MOST_CELLS, workspace.deadline, pruned=True
        )
    except TooWide as wide:
        limit = f"its limit is {MOST_CELLS:,} cells in all, as in four tables of width {WIDTH}"
        return Outcome(UNSUPPORTED, note=f"`maxent` needs tables of width {wide.width} or more here; {limit}")
    if not _drop_forced_zeros(TreeProgram(system, tree, workspace), workspace):
        return Outcome(INCONSISTENT)
    table = tree.tables[home := tree.home(goal)]
    yes, no = map(table.ranks, goal)
    if not yes or not no:
        return Outcome(APPROXIMATE, Fraction(bool(yes)), Fraction(bool(yes))) if yes or no else Outcome(IMPOSSIBLE)
    log_odds = Scaling(tree, system.rows.values(), workspace.deadline).log_odds(home, yes, no)
    if log_odds is None:
        return _from_bounds(bounds.solve(problem, workspace))
    digits = Context(prec=12, Emin=-(10**9))
    smaller = Fraction(digits.divide(1, 1 + digits.exp(Decimal(abs(log_odds)))))
    probability = smaller if log_odds < 0 else 1 - smaller
    return Outcome(APPROXIMATE, probability, probability)


def _from_bounds(tight: Outcome) -> Outcome:
    """When floating point fails, the tight bounds may still pin the answer down."""
    lower, upper = tight.lower or ZERO, tight.upper or ZERO
    if upper - lower <= min(lower, 1 - upper) / 10**6:
        return Outcome(APPROXIMATE, lower, lower)
    return out_of_time(
        lower, upper, "these weights so nearly clash that rounding would show; the answer lies inside these"
    )


def _drop_forced_zeros(program: TreeProgram, workspace: Workspace) -> bool:
    """Disallow each cell that has no weight in any solution. False if that is all of them."""
    if program.offsets[-1] >= INTERIOR_FROM and program.interior:
        return True
    tables = program.tree.tables
    rows, _, starts = program.program(range(len(tables)))
    # Each cell's weight is a counted part, at most 1, and a rest. Solutions add up, so all that can count do.
    width = rows.width
    counting = LinearProgram(2 * width, cost=dict.fromkeys(range(width), -1), equal=rows.equal)
    counting.rows = [terms | {width + column: value for column, value in terms.items()} for terms in rows.rows]
    for column in range(width):
        counting.add_row({column: -1}, False, -1)
    positive = solve_program(counting, workspace).primal if width else {}
    for at, table in enumerate(tables):
        kept = [cell for column, cell in enumerate(table.cells(), starts[at]) if column in positive]
        table.restrict(table.variables, kept)
    return bool(positive)
