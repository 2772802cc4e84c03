"""Rewriting a circuit into a smaller one with the same values, which has more modules and suits a diagram."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kb.ground.circuit import FALSE, TRUE, Circuit, image

MOST_KNOWN = 64  # literals that are handed down to a gate


def simplified(circuit: Circuit, roots: Sequence[int]) -> list[int]:
    """New roots in the same circuit.

    An input is dropped if every path to its gate passes beside it, since it matters only where it holds (observability
    don't-cares). A conjunction that is read once joins its reader, and what several alternatives share is factored out.
    """
    nodes, cone = circuit.nodes, circuit.cone(roots)
    readers = Counter([abs(literal) for inputs in (roots, *[nodes[node] or () for node in cone]) for literal in inputs])
    known: dict[int, frozenset[int]] = dict.fromkeys(map(abs, roots), frozenset())
    for gate in reversed(cone):
        inputs = nodes[gate] or ()
        beside = known.get(gate, frozenset()).union([each for each in inputs if readers[abs(each)] > 1][:MOST_KNOWN])
        for node in (abs(each) for each in inputs if nodes[abs(each)]):
            known[node] = (
                known[node] & beside if node in known else beside if len(beside) < 4 * MOST_KNOWN else frozenset()
            )
    images: dict[int, int] = {}
    private: set[int] = set()  # new gates that one gate reads
    for node in cone:
        if nodes[node] is None:
            images[node] = node
            continue
        holding, parts = known.get(node, frozenset()), list[int]()
        for literal in nodes[node] or ():
            new = TRUE if literal in holding else FALSE if -literal in holding else image(literal, images)
            parts += nodes[new] or () if new in private and readers[abs(literal)] == 1 else [new]
        images[node] = _factored(circuit, parts, private)
        private.add(abs(images[node])) if readers[node] == 1 and nodes[abs(images[node])] else private.discard(
            abs(images[node])
        )
    return [image(root, images) for root in roots]


def _factored(circuit: Circuit, parts: list[int], private: set[int]) -> int:
    """The conjunction, with not (x, a), not (x, b) as not (x, (a ; b))."""
    nodes = circuit.nodes
    while len(alternatives := {-each: set(nodes[-each] or ()) for each in parts if -each in private}) > 1:
        shared, count = Counter([each for inputs in alternatives.values() for each in inputs]).most_common(1)[0]
        if count < 2:
            break
        chosen = {gate: inputs for gate, inputs in alternatives.items() if shared in inputs}
        common = set.intersection(*chosen.values())
        either = circuit.any_of([circuit.all_of(inputs - common) for inputs in chosen.values()])
        parts = [*[each for each in parts if -each not in chosen], -circuit.all_of([*common, either])]
    return circuit.all_of(parts)
