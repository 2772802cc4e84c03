"""The least fixpoint of defined atoms that depend on one another, as gates without cycles."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from kb.ground.circuit import FALSE, Circuit

Unknown = TypeVar("Unknown", bound=Hashable)
WIDEST_SWEEP = 14  # unknowns on the border
SWEEP_EFFORT = 1000  # steps, over all the starts that are tried


def eliminate(
    circuit: Circuit,
    equations: Mapping[Unknown, Sequence[tuple[Unknown | None, int]]],
    in_order: bool,
    check: Callable[[], None],
) -> dict[Unknown, int]:
    """Solve `x = or(y and literal, ...)`, where None for y is a term without an unknown, by Gaussian elimination.

    Unless `in_order`, the next unknown to go is the one that makes the fewest new terms (Markowitz's rule).
    """
    unknowns = list(equations)
    number = {unknown: at for at, unknown in enumerate(unknowns)}
    terms: list[dict[int | None, int]] = [{} for _ in unknowns]
    users: list[dict[int, None]] = [{} for _ in unknowns]

    def add(x: int, y: int | None, literal: int) -> None:
        if x != y and literal != FALSE:  # nothing supports itself
            terms[x][y] = circuit.any_of([terms[x].get(y, FALSE), literal])
            if y is not None:
                users[y][x] = None

    for unknown, alternatives in equations.items():
        grouped: dict[int | None, list[int]] = {}
        for other, literal in alternatives:
            grouped.setdefault(None if other is None else number[other], []).append(literal)
        for y, literals in grouped.items():
            add(number[unknown], y, circuit.any_of(literals))
    queue, order = [(0, x) for x in range(len(unknowns))], []
    while queue:
        estimate, x = heapq.heappop(queue)
        if not in_order and (cost := len(terms[x]) * len(users[x])) > estimate:
            heapq.heappush(queue, (cost, x))
            continue
        order.append(x)
        for y in terms[x]:
            if y is not None:
                del users[y][x]
        for user in users[x]:
            check()
            through = terms[user].pop(x)
            for y, literal in terms[x].items():
                add(user, y, circuit.both(through, literal))
    values: dict[int, int] = {}
    for x in reversed(order):
        values[x] = circuit.any_of(term if y is None else circuit.both(values[y], term) for y, term in terms[x].items())
    return {unknown: values[at] for at, unknown in enumerate(unknowns)}


def sweep(uses: Mapping[Unknown, Sequence[Unknown]]) -> list[Unknown] | None:
    """An order in which few unknowns at a time border on those before (small vertex separation), if one is found.

    A decision diagram of the solution has to remember only how the border is connected. The last unknown, which
    is the one that was asked for, stays last, so that its value needs no back-substitution.
    """
    unknowns = list(uses)
    number = {unknown: at for at, unknown in enumerate(unknowns)}
    neighbours: list[set[int]] = [set() for _ in unknowns]
    for user, used in ((number[x], number[y]) for x in uses for y in uses[x]):
        if user != used:
            neighbours[user].add(used)
            neighbours[used].add(user)
    starts = sorted(range(len(unknowns)), key=lambda x: len(neighbours[x]))
    best, order = math.inf, None
    for start in starts[: 1 + SWEEP_EFFORT // len(starts)]:
        if found := _sweep_from(start, neighbours, best):
            best, order = found
        if best <= 3**4 * len(starts):  # narrow enough
            break
    return [unknowns[x] for x in order] if order else None


def _sweep_from(start: int, neighbours: list[set[int]], budget: float) -> tuple[int, list[int]] | None:
    """Greedily, the unknown that leaves the smallest border. The cost is a guess at the size of the diagram."""
    order, cost, border, unseen = [], 0, {start}, [set(each) for each in neighbours]
    beyond = set(range(len(neighbours)))  # neither passed nor on the border
    last = len(neighbours) - 1
    near: set[int] = set()  # those of them next to it

    def reach(x: int) -> None:
        beyond.remove(x)
        near.discard(x)
        near.update(unseen[x])
        for y in neighbours[x]:
            unseen[y].discard(x)

    def growth(x: int) -> tuple[int, int, int]:
        return len(unseen[x]) - (x in border), -len(neighbours[x] & border), x

    reach(start)
    while border or beyond:
        x = min((border | near) - {last} or beyond - {last} or [last], key=growth)
        for y in [*unseen[x], *([] if x in border else [x])]:
            reach(y)
            border.add(y)
        border.remove(x)
        order.append(x)
        cost += 3 ** len(border)
        if len(border) > WIDEST_SWEEP or len(near) > 16 * WIDEST_SWEEP or cost >= budget:
            return None
    return cost, order


def unroll(
    values: dict[Unknown, int], uses: Mapping[Unknown, Sequence[Unknown]], step: Callable[[Unknown], int]
) -> None:
    """Apply the clauses from all false until no world can gain more, keeping the results in `values`."""
    place = {unknown: at for at, unknown in enumerate(uses)}
    # A round settles at least one more of the unknowns that are read before they are written.
    read_early = {used for user in uses for used in uses[user] if place[used] >= place[user]}
    values.update(dict.fromkeys(uses, FALSE))
    for _ in range(len(read_early) + 1):
        before = [values[unknown] for unknown in uses]
        for unknown in uses:
            values[unknown] = step(unknown)
        if before == [values[unknown] for unknown in uses]:
            break
