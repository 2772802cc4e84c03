"""The choice of who solves a linear program. Each solver is loaded only when it is needed."""

from typing import Any

from reasoner.lp.program import LinearProgram, Solution
from reasoner.workspace import Workspace

# z3's `Optimize` beats loading HiGHS up to about this many coefficients.
Z3_COEFFICIENTS = 120
REUSED_FROM, MOST_VERTICES = 8, 6
RESTARTED_FROM = 500  # rows


class _Earlier:
    def __init__(self) -> None:
        self.count, self.vertices = 0, list[Any]()


def solve(program: LinearProgram, workspace: Workspace) -> Solution:
    small = len(program.rows) < Z3_COEFFICIENTS and sum(map(len, program.rows)) <= Z3_COEFFICIENTS
    if workspace.solver == "z3":
        return _by_z3(program, workspace)
    if small and workspace.solver == "auto":
        return _by_earlier_vertex(program, workspace)
    return _by_highs(program, workspace)


def _by_highs(program: LinearProgram, workspace: Workspace) -> Solution:
    """The two bounds of a query differ only in their costs, so a long way to a feasible vertex is made once."""
    from reasoner.lp.highs import Highs

    highs = Highs(program, workspace.deadline)
    if vertex := workspace.vertices.peek(highs.fingerprint):
        highs.start_from(vertex)
    solution = highs.solve()
    if len(program.rows) >= RESTARTED_FROM and not highs.is_wide:  # there, interior points beat even a warm simplex
        workspace.vertices.get(highs.fingerprint, highs.vertex)
    return solution


def _by_z3(program: LinearProgram, workspace: Workspace) -> Solution:
    from reasoner.lp import smt

    return smt.solve(program, workspace)


def _by_earlier_vertex(program: LinearProgram, workspace: Workspace) -> Solution:
    """Once z3 has solved several programs of one shape, their vertices are tried first."""
    shape = program.width, tuple(program.cost), tuple(map(tuple, program.rows))
    earlier = workspace.vertices.get(shape, _Earlier)
    earlier.count += 1
    if earlier.count < REUSED_FROM:
        return _by_z3(program, workspace)
    from reasoner.lp.reuse import Vertex

    vertices = earlier.vertices
    for at, vertex in enumerate(vertices):
        if solution := vertex.solution(program, workspace.deadline):
            vertices.insert(0, vertices.pop(at))
            return solution
    solution = _by_z3(program, workspace)
    vertices[:] = [Vertex.of(program, solution), *vertices[: MOST_VERTICES - 1]]
    return solution
