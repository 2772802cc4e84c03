"""Leaving out barren conditionals: those on an atom that nothing else reads.

Such an atom can be given its chance in each world of any solution to the rest, so the tight bounds stay the same.
Its condition may then be barren in turn, as along a chain of consequences.
"""

from __future__ import annotations

from collections import Counter

from kb.ground.circuit import Circuit
from kb.ground.problem import Conditional, Problem, literals_of
from reasoner.linear.frechet import Rewriting

WORTHWHILE_FROM = 500  # statements left out; with fewer, queries gain more by sharing one theory


def without_barren(problem: Problem) -> Rewriting | None:
    """None if there is little to gain."""
    nodes, statements = problem.nodes, problem.constraints
    if len(statements) < WORTHWHILE_FROM:
        return None
    roots = [
        problem.target,
        problem.condition,
        *problem.evidence,
        *[x for each in statements for x in literals_of(each)],
    ]
    readers = Counter(map(abs, [*roots, *[x for node in Circuit(nodes).cone(roots) for x in nodes[node] or ()]]))
    concluding = {
        abs(each.then): (at, abs(each.given))
        for at, each in enumerate(statements)
        if isinstance(each, Conditional) and not each.usually and nodes[abs(each.then)] is None
    }
    pending, barren = list(concluding), set[int]()
    while pending:
        released: list[int] = []
        if not readers[node := pending.pop()]:
            released += map(abs, nodes[node] or ())
            readers[node] = -1  # so that it is released once
        elif readers[node] == 1 and node in concluding:
            at, condition = concluding.pop(node)
            barren.add(at)
            released.append(condition)
        for each in released:
            readers[each] -= 1
            pending += [each] if readers[each] < 2 else []
    kept = [at for at in range(len(statements)) if at not in barren]
    return Rewriting(problem.keeping(kept), list(zip(kept))) if len(barren) >= max(1, WORTHWHILE_FROM) else None
