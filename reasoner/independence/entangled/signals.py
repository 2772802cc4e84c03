"""Choices beside atoms that may depend on the independent blocks in any way, but not on the choices.

Blocks and choices together give the rest a class. A joint state of the blocks alone gives each class a chance, and
states that give the same chances are one signal. The other atoms can then depend on no more than that (`policies`).
Each variable must have a single distribution, or a trend that says which end of its interval a bound needs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kb.deadline import Deadline, OutOfRoom
from kb.ground.problem import Problem
from reasoner.independence.blocks import variables_of
from reasoner.independence.compiled.arithmetic import YES, ArithmeticCircuit
from reasoner.independence.compiled.tables import Listed, Table
from reasoner.independence.entangled.classes import Classes
from reasoner.independence.entangled.policies import Policies
from reasoner.independence.forms import by_outright_blocks
from reasoner.independence.lowering import without_mechanisms
from reasoner.independence.search.presolve import at_ends
from reasoner.lp.floats import Array
from reasoner.outcome import Outcome, union
from reasoner.workspace import Workspace

MOST_SIGNALS = 1 << 15

Signal = tuple[tuple[int, int], ...]  # places in the circuit, each with its weight


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    """Raises OutOfRoom."""
    flat = without_mechanisms(problem).flat
    if not (factors := by_outright_blocks(flat)):
        raise OutOfRoom
    if isinstance(blocks := variables_of(factors, flat, workspace), Outcome):
        return blocks
    classes = Classes(factors.rest, [*blocks, *factors.rest.mechanisms], workspace.deadline)
    policies, circuit = Policies(classes, workspace), classes.compiled.circuit
    seen = [variable < len(blocks) for variable in classes.used]
    ends = dict.fromkeys(tuple(at_ends(classes.compiled, side).tables) for side in (1, -1))
    return union(policies.outcome(_signals(circuit, tables, seen, workspace.deadline)) for tables in ends)


def _signals(circuit: ArithmeticCircuit, tables: Sequence[Table], seen: Sequence[bool], deadline: Deadline) -> Array:
    """Weights by signal and class. Down the diagram, a `seen` variable splits each signal, and a choice spreads it."""
    if len(points := [each for each in tables if isinstance(each, Listed) and each.is_point]) < len(tables):
        raise OutOfRoom
    signals = Counter[Signal]({((circuit.size - 1, 1),): 1})
    for step in reversed(circuit.steps):
        weights = [1] if step.table is None else points[step.table].point(exactly=True)[0].tolist()
        children = dict(enumerate(step.inputs[0].reshape(-1, len(weights)).tolist(), step.place.start))
        mixture = [(state, weight) for state, weight in enumerate(weights) if weight]
        splits = step.table is not None and seen[step.table]
        branches = [([(state, 1)], weight) for state, weight in mixture] if splits else [(mixture, 1)]
        earlier, signals = signals, Counter()
        for signal, mass in earlier.items():
            deadline.check()
            for states, share in branches:
                spread = Counter[int]()
                for place, weight in signal:
                    for state, chance in states:
                        spread[children[place][state] if place in children else place] += weight * chance
                signals[tuple(sorted(spread.items()))] += mass * share
        if len(signals) > MOST_SIGNALS:
            raise OutOfRoom
    joint = np.zeros((len(signals), circuit.leaves - YES), object)
    for row, (signal, mass) in zip(joint, signals.items(), strict=True):
        for place, weight in signal:
            row[place - YES] = mass * weight
    return joint
