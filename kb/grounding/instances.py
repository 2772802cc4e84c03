"""The ground instances of statements and definitions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from kb import limits
from kb.analysis.program import Program
from kb.analysis.sorts import Sorts
from kb.analysis.templates import Template, positions
from kb.datalog.facts import Facts
from kb.datalog.resolution import Datalog
from kb.deadline import Deadline
from kb.errors import InputError
from kb.language.parser import check_weights
from kb.language.syntax import TRUE, Atom, Binding, Op, Row, Rule, Weighted, row_order, substitute
from kb.numbers import number_text, total


class Instances:
    def __init__(self, program: Program, facts: Facts, datalog: Datalog, sorts: Sorts, deadline: Deadline) -> None:
        self.program, self.datalog, self.deadline = program, datalog, deadline
        self._facts, self.constants, self.strangers = facts, sorts.constants, sorts.strangers
        self._groups: dict[tuple[Template, Row], Any] = {}
        self._definitions: dict[Atom, list[Op]] = {}
        self._bodies = 0

    def holds(self, atom: Atom) -> bool:
        """Whether facts and crisp rules derive this atom."""
        return bool(self.datalog.solve(atom.predicate, atom.args))

    def rows(self, template: Template, binding: Binding) -> Iterator[Row]:
        """Values for the template's variables that agree with `binding`. A row may come twice."""
        for ranged, guard in template.selectors:
            loose = [variable for variable in ranged if variable not in binding]
            domains = [self.constants(ranged[variable]) for variable in loose]
            limits.INSTANCES.check(prod(map(len, domains)), template.clause.place)
            for choice in product(*domains):
                self.deadline.check()
                values: dict[Any, Any] = {**binding, **dict(zip(loose, choice, strict=True))}
                for row in self.datalog.solve(guard, tuple(map(values.get, guard.head))) if guard else [()]:
                    values.update(zip(guard.head if guard else (), row, strict=True))
                    yield tuple([values[variable] for variable in template.variables])

    def sorted_rows(self, template: Template, binding: Binding) -> list[Row]:
        rows = set(self.rows(template, binding))
        limits.INSTANCES.check(len(rows), template.clause.place)
        return sorted(rows, key=row_order)

    def statement(self, template: Template, row: Row) -> Any:
        """The template's statement with these values."""
        binding: dict[Any, Any] = dict(zip(template.variables, row, strict=True))
        if template.members:
            if (template, row) not in self._groups:
                self._groups[template, row] = self._group(template, binding)
            return self._groups[template, row]
        if template.wildcards:
            binding.update(dict.fromkeys(template.wildcards))
            return self._spelt_out(substitute(template.statement, binding), template)
        ground = substitute(template.statement, binding) if binding else template.statement
        if binding and type(ground) is Weighted:
            check_weights(ground.lower, ground.upper, template.clause.place)
        return ground

    def _group(self, template: Template, binding: Binding) -> Any:
        place = template.clause.place
        members = [
            substitute(member.statement, {**binding, **dict(zip(member.variables, row, strict=True))})
            for member in template.members
            for row in self.sorted_rows(member, binding)
        ]
        if template.statement.keyword != "mass":
            members = list(dict.fromkeys(members))
        else:
            for member in members:
                check_weights(member.mass, member.mass, place)
            if (whole := total(member.mass for member in members)) > 1:
                raise InputError(f"these masses add up to {number_text(whole)}, which is more than 1", place)
        return replace(template.statement, members=tuple(members), given=substitute(template.statement.given, binding))

    def _spelt_out(self, node: Any, template: Template) -> Any:
        """An atom with a wildcard becomes the disjunction over that sort."""
        if type(node) is Weighted:
            return replace(node, formula=self._spelt_out(node.formula, template))
        if type(node) is Rule:
            return Rule(node.head, self._spelt_out(node.body, template))
        if type(node) is Op:
            return Op(node.symbol, tuple([self._spelt_out(part, template) for part in node.parts]))
        if None not in node.args:
            return node
        domains: list[Any] = [self.constants(at) if arg is None else [arg] for at, arg in positions(node)]
        limits.INSTANCES.check(prod(map(len, domains)), template.clause.place)
        return Op(";", tuple(Atom(node.name, args) for args in product(*domains)))

    def definition(self, atom: Atom) -> list[Op]:
        """The conjunctions, any of which derives this defined atom."""
        if atom not in self._definitions:
            bodies = [TRUE] if self._facts.clause(atom) else []
            for template, binding in self.program.definitions.matching(atom):
                rows = self.sorted_rows(template, binding)
                self._bodies += len(rows)
                limits.INSTANCES.check(self._bodies, template.clause.place)
                bodies += [self.statement(template, row).body for row in rows]
            self._definitions[atom] = bodies
        return self._definitions[atom]
