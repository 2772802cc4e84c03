"""A model as a Bayesian network: discrete nodes, each with a table over its parents.

Choices whose bodies exclude one another are the rows of one table. Other choices, as in a noisy-or, each
get a node, and so does each gate, in a chain if it is wide. So every table is linear in each of its rows.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from kb.deadline import Deadline, OutOfRoom
from kb.ground.circuit import Circuit
from kb.ground.problem import Choice, Choices, Mechanism
from reasoner.boolean.bits import set_bits
from reasoner.independence.compiled.arithmetic import Origin
from reasoner.independence.compiled.rows import MOST_CASES, Reads, axes_of, rows_by_case
from reasoner.independence.compiled.tables import Table, table_of
from reasoner.independence.credal import Intervals
from reasoner.independence.model import Block, Model, patterns_of
from reasoner.lp.floats import Array

MOST_GATE_CASES, MOST_CASES_OF_A_PAIR = 16, 1 << 22  # a gate has two inputs at least, however many states they have
SURE = Choice((), (1, 0), (1, 0))


class Event(NamedTuple):
    """That a node is in one of some states, given as the bits of a mask."""

    node: int
    states: int


class Node(NamedTuple):
    """`rows` has an axis for each parent, and gives the row of the table for that case."""

    parents: tuple[int, ...]
    rows: Array
    table: Table
    origin: Origin | None = None


class Network:
    """Node 0 has one state, and stands for the constants. `extra` literals get events too."""

    def __init__(self, model: Model, extra: Sequence[int], deadline: Deadline) -> None:
        self._circuit, self._deadline = Circuit(model.nodes), deadline
        self.nodes = [Node((), np.zeros((), int), _table(Choices([Choice((), (1,), (1,))]))[0])]
        self.sizes = [1]
        self._events: dict[int, Event] = {}
        self._seen = dict.fromkeys(self._circuit.conjuncts(model.evidence))
        self.allowed: dict[int, int] = {}  # the states that the evidence leaves to a node
        self.last: list[int] = []  # roots whose bounds need one vertex for all contexts
        for at, variable in enumerate(model.variables):
            deadline.check()
            heads = self._block(at, variable) if isinstance(variable, Block) else self._mechanism(at, variable)
            self._events.update(zip(variable.heads, heads, strict=True))
        self.target, self.extra = self._event(model.target), list(map(self._event, extra))
        self._observe(map(self._event, self._seen))

    def _observe(self, events: Iterable[Event]) -> None:
        for node, states in events:
            self.allowed[node] = self.allowed.get(node, -1) & states

    def _event(self, literal: int) -> Event:
        if abs(literal) not in self._events:
            for gate in self._circuit.cone([literal], self._events):
                self._deadline.check()
                self._events[gate] = self._conjunction(map(self._event, self._circuit.nodes[gate] or ()))
        return self._events[literal] if literal > 0 else self._negated(self._events[-literal])

    def _negated(self, event: Event) -> Event:
        return Event(event.node, event.states ^ (1 << self.sizes[event.node]) - 1)

    def add(self, node: Node, size: int) -> int:
        self.nodes.append(node)
        self.sizes.append(size)
        return len(self.sizes) - 1

    def _block(self, number: int, block: Block) -> list[Event]:
        states = range(block.credal.states)
        node = self.add(Node((), np.zeros((), int), table_of([block.credal]), Origin(number, [0], states)), len(states))
        masks = [0] * len(block.heads)
        for state, pattern in enumerate(patterns_of(block)):
            for bit in set_bits(pattern):
                masks[bit] |= 1 << state
        return [Event(node, mask) for mask in masks]

    def _mechanism(self, number: int, mechanism: Mechanism) -> list[Event]:
        parents = list(map(self._event, mechanism.parents))
        if self._cases(parents) <= MOST_CASES and (heads := self._tabulated(parents, mechanism.choices, number)):
            return heads
        bodies = [
            self._conjunction(parents[at - 1] if at > 0 else self._negated(parents[-at - 1]) for at in choice.body)
            for choice in mechanism.choices
        ]
        misses = []
        # In the order of the causes, the chains of several effects run side by side, which keeps the network narrow.
        for first in sorted(range(len(bodies)), key=bodies.__getitem__):
            alone = Choices([mechanism.choices[first]._replace(body=(1,))])
            misses.append(map(self._negated, self._tabulated([bodies[first]], alone, number, first)))
        return [self._noisy_or(*each) for each in zip(mechanism.heads, zip(*misses, strict=True), strict=True)]

    def _noisy_or(self, head: int, misses: Sequence[Event]) -> Event:
        if -head not in self._seen:
            return self._negated(self._conjunction(misses))
        self._observe(misses)  # an effect that is absent ties none of its causes to another
        return Event(0, 0)

    def _conjunction(self, events: Iterable[Event]) -> Event:
        by_node: dict[int, int] = {}
        for node, states in events:
            by_node[node] = by_node.get(node, -1) & states
        link: list[Event] = []
        for event in sorted(map(Event._make, by_node.items())):
            if len(link) > 1 and self._cases([*link, event]) > MOST_GATE_CASES:
                link = self._gate(link)
            link.append(event)
        return Event(0, 1) if not link else link[0] if len(link) == 1 else self._gate(link)[0]

    def _cases(self, events: Iterable[Event]) -> int:
        return prod([self.sizes[node] for node in {node for node, _ in events}])

    def _gate(self, inputs: list[Event]) -> list[Event]:
        if self._cases(inputs) > MOST_CASES_OF_A_PAIR:
            raise OutOfRoom
        return self._tabulated(inputs, Choices([SURE._replace(body=tuple(range(1, len(inputs) + 1)))]))

    def _tabulated(self, parents: Sequence[Event], choices: Choices, variable: int = -1, first: int = 0) -> list[Event]:
        """The event of each head, in one new node. Empty if two bodies can hold together."""
        axes, reads = axes_of(parents)
        shape = tuple([self.sizes[node] for node in axes])
        if (layout := _layout(choices, shape, reads)) is None:
            return []
        rows, table, outcomes = layout
        origin = Origin(variable, range(first, first + len(choices)), outcomes) if variable >= 0 else None
        node = self.add(Node(axes, rows, table, origin), len(outcomes))
        heads = range(len(choices[0].lower) - 1)
        return [Event(node, 1 << outcomes.index(head) if head in outcomes else 0) for head in heads]


@lru_cache(maxsize=4096)
def _layout(choices: Choices, shape: tuple[int, ...], reads: Reads) -> tuple[Array, Table, list[int]] | None:
    """The row for each case of the parents, the table, and the outcome that each state stands for."""
    found = rows_by_case(choices, shape, reads)
    return found and (np.array(found[0]).reshape(shape), *_table(found[1]))


@lru_cache(maxsize=4096)
def _table(choices: Choices) -> tuple[Table, list[int]]:
    outcomes = [at for at, most in enumerate(zip(*[choice.upper for choice in choices], strict=True)) if any(most)]
    sets = [Intervals(*[tuple([end[at] for at in outcomes]) for end in choice[1:]]) for choice in choices]
    return table_of(sets), outcomes


def flags(states: int, size: int) -> list[bool]:
    return [digit == "1" for digit in f"{states & (1 << size) - 1:0{size}b}"[::-1]]
