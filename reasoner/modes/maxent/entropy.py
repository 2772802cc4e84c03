"""The distribution of greatest entropy, on a junction tree.

Whether it exists, and which cells the statements force to 0, is settled exactly. Only the scaling of
the remaining cells is done in floating point.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

from kb.ground.circuit import image
from kb.ground.problem import Conditional, Problem
from kb.stages import stage
from reasoner.decomposition.junction_tree import junction_tree
from reasoner.decomposition.tables import Table
from reasoner.decomposition.triangulation import TooWide
from reasoner.linear import bounds
from reasoner.linear.local_polytope import TreeProgram
from reasoner.linear.theory import Theory, pose
from reasoner.lp.program import LinearProgram
from reasoner.lp.solvers import solve as solve_program
from reasoner.modes.maxent.scaling import Scaling, log_sum
from reasoner.outcome import (
    APPROXIMATE,
    IMPOSSIBLE,
    INCONSISTENT,
    PARTIAL,
    UNSUPPORTED,
    USUALLY_AT_LEAST,
    ZERO,
    Outcome,
    out_of_time,
)
from reasoner.workspace import Workspace

WIDTH = 16  # two-valued atoms in one table
MOST_CELLS = 4 << WIDTH
MOST_ASSIGNMENTS = 1 << 14
INTERIOR_FROM = 300  # cells; below it the exact program is quicker than loading the interior-point method
NEARLY_CLASHING = "these weights so nearly clash that rounding would show; the answer lies inside these"


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    theory, target, given, _ = pose(problem := _numeric(problem), workspace)
    goal = theory.circuit.both(target, given), theory.circuit.both(-target, given)
    shares = _shares(theory, goal, [0b10, 0b01], workspace)
    if isinstance(shares, Outcome):
        return _from_bounds(bounds.solve(problem, workspace)) if shares.status == PARTIAL else shares
    no, yes = shares.get(0b10, ZERO), shares.get(0b01, ZERO)
    probability = yes if yes < no else 1 - no
    return Outcome(APPROXIMATE, probability, probability)


def joint(problem: Problem, literals: Sequence[int], workspace: Workspace) -> dict[int, Fraction] | Outcome:
    """The probability of each assignment of the literals that can occur, before any evidence. Bit k is literal k."""
    theory, _, _, images = pose(_numeric(problem)._replace(evidence=tuple(literals)), workspace)
    return _shares(theory, [image(literal, images) for literal in literals], None, workspace)


def _numeric(problem: Problem) -> Problem:
    numeric = [
        Conditional(each.then, each.given, USUALLY_AT_LEAST, 1)
        if isinstance(each, Conditional) and each.usually
        else each
        for each in problem.constraints
    ]
    return problem._replace(constraints=tuple(numeric))


def _shares(
    theory: Theory, events: Sequence[int], assignments: Sequence[int] | None, workspace: Workspace
) -> dict[int, Fraction] | Outcome:
    """The probability of each of these assignments of the events, or of all, given that one of them holds."""
    if theory.independent:
        return Outcome(UNSUPPORTED, note="`maxent` cannot honour independence", noted=(theory.independent[0],))
    if overlapping := theory.overlapping:
        return Outcome(UNSUPPORTED, note="`maxent` cannot honour focal sets that overlap", noted=(overlapping[0],))
    system, deadline = theory.system, workspace.deadline
    scopes = [*(row.events for row in system.rows.values()), events]
    try:
        tree = junction_tree(system.circuit, system.certain.values(), scopes, MOST_CELLS, deadline, pruned=True)
    except TooWide as wide:
        limit = f"its limit is {MOST_CELLS:,} cells in all, as in four tables of width {WIDTH}"
        return Outcome(UNSUPPORTED, note=f"`maxent` needs tables of width {wide.width} or more here; {limit}")
    if not _drop_forced_zeros(TreeProgram(system, tree, workspace), workspace):
        return Outcome(INCONSISTENT)
    by_assignment = _cells_by_assignment(tree.tables[home := tree.home(events)], events)
    possible = [each for each in assignments or sorted(by_assignment) if each in by_assignment]
    if len(possible) < 2:
        return {possible[0]: Fraction(1)} if possible else Outcome(IMPOSSIBLE)
    if len(possible) > MOST_ASSIGNMENTS:
        note = f"chance rules tell apart {len(possible):,} cases here; the limit for `maxent` is {MOST_ASSIGNMENTS:,}"
        return Outcome(UNSUPPORTED, note=note)
    with stage("iterative scaling", tables=len(tree.tables), rows=len(system.rows)):
        logs = Scaling(tree, system.rows.values(), deadline).log_odds(home, [by_assignment[at] for at in possible])
    if logs is None:
        return out_of_time(note=NEARLY_CLASHING)
    return dict(zip(possible, map(_exponential, logs - log_sum(logs)), strict=True))


def _cells_by_assignment(table: Table, events: Sequence[int]) -> dict[int, list[int]]:
    assignments, cells = [0] * table.allowed.bit_count(), dict[int, list[int]]()
    for bit, event in enumerate(events):
        for rank in table.ranks(event):
            assignments[rank] |= 1 << bit
    for rank, assignment in enumerate(assignments):
        cells.setdefault(assignment, []).append(rank)
    return cells


def _exponential(power: float) -> Fraction:
    """To 12 digits, however small. Every setting is given, since the defaults are the host program's to change."""
    digits = Context(12, ROUND_HALF_EVEN, Emin=MIN_EMIN, Emax=MAX_EMAX, clamp=0, traps=[])
    return Fraction(digits.exp(Decimal.from_float(power)))


def _from_bounds(tight: Outcome) -> Outcome:
    """When floating point fails, the tight bounds may still pin the answer down."""
    lower, upper = tight.lower or ZERO, tight.upper or ZERO
    if upper - lower <= min(lower, 1 - upper) / 10**6:
        return Outcome(APPROXIMATE, lower, lower)
    return out_of_time(lower, upper, NEARLY_CLASHING)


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
