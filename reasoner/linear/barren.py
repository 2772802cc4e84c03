"""Leaving out barren conditionals: those on an atom that nothing else reads, under conditions that exclude each other.

Such an atom can be given its chance in each world of any solution to the rest, so the tight bounds stay the same.
Its conditions may then be barren in turn, as along a chain of consequences.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import combinations

from kb.ground.circuit import Circuit, Nodes
from kb.ground.problem import Conditional, Problem, literals_of
from reasoner.linear.frechet import Rewriting

WORTHWHILE_FROM = 200  # statements left out; with fewer, queries gain more by sharing one theory
MOST_CASES = 64  # conditionals on one atom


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
    concluding: dict[int, dict[int, int]] = defaultdict(dict)  # by atom, the condition of each statement
    for at, each in enumerate(statements):
        if isinstance(each, Conditional) and not each.usually and nodes[abs(each.then)] is None:
            concluding[abs(each.then)][at] = each.given
    pending, barren = list(concluding), set[int]()
    while pending:
        released: list[int] = []
        if not readers[node := pending.pop()]:
            released += map(abs, nodes[node] or ())
            readers[node] = -1  # so that it is released once
        elif readers[node] == len(cases := concluding.get(node, {})) and _exclusive(nodes, list(cases.values())):
            barren.update(concluding.pop(node))
            released += map(abs, cases.values())
        for read in released:
            readers[read] -= 1
            pending += [read] if readers[read] <= len(concluding.get(read, ())) else []
    kept = [at for at in range(len(statements)) if at not in barren]
    return Rewriting(problem.keeping(kept), list(zip(kept))) if len(barren) >= max(1, WORTHWHILE_FROM) else None


def _exclusive(nodes: Nodes, conditions: list[int]) -> bool:
    """Whether each two have opposite conjuncts, as the rows of a table do."""
    if len(conditions) > MOST_CASES:
        return False
    conjuncts = [{each, *(nodes[each] or ())} if each > 0 else {each} for each in conditions]
    return all(any(-each in other for each in one) for one, other in combinations(conjuncts, 2))
