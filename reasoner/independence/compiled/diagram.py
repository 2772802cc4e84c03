"""Compiling a model through a decision diagram, with a step for each variable.

The diagram may go on below the model's variables, over other atoms. Each function of those that it
reaches is a leaf, with a payoff of its own.
"""

from __future__ import annotations

import _thread
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline, OutOfRoom
from kb.ground.circuit import Circuit
from kb.stages import stage
from reasoner.independence.compiled.arithmetic import NOTHING, ONLY_ROW, YES, ArithmeticCircuit
from reasoner.independence.compiled.bdd import FALSE_EDGE, Coding, Diagram, Overflow, build
from reasoner.independence.compiled.ordering import orders
from reasoner.native import stoppable

ROOMS = {1 << 13: 3, 1 << 17: 2, 1 << 22: 2, 1 << 25: 0}  # in nodes, each with how many orders go on to the next
LEAD = 1.2  # by which an order must get further than the first, to go before it
MOST_CELLS = 1 << 26
DEEP, STACK_FOR_EACH_LEVEL = 2000, 1 << 10

Order = tuple[int, ...]


class Levelled(NamedTuple):
    """`used` has the variable of each table, and `ends` the edge of each payoff. The atoms below start at `cut`."""

    circuit: ArithmeticCircuit
    used: list[int]
    ends: list[int]
    diagram: Diagram
    cut: int
    order: list[int]  # the variables, from the top


def attempts(
    circuit: Circuit,
    root: int,
    codings: Sequence[Coding],
    layers: Mapping[int, int],
    below: Sequence[int],
    deadline: Deadline,
    skipped: int = 0,
) -> Iterator[Levelled | None]:
    """None for each of the ROOMS, after those `skipped`, in which no order fits, and then the result.

    `layers` has -1 for each variable that must be at the top, and 1 for each that must be at the bottom.
    """
    owner = {head: at for at, coding in enumerate(codings) for head in coding.heads}
    lowest = [Coding((atom,)) for atom in below]
    levels = sum([coding.bits for coding in (*codings, *lowest)])
    walks = (dict.fromkeys([owner[at] for at in order if at in owner]) for order in orders(circuit, root, deadline))
    waiting: Iterable[Order] = (tuple(sorted(walk, key=lambda at: layers.get(at, 0))) for walk in walks)
    for room, survivors in list(ROOMS.items())[skipped:]:
        reached: dict[Order, float] = {}  # how far each got, the most promising first
        for order in () if is_too_small(room, levels) else waiting:
            if order in reached:  # the quick guess comes again in its place
                reached[order] = reached.pop(order)
                continue
            try:
                with stage("decision diagram", variables=len(order), room=room) as sizes:
                    diagram = _built(circuit, root, [*[codings[at] for at in order], *lowest], room, deadline)
                    sizes["nodes"] = len(diagram.level) // 2
            except Overflow as overflow:
                reached[order] = overflow.built
            else:
                yield _levelled(diagram, {at: codings[at] for at in order}, deadline)
                return
        if reached:
            reached[next(iter(reached))] *= LEAD
            waiting = sorted(reached, key=reached.__getitem__, reverse=True)[:survivors]
        yield None


def is_too_small(room: int, levels: int) -> bool:
    return levels > room // 8


def _built(circuit: Circuit, root: int, codings: list[Coding], room: int, deadline: Deadline) -> Diagram:
    levels = sum([coding.bits for coding in codings])
    if room == min(ROOMS):
        return build(circuit, root, codings, room, deadline.check)
    # oxidd recurses once for each level, so a deep diagram needs a thread with a large stack.
    usual = _thread.stack_size((1 << 23) + levels * STACK_FOR_EACH_LEVEL) if levels > DEEP else None

    def call() -> Diagram:
        if usual is not None:
            _thread.stack_size(usual)
        return build(circuit, root, codings, room, own.check)

    own = Deadline()  # the caller's moves on once it stops waiting
    return stoppable(call, lambda: setattr(own, "cancelled", True), deadline)


def _levelled(diagram: Diagram, codings: dict[int, Coding], deadline: Deadline) -> Levelled:
    starts = list(accumulate([coding.bits for coding in codings.values()], initial=0))
    by_level = np.argsort(diagram.level, kind="stable")
    cuts = np.searchsorted(diagram.level[by_level], starts).tolist()
    reached = np.zeros(len(by_level), bool)
    reached[diagram.root] = True
    layers, cells = [], 0
    for at, (variable, coding) in enumerate(codings.items()):
        deadline.check()
        edges = by_level[cuts[at] : cuts[at + 1]]
        if len(edges := edges[reached[edges]]):
            if (cells := cells + len(edges) * coding.states) > MOST_CELLS:
                raise OutOfRoom
            children = edges[:, None]
            for level in range(starts[at], starts[at + 1]):
                children = np.concatenate(diagram.cofactors(children, level), 1)
            reached[children := children[:, : coding.states]] = True
            layers.append((variable, edges, children))
    ends = [edge for edge in by_level[cuts[-1] :].tolist() if reached[edge] and edge != FALSE_EDGE]
    places, circuit = np.full(len(by_level), NOTHING), ArithmeticCircuit(YES + len(ends), is_diagram=True)
    places[ends] = range(YES, circuit.leaves)
    for table, (_, edges, children) in enumerate(reversed(layers)):
        places[edges] = circuit.add([places[children]], children.shape, table, ONLY_ROW, True)
    if not layers:
        circuit.add([places[[diagram.root]]], (1,), None, ONLY_ROW, True)
    return Levelled(
        circuit, [variable for variable, _, _ in reversed(layers)], ends, diagram, starts[-1], list(codings)
    )
