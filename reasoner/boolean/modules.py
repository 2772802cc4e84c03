"""Modules: formulas whose atoms stand nowhere else, so that one atom can take their place.

They are found in linear time, from the dates of a depth-first walk (Dutuit and Rauzy).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from kb.ground.circuit import Circuit

Weight = TypeVar("Weight")


def merge_modules(
    circuit: Circuit,
    roots: Sequence[int],
    weights: dict[int, Weight],
    families: Mapping[int, Hashable],
    conjoin: Callable[[list[int]], Weight],
    solve: Callable[[int], Weight | None] | None = None,
) -> dict[int, list[int]]:
    """Turn modules into atoms, in place, and add their weights. Returns the old atoms behind each new one.

    A module is made of atoms that have `weights` and one of the `families`. `conjoin` weighs a conjunction of
    literals of such atoms that are only read together. `solve` weighs any other module, or declines.
    """
    nodes, cone = circuit.nodes, circuit.cone(roots)
    readers: dict[int, list[int]] = defaultdict(list, {root: [0] for root in roots})  # by literal
    for node in cone:
        for literal in nodes[node] or ():
            readers[literal].append(node)
    modular = _modular(circuit, roots, cone) if solve else set()
    family = {atom: families[atom] for atom in weights}
    merged: dict[int, list[int]] = {}

    def stand_in(node: int, weight: Weight, old: Sequence[int]) -> None:
        behind = sorted((merged.pop(atom, [atom]) for atom in old), key=len)
        weights[node], family[node], merged[node] = weight, family[old[0]], behind.pop()
        merged[node] += [atom for atoms in behind for atom in atoms]

    for gate in cone:
        if not (inputs := nodes[gate]):
            continue
        twins = defaultdict(list)
        for literal in inputs:
            if abs(literal) in weights and -literal not in readers and readers[literal][0] == gate:
                key = family[abs(literal)], *readers[literal]
                twins[key].append(literal)
        for (_, *gates), literals in twins.items():
            if len(literals) == len(inputs) and len(gates) == 1:
                circuit.redefine(gate, None)
                stand_in(gate, conjoin(literals), list(map(abs, literals)))
            elif len(literals) > 1:  # the first of them now stands for all
                stand_in(first := abs(literals[0]), conjoin(literals), list(map(abs, literals)))
                readers[first] = readers.pop(literals[0])
                for reader in readers[first]:
                    circuit.redefine(reader, tuple(sorted(set(nodes[reader] or ()).difference(literals) | {first})))
        if solve and gate not in weights and len(own := {family.get(abs(literal)) for literal in inputs}) == 1:
            family[gate] = own.pop()
            if family[gate] is not None and gate in modular:
                if (weight := solve(gate)) is None:
                    family[gate] = None  # what holds it is larger still
                else:
                    stand_in(gate, weight, circuit.atoms([gate]))
                    circuit.redefine(gate, None)
    return merged


def _modular(circuit: Circuit, roots: Sequence[int], cone: Sequence[int]) -> set[int]:
    """A gate is a module if all under it is visited only while the walk is first inside it."""
    entered: dict[int, int] = {}
    left: dict[int, int] = {}
    last: dict[int, int] = {}
    pending, date = list(map(abs, roots)), 0
    while pending:
        node, date = pending.pop(), date + 1
        last[abs(node)] = date
        if node < 0:
            left[-node] = date
        elif node not in entered:
            entered[node] = date
            pending += [-node, *map(abs, circuit.nodes[node] or ())]
    earliest, latest, found = dict(entered), last, set()
    for node in cone:
        if inputs := list(map(abs, circuit.nodes[node] or ())):
            first, final = min([earliest[each] for each in inputs]), max([latest[each] for each in inputs])
            if entered[node] < first and final < left[node]:
                found.add(node)
            earliest[node], latest[node] = min(earliest[node], first), max(latest[node], final)
    return found
