"""Dropping the vertices that no bound needs, before any search."""

from __future__ import annotations

import numpy as np

from reasoner.independence.compiled.arithmetic import Compiled
from reasoner.independence.compiled.tables import Listed


def at_ends(compiled: Compiled, side: int) -> Compiled:
    """Each coin with a trend at the end of its interval that lowers the answer or, for side -1, that raises it."""
    tables = list(compiled.tables)
    for at, trend in enumerate(compiled.trends):
        if trend and not tables[at].is_point:
            tables[at] = tables[at].cheapest(np.array([[side * trend, 0]], object))
    return compiled._replace(tables=tables)


def for_one_side(compiled: Compiled, side: int) -> Compiled:
    """For a diagram: as `at_ends`, for blocks too, and without the vertices that no context can tell from another."""
    tables = [compiled.narrowed(at, side) or table for at, table in enumerate(at_ends(compiled, side).tables)]
    for step in compiled.circuit.steps:
        if step.table is not None and isinstance(table := tables[step.table], Listed) and table.breadth > 2:
            classes = np.unique(step.inputs[0], axis=1, return_inverse=True)[1].ravel()
            shares = table.exact[table.candidates[0]] @ np.equal.outer(classes, np.unique(classes))
            firsts = {tuple(row): at for at, row in enumerate(shares.tolist())}
            tables[step.table] = table.keeping(np.isin(range(table.breadth), list(firsts.values()))[None])
    return compiled._replace(tables=tables)


def requisite(compiled: Compiled) -> Compiled:
    """For a network: just the vertices that can make a difference to a ratio.

    A part that the evidence cuts off from the query only scales both terms, so any point inside its credal sets
    will do. Rows that the evidence rules out need one vertex, and rows of which one sum is read need two.
    """
    circuit, tables, idle = compiled.circuit, list(compiled.tables), set()
    for number, step in reversed(list(enumerate(circuit.steps))):
        if number in idle or (step.place.stop - step.place.start == 1 and not step.signed):
            idle.update([number, *circuit.sources[number]])
        if step.table is None or not isinstance(table := tables[step.table], Listed) or table.is_point:
            continue
        if number in idle:
            sums = table.exact[table.candidates].sum(1).tolist()
            tables[step.table] = Listed.of(sums, table.scale * table.breadth, np.arange(len(sums))[:, None])
            continue
        kept = np.ones(table.candidates.shape, bool)
        if (
            len(step.inputs) == 1
            and len(set(leaves := step.inputs[0].ravel().tolist())) == 2 < len(leaves) == step.shape[-1]
        ):
            sums = table.exact[:, np.equal(leaves, leaves[0])].sum(1)[table.candidates]
            kept = (np.arange(table.breadth) == np.array([sums.argmin(1), sums.argmax(1)])[..., None]).any(0)
        kept[np.setdiff1d(range(len(kept)), step.rows)] = np.arange(table.breadth) == 0
        tables[step.table] = table if kept.all() else table.keeping(kept)
    return compiled._replace(tables=tables)
