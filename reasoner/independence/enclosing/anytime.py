"""Solving ever larger relaxations of a model, by each method in turn, until time or room runs out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from time import monotonic

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Problem
from reasoner.independence.enclosing import blanket
from reasoner.independence.enclosing.association import Association, Source
from reasoner.independence.enclosing.truncation import Truncation
from reasoner.independence.model import Model, Variable, interval_of
from reasoner.outcome import ONE, ZERO, Interval, Outcome, Progress
from reasoner.workspace import Workspace

FIRST_SIZE, GROWTH = 8, 1.5
SHARE_OF_A_STEP, SHARE_OF_A_SOLVE = 1 / 2, 1 / 2  # of the time that is left
GATE_SIZES, SHARE_OF_THE_GATES = (1, 3, 6), 1 / 5

Bound = Callable[[int, int], Interval]  # of a literal's probability, from a relaxation of some size


def enclose(model: Model, solve: Callable[[Model], Outcome], workspace: Workspace, progress: Progress) -> None:
    deadline = workspace.deadline

    def briefly(work: Callable[[], Outcome]) -> Interval:
        with deadline.within(deadline.remaining * SHARE_OF_A_SOLVE):
            found = work()
        return _ends(found)

    def solved(smaller: Model) -> Interval:
        return briefly(partial(solve, smaller))

    with suppress(OutOfTime):
        methods: list[Iterator[Interval]] = []
        if any(variable.parents for variable in model.variables):
            methods.append(map(briefly, blanket.relaxations(model, _sizes(len(model.variables)), deadline)))
        flat = model.flattened()
        circuit = Circuit(flat.nodes)
        events = _events(circuit, flat.target, flat.evidence)
        flat = flat._replace(nodes=circuit.freeze())

        def alone(node: int) -> Interval:
            return solved(flat._replace(target=node, evidence=()).pruned())

        association = Association(circuit, _sources(flat.variables), alone, deadline)
        for bound in (Truncation(flat, solved, deadline).bound, association.bound):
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


def enclose_by_gates(
    problem: Problem,
    blocks: Sequence[Sequence[int]],
    solve: Callable[[Problem, Workspace], Outcome],
    workspace: Workspace,
    progress: Progress,
) -> None:
    """Where the uncertain atoms make no model, or too wide a one, each small gate can still be solved alone.

    `problem` has only plain choices, and `blocks` part its uncertain atoms into independent sets.
    """
    circuit, deadline = Circuit(problem.nodes), workspace.deadline
    events = _events(circuit, problem.target, [problem.condition, *problem.evidence])
    prior = problem._replace(nodes=circuit.freeze(), evidence=(), condition=TRUE)

    def alone(node: int) -> Interval:
        read = set(circuit.atoms([node]))
        choices = tuple([each for each in problem.mechanisms if not read.isdisjoint(each.heads)])
        return _ends(solve(prior._replace(target=node, mechanisms=choices), workspace))

    sources = [*_sources(problem.mechanisms), *[(block, None) for block in blocks]]
    association, whole = Association(circuit, sources, alone, deadline), len(circuit.atoms(events))
    with suppress(OutOfRoom, OutOfTime), deadline.within(deadline.remaining * SHARE_OF_THE_GATES):
        for size in (size for size in GATE_SIZES if size < whole):
            progress.enclose(*_conditional(association.bound, events, size))


def _ends(found: Outcome) -> Interval:
    return found.lower or ZERO, ONE if found.upper is None else found.upper


def _sources(variables: Sequence[Variable]) -> list[Source]:
    return [(each.heads, interval_of(each)) for each in variables]


def _events(circuit: Circuit, target: int, evidence: Sequence[int]) -> tuple[int, int, int]:
    given = circuit.all_of(evidence)
    return circuit.both(target, given), circuit.both(-target, given), given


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
