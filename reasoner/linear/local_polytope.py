"""Nilsson's program over the local polytope of a junction tree: a column for each allowed cell of each table.

On a long tree the answer usually rests on the tables near the query. Those alone give an outer bound.
Pinning their boundary to one known solution of the whole gives an inner bound. When the two meet, the
query has cost no more than its neighbourhood.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import accumulate

from kb.graphs import reachable
from kb.numbers import Number, total
from kb.stages import stage
from reasoner.decomposition.junction_tree import JunctionTree
from reasoner.linear.joint import Weights, joint_distribution, sample
from reasoner.linear.system import Bracket, Optimum, Steps, System
from reasoner.lp.program import LinearProgram, Solution, ratio
from reasoner.lp.solvers import solve
from reasoner.outcome import ZERO
from reasoner.workspace import Workspace

WINDOWS_FROM = 3000  # columns
FIRST_WINDOW = 12  # tables


class TreeProgram:
    def __init__(self, system: System, tree: JunctionTree, workspace: Workspace) -> None:
        self.tree, self._system, self._workspace = tree, system, workspace
        self.offsets = list(accumulate((table.allowed.bit_count() for table in tree.tables), initial=0))
        self.housed: list[list[int]] = [[] for _ in tree.tables]
        self._neighbours: list[list[int]] = [[] for _ in tree.tables]
        for index, row in system.rows.items():
            self.housed[tree.home(row.events)].append(index)
        for child, table in enumerate(tree.tables):
            if table.parent is not None:
                self._neighbours[child].append(table.parent)
                self._neighbours[table.parent].append(child)

    def minimise(self, target: int, given: int) -> Steps:
        home = self.tree.home([target, given])
        nearest = reachable([home], self._neighbours.__getitem__)
        for window in self._windows(nearest, target, given):
            program, origins, starts = self.program(window)
            columns = partial(self._columns, home, starts[home])
            program.cost.update(dict.fromkeys(sorted(set(columns(target)) & set(columns(given))), 1))
            program.normalise(dict.fromkeys(columns(given), 1))
            with stage("junction-tree program", tables=len(window), columns=program.width, rows=len(program.rows)):
                outer = solve(program, self._workspace)
            multipliers = {origins[at]: price for at, price in outer.dual.items() if at in origins}
            settled = len(window) == len(nearest) or ratio(outer.value) is None
            inner = outer if settled else self._pinned(program, starts) if self.interior else None
            if inner and inner.value == outer.value:
                marginals = partial(self._marginals, inner, home, starts)
                builders = (
                    partial(build, self.tree, marginals, self._workspace.deadline)
                    for build in (joint_distribution, sample)
                )
                return Optimum(ratio(outer.value), multipliers | dict.fromkeys(self._system.certain, ZERO), *builders)
            yield Bracket(outer.value, partial(ratio, inner.value) if inner else None)
        raise AssertionError("the last window is the whole tree")

    def _windows(self, nearest: list[int], *goal: int) -> Iterator[list[int]]:
        size = max(FIRST_WINDOW, 2 * len(self.tree.circuit.atoms(goal)))
        worthwhile = self.offsets[-1] >= WINDOWS_FROM and self._workspace.solver != "z3"
        while worthwhile and size * 5 < len(nearest):
            yield nearest[:size]
            if not self.interior:
                break
            size *= 3
        yield nearest

    def _columns(self, table: int, start: int, event: int) -> list[int]:
        return [start + rank for rank in self.tree.tables[table].ranks(event)]

    def program(self, window: Sequence[int]) -> tuple[LinearProgram, dict[int, int], dict[int, int]]:
        """The rows of these tables; the constraint behind each row; and each table's first column."""
        program, origins, starts, tables = LinearProgram(), {}, {}, self.tree.tables
        for at in window:
            starts[at] = program.width
            program.width += self.offsets[at + 1] - self.offsets[at]
        for at in window:
            self._workspace.deadline.check()
            for index in self.housed[at]:
                events, coefficients, equal = self._system.rows[index]
                terms: dict[int, Number] = {}
                for event, coefficient in zip(events, coefficients, strict=True):
                    for column in self._columns(at, starts[at], event):
                        terms[column] = terms.get(column, 0) + coefficient
                if 0 in terms.values():
                    terms = {column: coefficient for column, coefficient in terms.items() if coefficient}
                origins[program.add_row(terms, equal)] = index
            if (parent := tables[at].parent) in starts:
                links: dict[int, dict[int, Number]] = defaultdict(dict)
                for side, sign in ((at, 1), (parent, -1)):
                    for column, key in enumerate(tables[side].keys(tables[at].separator), starts[side]):
                        links[key][column] = sign
                for terms in links.values():
                    program.add_row(terms, True)
        return program, origins, starts

    @cached_property
    def interior(self) -> list[int] | None:
        """A solution that gives every cell weight, if one is easy to find."""
        from reasoner.lp.analytic_centre import central_solution

        program, _, _ = self.program(range(len(self.tree.tables)))
        return central_solution(program, self._workspace.deadline)

    def _separator(self, one: int, other: int) -> tuple[int, ...]:
        return self.tree.tables[max(one, other)].separator

    def _base(self, table: int) -> Weights:
        assert self.interior
        weights = self.interior[self.offsets[table] : self.offsets[table + 1]]
        whole = sum(weights)
        return {rank: Fraction(weight, whole) for rank, weight in enumerate(weights)}

    def _pinned(self, program: LinearProgram, starts: dict[int, int]) -> Solution:
        """Make each separator on the boundary a multiple of what it is in the interior solution."""
        for inside, start in starts.items():
            for outside in self._neighbours[inside]:
                if outside not in starts:
                    scale, base = program.add_column(), self._base(inside)
                    links: dict[int, dict[int, Number]] = defaultdict(dict)
                    for rank, key in enumerate(self.tree.tables[inside].keys(self._separator(inside, outside))):
                        links[key][start + rank] = 1
                        links[key][scale] = links[key].get(scale, 0) - base[rank]
                    for terms in links.values():
                        program.add_row(terms, True)
        return solve(program, self._workspace)

    def _marginals(self, solution: Solution, home: int, starts: dict[int, int]) -> list[Weights]:
        """The weights of every table: the solution's in its window, and the interior solution's outside."""

        def solved(table: int) -> Weights:
            columns = range(starts[table], starts[table] + self.offsets[table + 1] - self.offsets[table])
            return {rank: solution.primal[column] for rank, column in enumerate(columns) if column in solution.primal}

        whole = total(solved(home).values())
        return [
            solved(table) if table in starts else {rank: whole * share for rank, share in self._base(table).items()}
            for table in range(len(self.tree.tables))
        ]
