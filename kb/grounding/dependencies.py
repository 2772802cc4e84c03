"""The ground program, found from the top down as it is needed: what each defined atom rests on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from kb import limits
from kb.analysis.choices import GroundRule, Odds, Table
from kb.analysis.kinds import DEFINED, UNCERTAIN
from kb.analysis.templates import Template
from kb.datalog.bodies import Body
from kb.datalog.facts import public
from kb.graphs import strong_components
from kb.grounding.instances import Instances
from kb.language.parser import check_weights
from kb.language.syntax import Atom, Binding, Row, atoms, operands, row_order, substitute

Node = Atom | Table


class Dependencies:
    """A defined atom holds if one of its `bodies` does, or if one of its `tables` picks it."""

    def __init__(self, instances: Instances) -> None:
        self._instances, self._program, self._kinds = instances, instances.program, instances.program.kinds
        self.bodies: dict[Atom, list[Body]] = {}  # these two have each atom that `below` was asked about
        self.tables: dict[Atom, list[Table]] = {}
        self._below: dict[Node, Sequence[Node]] = {}
        self._varies: dict[Node, bool] = {}
        self._tables: dict[frozenset[Atom], Table] = {}
        self._heads: dict[tuple[Template, Row], tuple[tuple[Atom, ...], frozenset[Atom], Odds | None]] = {}
        self._instance_count = self._computed = 0

    def below(self, node: Node) -> Sequence[Node]:
        """The atoms in the bodies of an atom or a table, and the tables of an atom."""
        if (found := self._below.get(node)) is None:
            if isinstance(node, Table):
                found = list(atoms(tuple(node.parents)))
            elif self._kinds[node.predicate] == DEFINED:
                bodies, tables = self.bodies[node], self.tables[node] = self._bodies_of(node), self._tables_of(node)
                found = [*atoms(tuple(bodies)), *tables] if bodies else tables
            else:
                return ()
            self._below[node] = found
        return found

    def varies(self, node: Node) -> bool:
        """Whether it is, or rests on, an uncertain atom or a choice."""

        def is_leaf(node: Node) -> bool:
            return isinstance(node, Table) or self._kinds[node.predicate] == UNCERTAIN

        def unknown_below(node: Node) -> list[Node]:
            return [] if is_leaf(node) else [each for each in self.below(node) if each not in known]

        if node not in (known := self._varies):
            for group in strong_components([node], unknown_below):
                found = any(is_leaf(each) or any(map(known.get, self.below(each))) for each in group)
                known.update(dict.fromkeys(group, found))
        return known[node]

    def start_query(self) -> None:
        """The limits count what one query adds."""
        self._instance_count = self._computed = 0

    def _bodies_of(self, atom: Atom) -> list[Body]:
        instances = self._instances
        bodies: list[Body] = [()] if instances.facts.matching(public(atom.predicate), atom.args) else []
        for template, binding in self._program.definitions.matching(atom):
            if template.guarded:
                bodies += [instances.statement(template, row).body.parts for row in self._rows(template, binding)]
            else:
                bodies += [tuple(operands(body, ",")) for body in operands(template.statement.body, ";")]
        return bodies

    def _tables_of(self, atom: Atom) -> list[Table]:
        tables, found = self._program.tables.of(atom), dict[Any, tuple[Template, Row, list[Template]]]()
        for template, matched in self._program.chances.matching(atom):
            binding = {v: matched[v] for v in template.variables if v in matched} if template.members else matched
            for row in self._rows(template, binding):
                # Alternatives of one body with the same values are one choice.
                key = id(template.clause), template.variables, row
                found.setdefault(key, (template, row, []))[2].append(template)
        rules: dict[frozenset[Atom], list[tuple[Template, Row, list[Template]]]] = {}
        for entry in found.values():
            if atom in (heads := self.heads(*entry[:2])[1]):
                rules.setdefault(heads, []).append(entry)
        for heads, entries in rules.items():
            if heads not in self._tables:
                if len(heads) > 1:  # the order must not depend on which head came first
                    entries.sort(key=lambda entry: (self._program.rank[entry[0]], row_order(entry[1])))
                rows = [*(tables[heads].rules if heads in tables else ()), *[self._rule(*each) for each in entries]]
                self._tables[heads] = Table(rows[0].heads, rows)
            tables[heads] = self._tables[heads]
        return list(tables.values())

    def heads(self, template: Template, row: Row) -> tuple[tuple[Atom, ...], frozenset[Atom], Odds | None]:
        """Those of an instance of a chance rule, in order and as a set, and their checked weights."""
        if (template, row) not in self._heads:
            chance, binding = template.statement, dict(zip(template.variables, row, strict=True))
            if odds := self._program.odds.get(template):
                found = tuple([substitute(head.atom, binding) for head in chance.heads])
            else:
                if template.members:
                    heads = [head for _, head in self._instances.members(template.members[0], binding)]
                else:
                    heads = substitute(chance.heads, binding)
                for head in heads:
                    check_weights(head.lower, head.upper, template.clause.place)
                found = tuple([head.atom for head in heads])
                odds = Odds(heads, chance.exhaustive, template.clause.place) if heads else None
            self._heads[template, row] = found, frozenset(found), odds
        return self._heads[template, row]

    def _rule(self, template: Template, row: Row, alternatives: list[Template]) -> GroundRule:
        binding, bodies = dict(zip(template.variables, row, strict=True)), dict[Body, None]()
        for each in alternatives:
            body = substitute(each.statement.body.parts, binding)
            bodies[self._instances.spelt_out(body, each.clause.place) if each.implicit else body] = None
        heads, _, odds = self._heads[template, row]
        assert odds
        return GroundRule(template.clause, binding, heads, odds, ((),) if () in bodies else tuple(bodies))

    def _rows(self, template: Template, binding: Binding) -> list[Row]:
        rows = self._instances.sorted_rows(template, binding)
        self._instance_count += len(rows)
        limits.INSTANCES.check(self._instance_count, template.clause.place)
        if template.counts_on:
            self._computed += len(rows)
            limits.UNFOLDING.check(self._computed, template.clause.place)
        return rows
