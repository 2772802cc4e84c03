"""Variable orders for a decision diagram, mostly from depth-first walks of the circuit. None is best everywhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

from kb.ground.circuit import Circuit

MOST_BITS = 1 << 31  # in the sets of atoms under all the gates
RERANKED_UP_TO = 100  # inputs


def orders(circuit: Circuit, root: int) -> Iterator[list[int]]:
    """Each lists the atoms under `root`, top first."""
    nodes, cone = circuit.nodes, circuit.cone([root])
    atoms = [node for node in cone if nodes[node] is None]
    readers = Counter([abs(literal) for node in cone for literal in nodes[node] or ()])
    # The atoms under each node, as bits. In a huge circuit, neighbours share a bit.
    coarseness = 1 + len(atoms) * len(cone) // MOST_BITS
    under = {atom: 1 << at // coarseness for at, atom in enumerate(atoms)}
    for gate in (node for node in cone if nodes[node] is not None):
        under[gate] = 0
        for literal in nodes[gate] or ():
            under[gate] |= under[abs(literal)]

    def walk(rank: Callable[[int, int], tuple[float, ...]]) -> list[int]:
        """`rank` takes the numbers of atoms under a branch that are new and that are placed. Shared ones win ties."""
        order, placed, seen, pending = [], 0, set(), [[abs(root)]]

        def key(node: int) -> tuple[float, ...]:
            old = (under[node] & placed).bit_count()
            return *rank(under[node].bit_count() - old, old), -readers[node], node

        while pending:
            if not (branches := pending[-1]):
                pending.pop()
                continue
            if 1 < len(branches) <= RERANKED_UP_TO:
                branches.sort(key=key, reverse=True)
            if (node := branches.pop()) not in seen:
                seen.add(node)
                if (inputs := nodes[node]) is None:
                    order.append(node)
                    placed |= under[node]
                else:
                    pending.append([each for each in map(abs, inputs) if each not in seen])
                    pending[-1].sort(key=key if len(inputs) > RERANKED_UP_TO else None, reverse=True)
        return order

    yield walk(lambda new, old: (new, -old))  # the branch that adds least
    yield walk(lambda new, old: (-new - old,))  # the largest branch
    yield walk(lambda new, old: (new / (new + old or 1), new))  # the branch that is most nearly done
    yield atoms[::-1]  # as the grounder made them, which sweeps through a recursion
