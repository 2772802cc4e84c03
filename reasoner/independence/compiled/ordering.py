"""Variable orders for a decision diagram, from depth-first walks of the circuit and from the FORCE heuristic.

None is best everywhere. The number of wires that cross each level (Berman's bound) tells which are promising.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from kb.deadline import Deadline
from kb.ground.circuit import Circuit
from reasoner.lp.floats import Array

MOST_BITS = 1 << 31  # in the sets of atoms under all the gates
RERANKED_UP_TO = 100  # inputs
FORCE_ROUNDS = 30
HUB = 8  # times as many readers as is usual
BITS_FOR_A_WIRE = 0.25  # far fewer than 1, since the wires are much alike


def orders(circuit: Circuit, root: int, deadline: Deadline) -> Iterator[list[int]]:
    """Each lists the atoms under `root`, top first. After one quick guess come all, by their promise."""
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
            deadline.check()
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

    yield (first := walk(lambda new, old: (new, -old)))  # the branch that adds least
    largest = walk(lambda new, old: (-new - old,))
    nearly_done = walk(lambda new, old: (new / (new + old or 1), new))
    wiring = _Wiring(circuit, cone)
    drawn = wiring.drawn_together(first)
    drawn = min(drawn, drawn[::-1], key=wiring.log_size)
    ranked = sorted([first, largest, nearly_done, drawn], key=wiring.log_size)
    # FORCE can get far and then fail badly, so it is kept only where it looks best.
    kept = [order for order in ranked if order is not drawn or order is ranked[0]]
    kept.append(atoms[::-1])  # as the grounder made them, which sweeps through a recursion
    # Each gate of a counter adds only a node if its last input is on top, below any common cause.
    usual = sorted(map(readers.__getitem__, atoms))[len(atoms) // 2] if atoms else 0
    kept.append(sorted(atoms, key=lambda atom: readers[atom] > HUB * usual)[::-1])
    yield from map(list, dict.fromkeys(map(tuple, kept)))


class _Wiring:
    def __init__(self, circuit: Circuit, cone: Sequence[int]) -> None:
        self._size = len(circuit.nodes)
        self._gates = {node: list(map(abs, inputs)) for node in cone if (inputs := circuit.nodes[node])}
        wires = [(gate, each) for gate, inputs in self._gates.items() for each in inputs]
        self._readers, self._inputs = np.array(wires, int).reshape(-1, 2).T

    def _places(self, order: Sequence[int], of_gate: Callable[[list[float]], float]) -> Array:
        places = [0.0] * self._size
        for place, atom in enumerate(order):
            places[atom] = place
        for gate, inputs in self._gates.items():
            places[gate] = of_gate([places[each] for each in inputs])
        return np.array(places)

    def drawn_together(self, order: Sequence[int]) -> list[int]:
        """FORCE (Aloul, Markov and Sakallah): each node moves to the mean centre of the gates that it is part of."""
        places = self._places(order, lambda inputs: sum(inputs) / len(inputs))
        gates, members = (np.r_[each, np.array(list(self._gates), int)] for each in (self._readers, self._inputs))

        def means(groups: Array, values: Array) -> Array:
            return np.bincount(groups, values, self._size) / np.bincount(groups, minlength=self._size).clip(min=1)

        for _ in range(FORCE_ROUNDS):
            places = means(members, means(gates, places[members])[gates]).argsort(kind="stable").argsort()
        return sorted(order, key=places.tolist().__getitem__)

    def log_size(self, order: Sequence[int]) -> float:
        """A guess. A level must tell apart the gates that are begun, or else the values that are yet to be read."""
        settled = self._places(order, max).astype(int)
        begun, needed = settled.copy(), settled.copy()
        np.minimum.at(begun, self._readers, settled[self._inputs])
        np.maximum.at(needed, self._inputs, settled[self._readers])
        starts, middles, ends = (np.bincount(each, minlength=len(order)) for each in (begun, settled, needed))
        widths = np.minimum((starts - middles).cumsum(), (middles - ends).cumsum())
        return float(np.logaddexp2.reduce(widths * BITS_FOR_A_WIRE))
