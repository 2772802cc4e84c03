"""One query under many cases of evidence, on a network with point weights that is compiled once.

Each state of an observed node has an indicator among the leaves, and the cases make the batch of one pass.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from kb.deadline import OutOfRoom
from kb.ground.problem import Problem
from kb.stages import stage
from reasoner.independence.compiled.elimination import eliminate
from reasoner.independence.compiled.network import Network, flags
from reasoner.independence.compiled.tables import Listed
from reasoner.independence.model import model_of, uncertain_atoms
from reasoner.outcome import PARTIAL, Outcome, from_masses
from reasoner.workspace import Workspace

MOST_CELLS, CELLS_IN_A_PASS = 1 << 18, 1 << 21


def answer_each(problem: Problem, cases: Sequence[Sequence[int]], workspace: Workspace) -> list[Outcome] | None:
    """Each case is further evidence. None if this is no such network; `partial` where floats cannot answer."""
    literals = list(dict.fromkeys([literal for case in cases for literal in case]))
    if problem.constraints or uncertain_atoms(problem._replace(evidence=(*problem.evidence, *literals))):
        return None
    network = Network(model_of(problem), literals, workspace.deadline)
    watched = sorted({node for node, _ in network.extra})
    try:
        circuit, tables, *_ = eliminate(network, MOST_CELLS, workspace.deadline, watched=watched)
    except OutOfRoom:
        return None
    points = [
        table.point() for table in tables if isinstance(table, Listed) and table.is_point and not table.underflows
    ]
    if len(points) < len(tables):
        return None
    # A literal rules out some states of one node. The row after the last literal's stands for none.
    starts = dict(zip(watched, np.cumsum([2, *[network.sizes[node] for node in watched]]).tolist(), strict=False))
    allowed = np.ones((len(literals) + 1, circuit.leaves - 2), bool)
    for row, (node, states) in zip(allowed, network.extra, strict=False):
        row[starts[node] : starts[node] + network.sizes[node]] = flags(states, network.sizes[node])
    number, longest = {literal: at for at, literal in enumerate(literals)}, max(map(len, cases), default=0)
    chosen = np.array([[*map(number.__getitem__, case), *[-1] * (longest + 1 - len(case))] for case in cases])
    outcomes, size = list[Outcome](), max(1, CELLS_IN_A_PASS // (2 * circuit.cells))
    for start in range(0, len(cases), size):
        leaves = np.repeat(allowed[chosen[start : start + size]].all(1), 2, 0).astype(float)
        leaves[::2, 1] = leaves[1::2, 0] = 0
        try:
            with stage("batch", cases=len(leaves) // 2, cells=circuit.cells), np.errstate(all="raise"):
                sums = circuit.evaluate(points, leaves, workspace.deadline).root.reshape(-1, 2)
            outcomes += [from_masses(yes, no, 4 * circuit.rounding) for yes, no in sums.tolist()]
        except FloatingPointError:
            outcomes += [Outcome(PARTIAL)] * (len(leaves) // 2)
    return outcomes
