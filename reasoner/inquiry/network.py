"""A Bayesian network that is written out row by row, compiled once for all queries and evidence.

It answers a literal, given literals, from tables with point weights. It gives just what grounding would, and leaves
to that whatever else it meets, impossible evidence included. Tables are compiled when a query first needs them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

from kb.analysis.choices import Table
from kb.analysis.program import Program
from kb.deadline import Deadline, OutOfRoom
from kb.graphs import reachable, strong_components
from kb.language.syntax import Formula, Op, Predicate, operands
from kb.stages import stage
from kb.store.base import KnowledgeBase
from kb.widening import AS_WRITTEN
from reasoner.independence.compiled.sum_product import Node, posterior
from reasoner.outcome import EXACT, Outcome

Event = tuple[Table, int]  # with a bit for each outcome in which a literal holds


class NoNetwork(Exception):
    """A query meets something else than tables with point weights."""


def network_outcome(base: KnowledgeBase, query: Formula) -> Outcome | None:
    if base.weighed or base.widening.amount or base.program.unfitted:
        return None
    try:
        found = base.program.derived(WrittenNetwork).probability(query, base)
    except (NoNetwork, OutOfRoom):
        return None
    return None if found is None else Outcome(EXACT, found, found)


class WrittenNetwork:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._predicates: set[Predicate] = set()  # of the atoms in `_events`
        self._events: dict[Formula, Event] = {}
        self._parents: dict[Table, list[Table]] = {}
        self._nodes: dict[Table, Node] = {}

    def probability(self, query: Formula, base: KnowledgeBase) -> Fraction | None:
        written = list[Formula]()
        while isinstance(query, Op) and query.symbol == "|":
            query, written = query.parts[0], operands(query.parts[1], ",") + written
        asked, *conditions = map(self._event, [query, *written])
        observed = [self._event(literal) for each in base.observations for literal in operands(each, ",")]
        allowed: dict[Table, int] = {}
        for table, states in (*conditions, *observed):
            allowed[table] = allowed.get(table, -1) & states
        reached = reachable([asked[0], *allowed], self._parents_of)
        linked = self._linked([table for table, _ in (asked, *conditions)], reached)
        if not all(allowed.values()) or not self._predicates.isdisjoint(base.facts.relations):
            return None
        with stage("written network", nodes=len(linked)):
            self._compile(reached, base.deadline)  # evidence on a cycle can contradict itself, and so be relevant
            nodes = [self._nodes[table] for table in linked]
            evidence = {node: allowed[table] for table, node in zip(linked, nodes, strict=True) if table in allowed}
            return posterior(nodes, (nodes[0], asked[1]), evidence, base.deadline)

    def _event(self, literal: Formula) -> Event:
        if found := self._events.get(literal):
            return found
        if isinstance(literal, Op):
            if literal.symbol != "not":
                raise NoNetwork
            table, states = self._event(literal.parts[0])
            return table, ~states
        program = self._program
        tables = list(program.tables.of(literal).values())
        if len(tables) != 1 or not tables[0].rules:
            raise NoNetwork
        if program.definitions.candidates(literal) or program.chances.candidates(literal):
            raise NoNetwork
        self._predicates.add(literal.predicate)
        return self._events.setdefault(literal, (tables[0], 1 << tables[0].heads[literal]))

    def _parents_of(self, table: Table) -> list[Table]:
        if table not in self._parents:
            self._parents[table] = list(dict.fromkeys([self._event(parent)[0] for parent in table.parents]))
        return self._parents[table]

    def _linked(self, asked: list[Table], reached: Iterable[Table]) -> list[Table]:
        """The asked tables, then all that is linked to them through common ancestors. Other evidence is set aside."""
        children = defaultdict(list)
        for table in reached:
            for parent in self._parents[table]:
                children[parent].append(table)
        return reachable(asked, lambda table: self._parents[table] + children[table])

    def _compile(self, tables: Sequence[Table], deadline: Deadline) -> None:
        nodes = self._nodes

        def missing(tables: Iterable[Table]) -> list[Table]:
            return [table for table in tables if table not in nodes]

        for table, *cycle in strong_components(missing(tables), lambda table: missing(self._parents[table])):
            deadline.check()
            if cycle or table in self._parents[table]:
                raise NoNetwork
            events = [(nodes[parent], states) for parent, states in map(self._event, table.parents)]
            if not (node := Node.of(table.choices(AS_WRITTEN), events)):
                raise NoNetwork
            nodes[table] = node
