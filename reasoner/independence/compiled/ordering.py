"""Variable orders for a decision diagram, mostly from depth-first walks of the circuit. None is best everywhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from kb.ground.circuit import Circuit


def orders(circuit: Circuit, root: int) -> Iterator[list[int]]:
    """Each lists the atoms under `root`, top first.

    Small branches first; as the grounder made them, which sweeps through a recursion; large ones; shared ones.
    """
    nodes, cone = circuit.nodes, circuit.cone([root])
    readers = Counter([abs(literal) for node in cone for literal in nodes[node] or ()])
    leaves: dict[int, float] = {}  # as if the circuit were a tree
    for node in cone:
        leaves[node] = sum([leaves[abs(each)] for each in nodes[node] or ()]) or 1.0
    yield _depth_first(circuit, root, {node: (leaves[node], -readers[node]) for node in cone})
    yield [node for node in reversed(cone) if nodes[node] is None]
    yield _depth_first(circuit, root, {node: (-leaves[node], -readers[node]) for node in cone})
    yield _depth_first(circuit, root, {node: (-readers[node], node) for node in cone})


def _depth_first(circuit: Circuit, root: int, ranks: Mapping[int, tuple[float, float]]) -> list[int]:
    atoms, seen, pending = [], set(), [abs(root)]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            if (inputs := circuit.nodes[node]) is None:
                atoms.append(node)
            else:
                pending += sorted(map(abs, inputs), key=ranks.__getitem__, reverse=True)
    return atoms
