"""The one entry to linear reasoning, and the choice of method.

    system = System(circuit, between(circuit, flies, bird, Fraction(9, 10), Fraction(19, 20)))
    least(system, flies, bird, workspace).value    # 9/10

Constraints that cannot matter are left out first. With no rows left the question is one of
satisfiability. Otherwise it is a linear program: over a junction tree when the tables are small, which
for a few atoms is one table of all worlds, and by column generation when they are not.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from kb.ground.circuit import TRUE, Circuit, Nodes, image
from kb.stages import stage
from reasoner.decomposition.junction_tree import JunctionTree, junction_tree
from reasoner.decomposition.triangulation import TooWide
from reasoner.linear.autarky import Reducer
from reasoner.linear.local_polytope import TreeProgram
from reasoner.linear.system import Distribution, Optimum, Steps, System, resumed
from reasoner.workspace import Recent, Workspace

if TYPE_CHECKING:
    from reasoner.linear.columns.generation import ColumnGeneration


def least(system: System, target: int, given: int, workspace: Workspace) -> Optimum:
    """The least y(target and given) / y(given) over the solutions with y(given) > 0."""
    steps = approach(system, target, given, workspace)
    while not isinstance(news := resumed(steps), Optimum):
        pass
    return news


def approach(system: System, target: int, given: int, workspace: Workspace) -> Steps:
    """`least`, with a pause whenever it has learnt something."""
    workspace.deadline.check()
    if not system.rows and workspace.method is None:
        return _by_satisfiability(system, target, given, workspace)
    reducer = workspace.reducers.get(system) or workspace.reducers.setdefault(system, Reducer(system))
    kept, true_atoms = reducer.reduce([target, given])
    model, images = reducer.compacted.get(kept, lambda: _compact(system, kept, workspace))
    circuit, images = model.system.circuit.fork(), dict(images)
    inner = yield from model.least(circuit, *system.circuit.copy_into(circuit, [target, given], images))

    def renamed(build: Callable[[], Distribution]) -> Distribution:
        found = build()
        masks = {node: found.masks.get(at, 0) for node, at in images.items() if system.circuit.nodes[node] is None}
        return Distribution(found.weights, masks | dict.fromkeys(true_atoms, found.everywhere))

    witness, glimpse = (partial(renamed, build) for build in (inner.witness, inner.glimpse or inner.witness))
    return replace(inner.among(kept), witness=witness, glimpse=glimpse)


def feasible(system: System, event: int, workspace: Workspace) -> Optimum:
    """Its value is None unless some solution gives the event weight."""
    return least(system, -TRUE, event, workspace)


def possible(system: System, events: Collection[int], workspace: Workspace) -> set[int]:
    """The events that can have weight. Solutions add up, so they can all have it at once."""
    system, found = _by_single_worlds(system, events, workspace)
    # Later conditions tend to be narrower, and to bring others along.
    for event in sorted(events if system.rows else (), key=abs, reverse=True):
        if event not in found and (optimum := feasible(system, event, workspace)).value is not None:
            found.add(event)
            if len(events) > len(found):
                seen = (optimum.glimpse or optimum.witness)()
                found.update(other for other in events if seen.worlds(system.circuit, other))
    return found


def _by_single_worlds(system: System, events: Collection[int], workspace: Workspace) -> tuple[System, set[int]]:
    """The events that some world has while harming no row, and the system less the rows that need no more care.

    A row that a known solution satisfies with room to spare can be dropped, since enough of that
    solution makes up for any harm. That lets in more worlds, which give room in more rows.
    """
    from reasoner.boolean.sat import sat_for

    sat, tight, found = sat_for(system.circuit, workspace), list(system.rows.values()), set[int]()
    certain = [sat.exactly_one(group.events) for group in system.certain.values()]
    while True:
        harmless = [-event for row in tight for event in row.harmful]
        helpful = {event for row in tight for event in row.events if event not in row.harmful}
        met = sat.possible([*certain, *harmless], helpful.union(set(events) - found))
        found |= met.intersection(events)
        still = [row for row in tight if met.isdisjoint(set(row.events).difference(row.harmful))]
        if len(still) == len(tight) or found.issuperset(events):
            return System(system.circuit, [*system.certain.values(), *tight]), found
        tight = still


def _by_satisfiability(system: System, target: int, given: int, workspace: Workspace) -> Optimum:
    from reasoner.boolean.sat import sat_for

    sat = sat_for(system.circuit, workspace)
    certain = {sat.exactly_one(group.events): index for index, group in system.certain.items()}
    value, core = Fraction(0), set()
    if (world := sat.solve([*certain, given, -target])) is None:
        value, core = Fraction(1), sat.core()
        if -target in core and (world := sat.solve([*certain, given])) is None:
            core = sat.core()
    support = {certain[literal]: 0 for literal in core if literal in certain}
    witness = Distribution([Fraction(1)], dict.fromkeys(world or (), 1))
    return Optimum(None if world is None else value, support, lambda: witness)


def _compact(system: System, kept: Sequence[int], workspace: Workspace) -> tuple[_Model, dict[int, int]]:
    """Renumber what is kept, so that equal remainders of different systems share one model."""
    circuit, chosen = Circuit(), [system.constraints[index] for index in kept]
    images: dict[int, int] = {}
    system.circuit.copy_into(circuit, [event for constraint in chosen for event in constraint.events], images)
    renamed = tuple(type(each)(tuple([image(event, images) for event in each.events]), *each[1:]) for each in chosen)
    size = len(renamed) + len(circuit.nodes) + 50
    return workspace.models.get(
        (circuit.freeze(), renamed), lambda: _Model(System(circuit, renamed), workspace), size
    ), images


class _Model:
    """A system with the work that its queries share."""

    def __init__(self, system: System, workspace: Workspace) -> None:
        self.system, self._workspace = system, workspace
        self._optima = Recent(64)
        self._tree: TreeProgram | None = None
        self._tree_nodes: Nodes = ()
        self._columns: ColumnGeneration | None = None

    def least(self, circuit: Circuit, target: int, given: int) -> Steps:
        """`circuit` extends the system's own with the atoms and gates of the query."""
        extension: Nodes = tuple(circuit.nodes[len(self.system.circuit.nodes) :])
        key = extension, target, given
        optimum = self._optima.peek(key) or (yield from self._solve(circuit, target, given))
        return self._optima.get(key, lambda: optimum)

    def _solve(self, circuit: Circuit, target: int, given: int) -> Steps:
        system, workspace = System(circuit, self.system.constraints), self._workspace
        if not system.rows and workspace.method is None:
            return _by_satisfiability(system, target, given, workspace)
        goal = target, given
        if self._tree and (adopted := self._on_known_tree(self._tree, circuit, goal)):
            return (yield from self._tree.minimise(*adopted))
        if not self._columns and workspace.method != "columns" and (tree := _narrow_tree(system, goal, workspace)):
            self._tree, self._tree_nodes = TreeProgram(system, tree, workspace), circuit.freeze()
            return (yield from self._tree.minimise(*goal))
        from reasoner.linear.columns.generation import ColumnGeneration

        self._columns = self._columns or ColumnGeneration(self.system, workspace, least)
        with stage("column generation", rows=len(system.rows)):
            return (yield from self._columns.minimise(circuit, circuit.both(target, given), given))

    def _on_known_tree(self, program: TreeProgram, circuit: Circuit, goal: tuple[int, int]) -> tuple[int, int] | None:
        shared, tree, known = len(self.system.circuit.nodes), program.tree, self._tree_nodes
        while shared < min(len(known), len(circuit.nodes)) and known[shared] == circuit.nodes[shared]:
            shared += 1
        cone = circuit.cone(goal)
        if any(node >= shared and circuit.nodes[node] is None for node in cone):
            return None
        target, given = circuit.copy_into(tree.circuit, goal, {node: node for node in cone if node < shared})
        return (target, given) if tree.adopt([target, given]) else None


def _narrow_tree(system: System, goal: tuple[int, int], workspace: Workspace) -> JunctionTree | None:
    """None where column generation is likely to be faster: with many cells, or with dense links between tables."""
    rows, nodes, forced = len(system.rows), len(system.circuit.nodes), workspace.method
    usual = 500 + 12 * rows + rows * rows // 30 + 16 * max(0, nodes - 4 * rows)
    cells = 1 << 22 if forced else min(usual + (400 * rows if system.mostly_rare else 0), 2_000_000)
    scopes, certain = [*(row.events for row in system.rows.values()), goal], system.certain.values()
    try:
        tree = junction_tree(
            system.circuit, certain, scopes, cells, workspace.deadline, single=forced == "worlds", pruned=True
        )
    except TooWide:
        return None
    if (
        forced
        or system.mostly_rare
        or 2 * sum(each.allowed != each.everywhere for each in tree.tables) > len(tree.tables)
    ):
        return tree
    links = [min(1 << len(table.separator), table.allowed.bit_count()) for table in tree.tables]
    return tree if sum([count * count for count in links]) <= 100_000 + 50 * rows else None
