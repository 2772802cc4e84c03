"""The least fixpoint of defined atoms that depend on one another, as gates without cycles."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from kb.ground.circuit import FALSE, Circuit

Unknown = TypeVar("Unknown", bound=Hashable)


def eliminate(
    circuit: Circuit, equations: Mapping[Unknown, Sequence[tuple[Unknown | None, int]]], check: Callable[[], None]
) -> dict[Unknown, int]:
    """Solve `x = or(y and literal, ...)`, where None for y is a term without an unknown, by Gaussian elimination."""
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
        if (cost := len(terms[x]) * len(users[x])) > estimate:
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
