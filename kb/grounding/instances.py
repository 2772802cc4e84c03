"""The ground instances of statements."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from kb import limits
from kb.analysis.program import Program
from kb.analysis.sorts import Sorts
from kb.analysis.templates import Template, comprehension, positions
from kb.datalog.facts import Facts
from kb.datalog.resolution import Datalog
from kb.datalog.rules import unbound_call
from kb.deadline import Deadline
from kb.errors import InputError, Place
from kb.language.formulas import check_count
from kb.language.parser import check_weights
from kb.language.syntax import (
    Atom,
    Binding,
    Block,
    Member,
    Op,
    Row,
    Var,
    Weighted,
    children,
    in_row_order,
    match,
    substitute,
    variables,
)
from kb.numbers import number_text, total

Values = Mapping[Any, Any]  # a Binding that any term may be looked up in


class Instances:
    def __init__(self, program: Program, facts: Facts, datalog: Datalog, sorts: Sorts, deadline: Deadline) -> None:
        self.program, self.facts, self.datalog, self.sorts, self.deadline = program, facts, datalog, sorts, deadline
        self._costly: dict[tuple[Template, Row], Any] = {}

    def holds(self, atom: Atom) -> bool:
        """Whether facts and crisp rules derive this atom."""
        return bool(self.datalog.solve(atom.predicate, atom.args))

    def rows(self, template: Template, binding: Binding) -> Iterator[Row]:
        """Values for the template's variables that agree with `binding`. A row may come twice."""
        for ranged, guard in template.selectors:
            ways: Iterable[Values] = self._ranging(ranged, binding, template.clause.place) if ranged else (binding,)
            for values in ways:
                self.deadline.check()
                if not guard:
                    yield tuple([values[variable] for variable in template.variables])
                    continue
                found = self.datalog.solve(guard, tuple([values.get(term) for term in guard.head]))
                if guard.head == template.variables:
                    yield from found
                    continue
                for row in found:
                    full = {**values, **dict(zip(guard.head, row, strict=True))}
                    yield tuple([full[variable] for variable in template.variables])

    def sorted_rows(self, template: Template, binding: Binding) -> list[Row]:
        rows = list(self.rows(template, binding))
        if len(rows) > 1:
            rows = in_row_order(dict.fromkeys(rows))
            limits.INSTANCES.check(len(rows), template.clause.place)
        return rows

    def statement(self, template: Template, row: Row) -> Any:
        """The template's statement with these values."""
        if (template.members or template.implicit) and (template, row) in self._costly:
            return self._costly[template, row]
        binding: dict[Any, Any] = dict(zip(template.variables, row, strict=True))
        if template.members:
            ground = self._group(template, binding)
        else:
            ground = substitute(template.statement, binding) if binding else template.statement
        if binding and type(ground) is Weighted:
            check_weights(ground.lower, ground.upper, template.clause.place)
        if template.implicit:
            ground = self.spelt_out(ground, template.clause.place)
        if template.members or template.implicit:
            self._costly[template, row] = ground
        return ground

    def members(self, member: Template, binding: Binding) -> Iterator[tuple[Row, Any]]:
        """The instances of a comprehension."""
        values: dict[Any, Any] = dict(binding)
        for row in self.sorted_rows(member, binding):
            values.update(zip(member.variables, row, strict=True))
            yield row, substitute(member.statement, values)

    def spelt_out(self, node: Any, place: Place | None) -> Any:
        """With a list for the comprehension of each `at_least`, and a disjunction for each atom that still has `_`."""
        if type(node) is Atom:
            if Var not in map(type, node.args):
                return node
            return Op(";", tuple([Atom(node.name, row) for row in self.candidates(node, place)]))
        if type(node) is Op and node.symbol == "at_least":
            count, *parts = node.parts
            check_count(count, place)
            if parts and type(parts[0]) is Member:
                template = comprehension(parts[0], place, self.program.kinds, self.program.datalog)
                parts = [query.formula for _, query in self.members(template, {})]
            limits.GATES.check(2 * len(parts) * min(count, len(parts) - count + 1), place)
            return Op(node.symbol, (count, *[self.spelt_out(part, place) for part in parts]))
        if not (parts := [self.spelt_out(child, place) for child in children(node)]):
            return node
        if type(node) is Op:
            return Op(node.symbol, tuple(parts))
        return tuple(parts) if type(node) is tuple else type(node)(*parts)

    def candidates(self, atom: Atom, place: Place | None) -> Collection[Row]:
        """The arguments with which an atom that has variables may hold."""
        program = self.program
        closed = program.kinds.crisp(atom) or program.kinds.is_chancy(atom)
        if closed and program.datalog.accepts(atom, ()):
            pattern = tuple([None if type(arg) is Var else arg for arg in atom.args])
            rows = self.datalog.solve(atom.predicate, pattern)
            return in_row_order([row for row in rows if match(atom, row) is not None])
        for position, arg in positions(atom):
            if type(arg) is Var and (position in program.tested or program.kinds.crisp(atom)):
                raise unbound_call(atom, arg, place)
        where = {arg: position for position, arg in positions(atom)}
        ranged = {variable: where[variable] for variable in variables(atom)}
        return [substitute(atom, binding).args for binding in self._ranging(ranged, {}, place)]

    def _ranging(self, ranged: Binding, binding: Binding, place: Place | None) -> Iterator[Values]:
        loose = [variable for variable in ranged if variable not in binding]
        domains = [self.sorts.constants(ranged[variable]) for variable in loose]
        limits.INSTANCES.check(prod(map(len, domains)), place)
        return ({**binding, **dict(zip(loose, choice, strict=True))} for choice in product(*domains))

    def _group(self, template: Template, binding: Binding) -> Any:
        place, members, blocks = template.clause.place, list[Any](), dict[tuple[int, Row], dict[Member, None]]()
        for member in template.members:
            for row, ground in self.members(member, binding):
                if not member.block:
                    members.append(ground)
                    continue
                if (key := (member.block[0], row[: member.block[1]])) not in blocks:
                    members.append(blocks.setdefault(key, {}))
                blocks[key][ground] = None
        if blocks:  # those with the same members count once
            sets = {frozenset(x) if type(x) is dict else frozenset([x]): x for x in members}
            members = [Member(Block(tuple(x))) if type(x) is dict else x for x in sets.values()]
        elif template.statement.keyword != "mass":
            members = list(dict.fromkeys(members))
        else:
            masses = [member.mass for member in members]
            for mass in {id(mass): mass for mass in masses}.values():
                check_weights(mass, mass, place)
            if (whole := total(masses)) > 1:
                raise InputError(f"these masses add up to {number_text(whole)}, which is more than 1", place)
        return replace(template.statement, members=tuple(members), given=substitute(template.statement.given, binding))
