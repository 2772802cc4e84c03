"""Exact linear algebra, and the reuse of vertices."""

import random
from fractions import Fraction

import pytest

from kb.deadline import Deadline, OutOfTime
from reasoner.lp import gaussian, smt
from reasoner.lp.highs import Highs
from reasoner.lp.program import LinearProgram, dot
from reasoner.lp.solvers import solve
from reasoner.workspace import Workspace
from tests import oracle
from tests.support import seeds


def dense_equations(rng, digits, height, width, rank):
    """Equations that have a solution, of which the later ones are sums of the earlier."""
    lines = [[rng.randrange(-(10**digits), 10**digits) for _ in range(width + 1)] for _ in range(rank)]
    lines += [list(map(sum, zip(*rng.sample(lines, 3), strict=True))) for _ in range(height - rank)]
    return [({at: value for at, value in enumerate(line[:-1]) if value}, line[-1]) for line in lines]


@pytest.mark.parametrize("seed", seeds(12))
def test_lifting_solves_dense_equations_of_any_rank(seed, monkeypatch):
    monkeypatch.setattr(gaussian, "AT_ONCE", 0)
    rng = random.Random(seed)
    equations = dense_equations(rng, rng.choice([1, 30]), *rng.choice([(16, 16, 16), (18, 16, 14), (15, 20, 15)]))
    values = gaussian.solve_equations([(dict(terms), side) for terms, side in equations], Deadline())
    values = {at: gaussian.fraction(value) for at, value in values.items()}
    assert all(dot(terms, values) == side for terms, side in equations)
    contradicting = [*equations, (dict(equations[0][0]), equations[0][1] + 1)]
    assert gaussian.solve_equations(contradicting, Deadline()) is None


def test_equations_with_very_long_numbers_hear_the_deadline():
    deadline = Deadline()
    with pytest.raises(OutOfTime), deadline.within_steps(20):
        gaussian.solve_equations(dense_equations(random.Random(0), 5000, 30, 30, 30), deadline)


def test_programs_of_one_shape_reuse_vertices_and_stay_right(monkeypatch):
    rng, workspace, calls, by_z3 = random.Random(0), Workspace(), [], smt.solve
    monkeypatch.setattr(smt, "solve", lambda *arguments: calls.append(1) or by_z3(*arguments))
    for _ in range(60):
        weights = [Fraction(rng.randint(1, 99), 100) for _ in "abc"]
        signs = [(1, 1, 0, 0), (1, 0, 1, 0), (0, 1, 1, 1)]
        rows = [[sign - weight / 2 for sign in line] for line, weight in zip(signs, weights, strict=True)]
        program = LinearProgram(4, [dict(enumerate(row)) for row in rows], cost={0: 1, 1: 1, 2: 1})
        program.normalise(dict.fromkeys(range(4), 1))
        assert solve(program, workspace).value == oracle.minimise([1, 1, 1, 0], rows, [1] * 4)
    assert len(calls) < 20


@pytest.mark.parametrize("seed", seeds(10))
def test_other_costs_start_from_the_last_optimum_and_stay_right(seed, monkeypatch):
    rng, workspace, starts, start_from = random.Random(seed), Workspace(solver="highs"), [], Highs.start_from
    monkeypatch.setattr("reasoner.lp.solvers.RESTARTED_FROM", 0)
    monkeypatch.setattr(Highs, "start_from", lambda *arguments: starts.append(start_from(*arguments)))
    rows = [[rng.choice([0, 1, 2, -1, -3]) for _ in range(8)] for _ in range(5)]
    for _ in range(3):
        cost = [rng.randint(0, 1) for _ in range(8)]
        program = LinearProgram(8, [{j: c for j, c in enumerate(row) if c} for row in rows], cost=dict(enumerate(cost)))
        program.normalise(dict.fromkeys(range(8), 1))
        wanted = oracle.minimise(cost, rows, [1] * 8)
        assert program.proved(*solve(program, workspace)[1:]).value == (2 if wanted is None else wanted)
    assert len(starts) == 2
