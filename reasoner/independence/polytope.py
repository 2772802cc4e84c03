"""The credal set of a block: what its linear statements allow for the joint values of a few formulas.

It is the projection of the local polytope of a junction tree. A small one has its vertices listed by the
double description method. Otherwise each vertex is the optimum of a linear program.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from kb.deadline import Deadline, OutOfRoom
from kb.ground.circuit import TRUE, Circuit, image
from kb.ground.problem import Conditional, Problem
from kb.numbers import Number, common_scale
from reasoner.decomposition.junction_tree import JunctionTree, junction_tree
from reasoner.decomposition.triangulation import TooWide
from reasoner.independence.credal import Distribution, Vertices
from reasoner.linear.frechet import Box
from reasoner.linear.local_polytope import TreeProgram
from reasoner.linear.system import Row, System, always
from reasoner.linear.theory import pose
from reasoner.lp.program import LinearProgram, Solution, dot
from reasoner.lp.solvers import solve
from reasoner.workspace import Workspace

MOST_CELLS = 1 << 17
LISTED_ATOMS, MOST_RAYS = 5, 400
SPARSE = 2  # joint values for each that can occur


class Weight(NamedTuple):
    """A row that states an end of a weight: its statement, the row of the core, and the columns of its condition."""

    statement: int
    row: Row
    condition: Sequence[int]


@dataclass(frozen=True, eq=False)
class Polytope:
    """`cone` has homogeneous rows. `state_of` has the state of each column of the table where the formulas are.

    If few joint values can occur, as under `one_of`, they are `listed` as bits, and the states count through them.
    """

    cone: LinearProgram
    state_of: dict[int, int]
    states: int
    listed: tuple[int, ...]
    workspace: Workspace
    weights: dict[int, Weight]  # by row

    @classmethod
    def of(cls, problem: Problem, workspace: Workspace) -> Polytope:
        """The formulas are the problem's evidence. Raises OutOfRoom."""
        theory, _, _, images = pose(problem, workspace)
        asked = [image(literal, images) for literal in problem.evidence]
        system, formulas, tree = _with_one_table(theory.system, asked, workspace.deadline)
        cone, origins, starts = TreeProgram(system, tree, workspace).program(range(len(tree.tables)))
        table, start = tree.tables[home := tree.home(formulas)], starts[home]
        state_of = dict.fromkeys(range(start, start + table.allowed.bit_count()), 0)
        for bit, formula in enumerate(formulas):
            for rank in table.ranks(formula):
                state_of[start + rank] |= 1 << bit
        occurring, states = sorted(set(state_of.values())), 1 << len(formulas)
        if listed := tuple(occurring if len(occurring) * SPARSE < states else ()):
            state_of, states = {at: bisect_left(listed, own) for at, own in state_of.items()}, len(listed)
        weights = {}
        for number, index in origins.items():
            at = tree.home((row := system.rows[index]).events)
            columns = [starts[at] + rank for event in row.events for rank in tree.tables[at].ranks(event)]
            weights[number] = Weight(theory.owners[index], row, columns)
        return cls(cone, state_of, states, listed, workspace, weights)

    @classmethod
    def of_marginals(cls, boxes: Sequence[Box], workspace: Workspace) -> Polytope:
        """Of atoms with just these intervals, with every joint value as a state."""
        circuit = Circuit()
        atoms = tuple([circuit.atom() for _ in boxes])
        weights = tuple([Conditional(atom, TRUE, *box) for atom, box in zip(atoms, boxes, strict=True)])
        found = cls.of(Problem(circuit.freeze(), weights, atoms, TRUE, TRUE), workspace)
        state_of = {at: found.listed[own] if found.listed else own for at, own in found.state_of.items()}
        return replace(found, state_of=state_of, states=1 << len(atoms), listed=())

    def vertices(self) -> Vertices | None:
        if self._rays is None:
            return None
        points = {tuple(self._projected(dict(enumerate(ray)))) for ray in self._rays}
        integers, scale = common_scale(share for point in sorted(points) for share in point)
        return [tuple(integers[at : at + self.states]) for at in range(0, len(integers), self.states)], scale

    def cheapest(self, costs: Sequence[Number]) -> Distribution:
        return self._projected(self.optimum(costs)[0].primal)

    def optimum(self, costs: Sequence[Number]) -> tuple[Solution, Fraction]:
        """For these costs, shifted to start at 0 and divided by a unit, which is given too."""
        integers, scale = common_scale(costs)
        least = min(integers)
        divisor = math.gcd(*[cost - least for cost in integers]) or 1
        # Costs that differ only in origin and unit share an answer, as those of one search often do.
        key = tuple([(cost - least) // divisor for cost in integers])
        top = 1 << max(key).bit_length()
        if key not in self._optima:
            cost = {at: Fraction(key[state], top) for at, state in self.state_of.items() if key[state]}
            program = replace(self.cone, rows=list(self.cone.rows), equal=set(self.cone.equal), rhs={}, cost={**cost})
            program.add_row(dict.fromkeys(self.state_of, 1), True, 1)
            self._optima[key] = solve(program, self.workspace)
        return self._optima[key], Fraction(top * divisor, scale)

    def cut(self, state: int, lower: Number, upper: Number) -> Polytope:
        rows = list(self.cone.rows)
        for end, sign in ((lower, 1), (upper, -1)):
            if 0 < end < 1:
                share, whole = end.as_integer_ratio()
                rows.append({at: sign * (whole * (own == state) - share) for at, own in self.state_of.items()})
        return replace(self, cone=replace(self.cone, rows=rows))

    @cached_property
    def _optima(self) -> dict[tuple[int, ...], Solution]:
        return {}

    def _projected(self, weights: Mapping[int, Number]) -> Distribution:
        sums: list[Number] = [0] * self.states
        for column in weights.keys() & self.state_of.keys():
            sums[self.state_of[column]] += weights[column]
        whole = sum(sums)
        return tuple([share and Fraction(share, whole) for share in sums])

    @cached_property
    def _rays(self) -> list[list[int]] | None:
        """The cone's extreme rays: start from the axes, and cut by one row at a time."""
        width = self.cone.width
        if width > 1 << LISTED_ATOMS:
            return None
        # Each ray comes with the bounds and rows that it makes tight, as bits.
        rays = [([int(at == axis) for at in range(width)], (1 << width) - 1 - (1 << axis)) for axis in range(width)]
        for number, terms in enumerate(self.cone.rows):
            bit, slacks = 1 << width + number, [dot(terms, dict(enumerate(ray))) for ray, _ in rays]
            inside = [(*ray, slack) for ray, slack in zip(rays, slacks, strict=True) if slack > 0]
            outside = [(*ray, slack) for ray, slack in zip(rays, slacks, strict=True) if slack < 0]
            kept = [(ray, tight | bit) for (ray, tight), slack in zip(rays, slacks, strict=True) if not slack]
            kept += [] if number in self.cone.equal else [(ray, tight) for ray, tight, _ in inside]
            fewest = width - 2  # two rays span an edge only if so many are tight on both, and on no third ray
            for one, ones, above in inside:
                self.workspace.deadline.check()
                for other, others, below in outside:
                    both = ones & others
                    if both.bit_count() >= fewest and sum([both & tight == both for _, tight in rays]) == 2:
                        ray = [above * y - below * x for x, y in zip(one, other, strict=True)]
                        divisor = math.gcd(*ray)
                        kept.append(([each // divisor for each in ray], both | bit))
                if len(kept) > MOST_RAYS:
                    return None
            rays = kept
        return [ray for ray, _ in rays]


def _with_one_table(system: System, asked: list[int], deadline: Deadline) -> tuple[System, list[int], JunctionTree]:
    """A tree in which the formulas share a table. It is narrower with an atom in the place of each gate, or without."""
    single = system.circuit.nodes.count(None) <= LISTED_ATOMS
    for renaming in dict.fromkeys([not single, False]):
        circuit, constraints, formulas = system.circuit.fork(), list(system.constraints), list(asked)
        for at, formula in enumerate(asked):
            if renaming and circuit.nodes[abs(formula)] is not None:
                formulas[at] = atom = circuit.atom()
                constraints += [always(circuit.implies(atom, formula)), always(circuit.implies(formula, atom))]
        wider = System(circuit, constraints)
        scopes, certain = [*(row.events for row in wider.rows.values()), formulas], wider.certain.values()
        with suppress(TooWide):
            tree = junction_tree(circuit, certain, scopes, MOST_CELLS, deadline, single=single, pruned=True)
            return wider, formulas, tree
    raise OutOfRoom
