"""Solving ever larger relaxations of a model, by each method in turn, until time or room runs out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from time import monotonic

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import TRUE, Circuit
from reasoner.independence.enclosing import blanket
from reasoner.independence.enclosing.association import Association
from reasoner.independence.enclosing.truncation import Truncation
from reasoner.independence.model import Model
from reasoner.outcome import ONE, ZERO, Interval, Outcome, Progress
from reasoner.workspace import Workspace

FIRST_SIZE, GROWTH = 8, 1.5
SHARE_OF_A_STEP, SHARE_OF_A_SOLVE = 1 / 2, 1 / 2  # of the time that is left

Bound = Callable[[int, int], Interval]  # of a literal's probability, from a relaxation of some size


def enclose(model: Model, solve: Callable[[Model], Outcome], workspace: Workspace, progress: Progress) -> None:
    deadline = workspace.deadline

    def briefly(work: Callable[[], Outcome]) -> Interval:
        with deadline.within(deadline.remaining * SHARE_OF_A_SOLVE):
            found = work()
        return found.lower or ZERO, ONE if found.upper is None else found.upper

    def solved(smaller: Model) -> Interval:
        return briefly(partial(solve, smaller))

    with suppress(OutOfTime):
        methods: list[Iterator[Interval]] = []
        if any(variable.parents for variable in model.variables):
            methods.append(map(briefly, blanket.relaxations(model, _sizes(len(model.variables)), deadline)))
        flat = model.flattened()
        circuit = Circuit(flat.nodes)
        given = circuit.all_of(flat.evidence)
        events = circuit.both(flat.target, given), circuit.both(-flat.target, given), given
        flat = flat._replace(nodes=circuit.freeze())
        for bound in (Truncation(flat, solved, deadline).bound, Association(flat, solved, deadline).bound):
            methods.append(map(partial(_conditional, bound, events), _sizes(len(flat.variables))))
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


def _conditional(bound: Bound, events: tuple[int, int, int], size: int) -> Interval:
    if events[2] == TRUE:
        return bound(events[0], size)
    yes, no, given = (bound(event, size) for event in events)
    lower, upper = (_share(*each, given[1]) for each in ((yes, no), (no, yes)))
    return lower, 1 - upper


def _share(part: Interval, rest: Interval, whole: Fraction) -> Fraction:
    return part[0] and part[0] / min(part[0] + rest[1], whole)
