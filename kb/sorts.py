"""Sorts: the argument positions that share variables, and the constants found at them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

from kb.bodies import Derivation, bound_by
from kb.datalog import Datalog
from kb.facts import Facts
from kb.graphs import reachable
from kb.program import Program
from kb.syntax import Atom, Constant, Formula, Var, atoms, is_op, subtrees, variables
from kb.templates import Position

Sort = frozenset[Position]
Strangers = frozenset[tuple[Sort, Constant]]


class Signature:
    """What the statements alone say of sorts."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._links: dict[Any, list[Any]] = defaultdict(list)  # between positions and (statement, variable)
        self._sorts: dict[Position, Sort] = {}
        self.written: dict[Position, set[Constant]] = defaultdict(set)
        for number, clause in enumerate(program.clauses):
            for node in subtrees(clause.statement):
                if type(node) is Atom:
                    for position, arg in positions(node):
                        if type(arg) is Var:
                            self._link(position, (number, arg))
                        else:
                            self.written[position].add(arg)
                elif is_op(node, "=") and all(type(part) is Var for part in node.parts):
                    self._link((number, node.parts[0]), (number, node.parts[1]))

    def _link(self, one: Any, other: Any) -> None:
        self._links[one].append(other)
        self._links[other].append(one)

    def sort(self, position: Position) -> Sort:
        if position not in self._sorts:
            linked = reachable([position], lambda vertex: self._links.get(vertex, ()))
            sort = frozenset(vertex for vertex in linked if type(vertex[0]) is tuple)
            self._sorts.update(dict.fromkeys(sort, sort))
        return self._sorts[position]

    @cached_property
    def computed(self) -> dict[Position, list[Derivation]]:
        """For the values that `is`, `=` and `between` put at a position, the clauses that list them."""
        found = defaultdict(list)
        for rule, holders in self._bodies():
            looked_up = set(variables(*[literal for literal in rule.body if type(literal) is Atom]))
            bound = bound_by(rule.body)
            if bound.issuperset(variable for variable in variables(rule.body) if variable.name[0] != "_"):
                for atom in holders:
                    for position, arg in positions(atom):
                        if arg in bound and arg not in looked_up:
                            found[position].append(Derivation((arg,), rule.body, rule.place))
        return found

    def _bodies(self) -> Iterator[tuple[Derivation, list[Atom]]]:
        for (name, _), rules in self._program.derivations.items():
            yield from ((rule, [Atom(name, rule.head)]) for rule in rules)
        for template in self._program.constraints + self._program.defining:
            for member in (None, *template.members):
                for outer in template.selectors:
                    for inner in member.selectors if member else [outer._replace(guard=None)]:
                        if guards := [each.guard for each in (outer, inner) if each.guard]:
                            body = tuple(literal for guard in guards for literal in guard.body)
                            holders = list(atoms((member or template).statement))
                            yield Derivation((), body, template.clause.place), holders


class Sorts:
    """The constants of each sort, in one state of the knowledge base."""

    def __init__(self, program: Program, facts: Facts, evidence: Iterable[Formula], datalog: Datalog) -> None:
        self._program, self._facts, self._evidence, self._datalog = program, facts, evidence, datalog
        self._constants: dict[Sort, dict[Constant, None]] = {}

    def sort(self, position: Position) -> Sort:
        return signature(self._program).sort(position)

    def constants(self, position: Position) -> dict[Constant, None]:
        """In a stable order."""
        sort = self.sort(position)
        if sort not in self._constants:
            found = {arg for atom in atoms(tuple(self._evidence)) for at, arg in positions(atom) if at in sort}
            for predicate, column in sort:
                found |= signature(self._program).written.get((predicate, column), set())
                found.update(row[column] for row in self._facts.matching(predicate, (None,) * predicate[1]))
                for listing in signature(self._program).computed.get((predicate, column), ()):
                    found.update(value for (value,) in self._datalog.solve(listing, (None,)))
            self._constants[sort] = dict.fromkeys(in_order(found))
        return self._constants[sort]

    def strangers(self, formula: Any) -> Strangers:
        """The constants of a query that are new to their sorts."""
        return frozenset(
            (self.sort(position), arg)
            for atom in atoms(formula)
            for position, arg in positions(atom)
            if type(arg) is not Var and arg not in self.constants(position)
        )


def signature(program: Program) -> Signature:
    return program.derived(Signature)


def positions(atom: Atom) -> Iterator[tuple[Position, Any]]:
    return (((atom.predicate, column), arg) for column, arg in enumerate(atom.args))


def in_order(constants: Collection[Constant]) -> list[Constant]:
    names: list[Any] = [constant for constant in constants if type(constant) is str]
    numbers: list[Any] = [constant for constant in constants if type(constant) is not str]
    return sorted(numbers) + sorted(names)
