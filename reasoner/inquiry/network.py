"""A Bayesian network that is written out row by row, compiled once for all queries and evidence.

It answers a literal, given literals, from tables with point weights. It gives just what grounding would, and leaves
to that whatever else it meets, impossible evidence included. Tables are compiled when a query first needs them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from kb.analysis.choices import Table
from kb.analysis.program import Program
from kb.deadline import Deadline, OutOfRoom
from kb.graphs import reachable, strong_components
from kb.language.syntax import Formula, Op, Predicate, operands, split_condition
from kb.stages import stage
from kb.store.base import KnowledgeBase
from kb.widening import AS_WRITTEN
from reasoner.independence.compiled.sum_product import Node, NodeMaker, posterior
from reasoner.outcome import IMPOSSIBLE, Outcome

Event = tuple[Table, int]  # with a bit for each outcome in which a literal holds


class NoNetwork(Exception):
    """A query meets something else than tables with point weights."""


def network_outcome(base: KnowledgeBase, query: Formula) -> Outcome | None:
    if base.weighed or base.widening.amount or base.program.unfitted:
        return None
    try:
        found = base.program.derived(WrittenNetwork).outcome(query, base)
    except (NoNetwork, OutOfRoom):
        return None
    return None if found.status == IMPOSSIBLE else found


class WrittenNetwork:
    def __init__(self, program: Program) -> None:
        self._program, self._maker = program, NodeMaker()
        self._predicates: set[Predicate] = set()  # of the atoms in `_events`
        self._events: dict[Formula, Event] = {}
        self._parents: dict[Table, list[Table]] = {}
        self._ranks: dict[Table, int] = {}  # parents come first
        self._nodes: dict[Table, Node] = {}

    def outcome(self, query: Formula, base: KnowledgeBase) -> Outcome:
        query, written = split_condition(query)
        asked, *conditions = map(self._event, [query, *written])
        observed = [self._event(literal) for each in base.observations for literal in operands(each, ",")]
        allowed: dict[Table, int] = {}
        for table, states in (*conditions, *observed):
            allowed[table] = allowed.get(table, -1) & states
        self._explore([asked[0], *allowed], base.deadline)
        if not all(allowed.values()) or not self._predicates.isdisjoint(base.facts.relations):
            raise NoNetwork
        linked = self._linked([table for table, _ in (asked, *conditions)], allowed)
        with stage("written network", nodes=len(linked)):
            nodes = self._compiled(linked, base.deadline)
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

    def _explore(self, tables: list[Table], deadline: Deadline) -> None:
        """Find their ancestors. Even evidence that is set aside must be on no cycle, or it may contradict itself."""
        known, found = self._parents, dict[Table, list[Table]]()

        def new_parents(table: Table) -> list[Table]:
            found[table] = list(dict.fromkeys([self._event(parent)[0] for parent in table.parents]))
            return [parent for parent in found[table] if parent not in known]

        for table, *cycle in strong_components([table for table in tables if table not in known], new_parents):
            deadline.check()
            if cycle or table in found[table]:
                raise NoNetwork
            self._ranks[table] = len(known)
            known[table] = found[table]

    def _linked(self, asked: list[Table], observed: Iterable[Table]) -> list[Table]:
        """The asked tables, then all that is linked to them through common ancestors. Other evidence is set aside."""
        parents, children = self._parents, defaultdict(list)
        for table in reachable([*asked, *observed], parents.__getitem__):
            for parent in parents[table]:
                children[parent].append(table)
        return reachable(asked, lambda table: parents[table] + children[table])

    def _compiled(self, tables: Sequence[Table], deadline: Deadline) -> list[Node]:
        nodes = self._nodes
        for table in sorted([table for table in tables if table not in nodes], key=self._ranks.__getitem__):
            deadline.check()
            events = [(nodes[parent], states) for parent, states in map(self._event, table.parents)]
            if not (node := self._maker.make(table.choices(AS_WRITTEN), events)):
                raise NoNetwork
            nodes[table] = node
        return [nodes[table] for table in tables]
