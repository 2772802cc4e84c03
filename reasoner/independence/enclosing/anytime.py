"""Solving ever larger relaxations of a model, by each method in turn, until time or room runs out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from time import monotonic

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import Circuit
from reasoner.independence.enclosing import blanket
from reasoner.independence.enclosing.association import Association, sources_of
from reasoner.independence.enclosing.ratios import Ratio
from reasoner.independence.enclosing.truncation import Truncation
from reasoner.independence.model import Model, coins_of
from reasoner.outcome import Interval, Outcome, Progress
from reasoner.workspace import Workspace

FIRST_SIZE, GROWTH = 8, 1.5
SHARE_OF_A_STEP, SHARE_OF_A_SOLVE = 1 / 2, 1 / 2  # of the time that is left


def enclose(model: Model, solve: Callable[[Model], Outcome], workspace: Workspace, progress: Progress) -> None:
    deadline = workspace.deadline

    def briefly(work: Callable[[], Outcome]) -> Interval:
        with deadline.within(deadline.remaining * SHARE_OF_A_SOLVE):
            found = work()
        return found.enclosure

    def solved(smaller: Model) -> Interval:
        return briefly(partial(solve, smaller))

    with suppress(OutOfTime):
        methods: list[Iterator[Interval]] = []
        if any(variable.parents for variable in model.variables):
            methods.append(map(briefly, blanket.relaxations(model, _sizes(len(model.variables)), deadline)))
        flat = model.flattened()
        circuit = Circuit(flat.nodes)
        ratio = Ratio(circuit, flat.target, flat.evidence, coins_of(flat.variables))
        flat = flat._replace(nodes=circuit.freeze())

        def alone(node: int) -> Interval:
            return solved(flat._replace(target=node, evidence=()).pruned())

        association = Association(circuit, sources_of(flat.variables), alone, deadline)
        for bound in (Truncation(flat, solved, deadline).bound, association.bound):
            methods.append(map(partial(ratio.narrowed, bound), _sizes(len(flat.variables))))
        spent = dict.fromkeys(methods, 0.0)
        while spent:  # the method that has had least time goes next
            method, before = min(spent, key=spent.__getitem__), monotonic()
            try:
                with deadline.within(deadline.remaining * SHARE_OF_A_STEP):
                    progress.enclose(*next(method))
                spent[method] += monotonic() - before
            except (OutOfRoom, OutOfTime, StopIteration):
                del spent[method]
                deadline.check()


def _sizes(whole: int) -> Iterator[int]:
    size = FIRST_SIZE
    while size < whole * GROWTH:
        yield max(1, min(size, whole - 1))
        size = int(size * GROWTH)
