"""Exact pricing: the cheapest of all worlds, by dynamic programming if the costs are sparse, else by MaxSAT."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from kb.circuit import Circuit
from reasoner.linear.cliques import TooWide
from reasoner.linear.floats import Array
from reasoner.linear.junction import JunctionTree, junction_tree
from reasoner.linear.system import ExactlyOne
from reasoner.linear.worlds import unpack
from reasoner.workspace import Workspace

MOST_CELLS = 1 << 21


def cheapest_world(
    circuit: Circuit, certain: Collection[ExactlyOne], costs: Mapping[int, int], workspace: Workspace
) -> Collection[int] | None:
    """The true atoms of an allowed world whose true events cost least, if any is allowed."""
    try:
        tree = junction_tree(circuit, certain, list(zip(costs)), MOST_CELLS, workspace.deadline)
    except TooWide:
        from reasoner.linear.sat import cheapest

        required = [literal for (events,) in certain for literal in circuit.exactly_one(events)]
        return cheapest(circuit, required, costs, workspace)
    return _minimise(tree, costs, workspace)


def _minimise(tree: JunctionTree, costs: Mapping[int, int], workspace: Workspace) -> set[int] | None:
    forbidden = 2 * sum(map(abs, costs.values())) + 1
    kind = np.int64 if forbidden * (len(tree.tables) + 1) < 1 << 62 else object
    totals: list[Array] = []
    for table in tree.tables:
        totals.append(np.zeros(table.size, kind))
        totals[-1][unpack([table.allowed], table.size)[0] == 0] = forbidden
    for event, cost in costs.items():
        table = tree.tables[home := tree.home([event])]
        totals[home][unpack([table.mask(event)], table.size)[0] == 1] += cost
    # The first variable of a table changes fastest, which is column-major order.
    totals = [total.reshape(table.sizes, order="F") for total, table in zip(totals, tree.tables, strict=True)]
    for table, total in zip(tree.tables[:0:-1], totals[:0:-1], strict=True):
        workspace.deadline.check()
        assert table.parent is not None
        own = tuple(axis for axis, variable in enumerate(table.variables) if variable not in table.separator)
        parent = tree.tables[table.parent]
        shape = [size if each in table.separator else 1 for each, size in zip(parent.variables, parent.sizes, strict=True)]
        totals[table.parent] += total.min(own, keepdims=True).reshape(shape)
    if totals[0].min() > forbidden // 2:
        return None
    values: dict[int, int] = {}
    world: set[int] = set()
    for table, total in zip(tree.tables, totals, strict=True):
        fixed = total[(*[values.get(variable, slice(None)) for variable in table.variables], ...)]
        free = [variable for variable in table.variables if variable not in values]
        values.update(zip(free, map(int, np.unravel_index(fixed.argmin(), fixed.shape)), strict=True))
        cell = np.ravel_multi_index([values[each] for each in table.variables], table.sizes, order="F") if free else 0
        world.update(table.true_nodes(int(cell)))
    return world
