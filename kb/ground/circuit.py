"""Ground formulas as one shared circuit of AND gates.

A node is a number. A literal is a node, or its negative for the negation. Inputs always come before
their gate, so no walk needs recursion. Node 1 is the empty conjunction, which is true.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, MutableMapping, Sequence
from functools import cached_property

from kb.graphs import reachable

TRUE, FALSE = 1, -1
FLAT_INPUTS = 6

Nodes = tuple[tuple[int, ...] | None, ...]  # the inputs of each gate; None for an atom


class Circuit:
    def __init__(self, nodes: Sequence[tuple[int, ...] | None] = ((), ())) -> None:
        self.nodes = list(nodes)

    @cached_property
    def _gates(self) -> dict[tuple[int, ...], int]:
        """Built on first use, since many circuits are only read."""
        return {inputs: node for node, inputs in enumerate(self.nodes) if inputs}

    def fork(self) -> Circuit:
        other = Circuit()
        other.nodes, other._gates = list(self.nodes), dict(self._gates)
        return other

    def freeze(self) -> Nodes:
        return tuple(self.nodes)

    def atom(self) -> int:
        self.nodes.append(None)
        return len(self.nodes) - 1

    def all_of(self, literals: Iterable[int]) -> int:
        inputs: set[int] = set()
        for literal in literals:
            inner = self.nodes[literal] if literal > 0 else None
            if inner is not None and len(inner) < FLAT_INPUTS:
                inputs.update(inner)
            else:
                inputs.add(literal)
        if FALSE in inputs or not inputs.isdisjoint([-literal for literal in inputs]):
            return FALSE
        if len(inputs) < 2:
            return inputs.pop() if inputs else TRUE
        return self.gate(tuple(sorted(inputs)))

    def gate(self, inputs: tuple[int, ...]) -> int:
        """The gate with just these inputs, not simplified."""
        node = self._gates.setdefault(inputs, len(self.nodes))
        if node == len(self.nodes):
            self.nodes.append(inputs)
        return node

    def redefine(self, node: int, inputs: tuple[int, ...] | None) -> None:
        """Give a node other inputs, or make it an atom. Gates that are built later never share it."""
        if (old := self.nodes[node]) and self._gates.get(old) == node:
            del self._gates[old]
        self.nodes[node] = inputs

    def any_of(self, literals: Iterable[int]) -> int:
        return -self.all_of([-literal for literal in literals])

    def both(self, *literals: int) -> int:
        return self.all_of(literals)

    def implies(self, condition: int, conclusion: int) -> int:
        return -self.all_of((condition, -conclusion))

    def exactly_one(self, literals: Iterable[int]) -> list[int]:
        """Literals that all hold just when one of these does. A running disjunction keeps each narrow."""
        demands, earlier = [], FALSE
        for literal in literals:
            demands.append(-self.both(earlier, literal))
            earlier = -self.gate((-earlier, -literal)) if earlier != FALSE else literal
        return [*demands, earlier]

    def at_least(self, count: int, literals: Sequence[int]) -> int:
        """A sequential counter, with only the partial sums from which `count` can still be reached."""
        reached = {0: TRUE}
        for seen, literal in enumerate(literals, 1):
            for level in range(min(count, seen), max(0, count - (len(literals) - seen) - 1), -1):
                reached[level] = self.any_of([reached.get(level, FALSE), self.both(reached[level - 1], literal)])
        return reached.get(max(count, 0), FALSE)

    def cone(self, literals: Iterable[int], beyond: Container[int] = ()) -> list[int]:
        """The nodes that these literals depend on, inputs first. The walk leaves out those in `beyond`, and stops."""
        nodes, found, pending = self.nodes, set[int](), list(literals)
        while pending:
            node = abs(pending.pop())
            if node not in found and node not in beyond:
                found.add(node)
                pending += nodes[node] or ()
        return sorted(found)

    def resting_on(self, sources: Iterable[int], cone: Iterable[int]) -> set[int]:
        """The sources, and the nodes of a cone that depend on any of them."""
        found = set(sources)
        for node in cone:
            if not found.isdisjoint(map(abs, self.nodes[node] or ())):
                found.add(node)
        return found

    def atoms(self, literals: Iterable[int]) -> list[int]:
        return [node for node in self.cone(literals) if self.nodes[node] is None]

    def conjuncts(self, literals: Iterable[int]) -> list[int]:
        """Literals that together say the same, none of them a conjunction."""
        nodes = self.nodes
        found = reachable(literals, lambda literal: nodes[literal] or () if literal > 0 else ())
        return [literal for literal in found if literal < 0 or nodes[literal] is None]

    def evaluate(self, literal: int, masks: MutableMapping[int, int], everywhere: int) -> int:
        """The worlds where `literal` holds, one bit each.

        `masks` gives those of the atoms, and gains those of the gates. An atom left out is false.
        """
        pending = [abs(literal)]
        while pending:
            node = pending.pop()
            if node in masks:
                continue
            inputs = self.nodes[node]
            if inputs and (missing := [abs(each) for each in inputs if abs(each) not in masks]):
                pending += [node, *missing]
                continue
            mask = 0 if inputs is None else everywhere
            for each in inputs or ():
                mask &= masks[each] if each > 0 else ~masks[-each]
            masks[node] = mask
        return masks[literal] if literal > 0 else everywhere ^ masks[-literal]

    def copy_into(self, other: Circuit, literals: Sequence[int], images: dict[int, int]) -> list[int]:
        """Rebuild these literals in `other`, simplified. `images` maps nodes already placed, and gains the rest."""
        for node in self.cone(literals, beyond=images):
            inputs = self.nodes[node]
            images[node] = other.atom() if inputs is None else other.all_of([image(x, images) for x in inputs])
        return [image(literal, images) for literal in literals]


def image(literal: int, images: dict[int, int]) -> int:
    return images[literal] if literal > 0 else -images[-literal]
