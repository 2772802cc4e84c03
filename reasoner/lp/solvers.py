"""The choice of who solves a linear program. Each solver is loaded only when it is needed."""

from reasoner.lp.program import LinearProgram, Solution
from reasoner.workspace import Workspace

# z3's `Optimize` beats loading HiGHS up to about this many coefficients.
Z3_COEFFICIENTS = 120


def solve(program: LinearProgram, workspace: Workspace) -> Solution:
    small = len(program.rows) < Z3_COEFFICIENTS and sum(map(len, program.rows)) <= Z3_COEFFICIENTS
    if workspace.solver == "z3" or (small and workspace.solver == "auto"):
        from reasoner.lp import smt

        return smt.solve(program, workspace)
    from reasoner.lp.highs import Highs

    return Highs(program, workspace.deadline).solve()
