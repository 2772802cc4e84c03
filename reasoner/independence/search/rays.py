"""Bounds on a network with narrow messages, such as a hidden Markov chain, by propagating extreme rays.

A ratio does not change when a message is scaled, and no two messages share a row. So of all the values that a
message of two cells can take, only the two with the extreme ratios matter. This generalises the 2U algorithm.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from itertools import product

import numpy as np

from kb.deadline import Deadline
from reasoner.independence.compiled.arithmetic import CERTAIN, Compiled
from reasoner.independence.compiled.tables import Listed
from reasoner.lp.floats import Array

MOST_CELLS = 1 << 10  # in all the candidates of one step


def are_few(compiled: Compiled) -> bool:
    circuit, tables = compiled[:2]
    counts: dict[int, int] = {-1: 1}
    for number, step in enumerate(circuit.steps):
        count = math.prod([counts[source] for source in circuit.sources[number]])
        if step.table is not None:
            if not isinstance(table := tables[step.table], Listed) or len(step.rows) > MOST_CELLS:
                return False
            count *= math.prod(map(len, _options(table, tuple(step.rows.tolist()))))
        if count * math.prod(step.shape) > MOST_CELLS:
            return False
        counts[number] = min(count, 2) if (step.place.stop - step.place.start) << step.signed <= 2 else count
    return True


def probabilities(compiled: Compiled, exactly: bool, deadline: Deadline) -> list[Fraction]:
    """The least and the greatest, unless the evidence is impossible.

    Each array has an axis for the candidates, and then one for the two payoffs, where those play a part.
    """
    circuit, tables, payoffs = compiled[:3]
    leaves = np.c_[np.zeros((2, CERTAIN), int), np.ones(2, int), payoffs].astype(object if exactly else float)[None]
    messages: dict[int, Array] = {}
    for number, step in enumerate(circuit.steps):
        deadline.check()
        inside = np.ones((1, 1, *step.shape), leaves.dtype)
        for source, places in zip(circuit.sources[number], step.inputs, strict=True):
            if source < 0:
                factor = leaves[:, : 1 + (places > CERTAIN).any(), places]
            else:
                factor = messages.pop(source)[:, :, places - circuit.steps[source].place.start]
            inside = np.concatenate(inside[:, None] * factor[None])
        inside = inside.reshape(*inside.shape[:2], len(step.rows), -1, step.shape[-1])
        if step.table is None:
            results = inside.sum(-1)
        else:
            assert isinstance(table := tables[step.table], Listed)
            vertices = (table.exact if exactly else table.floats)[_combinations(table, tuple(step.rows.tolist()))]
            results = np.concatenate(inside[None] @ vertices[:, None, None, :, :, None])
        messages[number] = _extreme(results.reshape(*results.shape[:2], -1))
    (last,) = messages.values()
    return [Fraction(yes) / (Fraction(yes) + Fraction(no)) for yes, no in last[:, :, 0].tolist() if yes or no]


def _extreme(candidates: Array) -> Array:
    cells = candidates.reshape(len(candidates), -1)
    sums = cells.sum(1)
    if cells.shape[1] <= 2 and len(alive := sums.nonzero()[0].tolist()):
        pairs, least, greatest = cells[:, [0, -1]].tolist(), alive[0], alive[0]
        for at in alive:
            least = at if pairs[at][0] * pairs[least][1] < pairs[least][0] * pairs[at][1] else least
            greatest = at if pairs[at][0] * pairs[greatest][1] > pairs[greatest][0] * pairs[at][1] else greatest
        candidates, sums = (each[sorted({least, greatest})] for each in (candidates, sums))
    if cells.dtype == object:
        return candidates
    if cells[cells > 0].min(initial=1) < 1e-150:  # products of two would leave the range of floats
        raise FloatingPointError
    return candidates / np.where(sums, sums, 1)[:, None, None]


@lru_cache(maxsize=1024)
def _options(table: Listed, rows: tuple[int, ...]) -> list[list[int]]:
    return [sorted(set(table.candidates[row].tolist())) for row in dict.fromkeys(rows)]


@lru_cache(maxsize=1024)
def _combinations(table: Listed, rows: tuple[int, ...]) -> Array:
    """Every way to pick a vertex for each distinct row, with a column for each of `rows`."""
    distinct = list(dict.fromkeys(rows))
    return np.array(list(product(*_options(table, rows))))[:, [distinct.index(row) for row in rows]]
