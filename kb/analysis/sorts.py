"""Sorts: the argument positions that share variables, and the constants found at them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from math import prod
from typing import Any, NamedTuple

from kb import limits
from kb.analysis.kinds import DEFINED
from kb.analysis.program import Program
from kb.analysis.templates import UNGUARDED, Position, positions, ranged_variables
from kb.datalog.bodies import Body, Derivation, bound_by
from kb.datalog.facts import Facts
from kb.datalog.resolution import Datalog
from kb.errors import Place
from kb.graphs import reachable
from kb.language.syntax import Atom, Constant, Formula, Row, Var, atoms, is_op, subtrees, variables

Sort = frozenset[Position]
Strangers = frozenset[tuple[Sort, Constant]]


class Listing(NamedTuple):
    """The last column of `rule` joins the sort at `position`. Its other columns run over the sorts at `inputs`."""

    position: Position
    rule: Derivation
    inputs: list[Position]


class Signature:
    """What the statements alone say of sorts."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._links: dict[Any, list[Any]] = defaultdict(list)  # between positions and (statement, variable)
        self._sorts: dict[Position, Sort] = {}
        self.written: dict[Position, set[Constant]] = defaultdict(set)
        for number, clause in enumerate(program.clauses):
            for node in subtrees(clause.statement):
                if type(node) is Atom and node.predicate not in program.kinds.library:
                    for position, arg in positions(node):
                        if type(arg) is Var:
                            self._link(position, (number, arg))
                        else:
                            self.written[position].add(arg)
                elif is_op(node, "=", "==") and all(type(part) is Var for part in node.parts):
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
    def computed(self) -> list[Listing]:
        """The values that `is`, `=` and `between` put at positions."""
        found = []
        for body, ranged, holders, place in self._bodies():
            inputs = {variable: ranged[variable] for variable in variables(body) if variable in ranged}
            looked_up = {*inputs, *variables(*[literal for literal in body if type(literal) is Atom])}
            outputs = bound_by(body, inputs) - looked_up
            for position, arg in (
                dict.fromkeys(entry for atom in holders for entry in positions(atom)) if outputs else ()
            ):
                if arg in outputs:
                    found.append(Listing(position, Derivation((*inputs, arg), body, place), list(inputs.values())))
        return found

    @cached_property
    def open_ended(self) -> set[Sort]:
        """The sorts in which rules on choices compute one value from another, perhaps without end."""
        chancy = self._program.kinds.chancy
        return {self.sort(each.position) for each in self.computed if each.inputs and each.position[0] in chancy}

    def _bodies(self) -> Iterator[tuple[Body, dict[Var, Position], list[Atom], Place | None]]:
        program = self._program
        for predicate, rules in program.datalog.items():
            for rule in () if program.kinds[predicate] == DEFINED else rules:
                head = Atom(predicate[0], rule.head)
                ranged = ranged_variables(variables(head), rule.body, [head], program.datalog)
                yield rule.body, ranged, [head], rule.place
        for template in program.constraints + program.defining:
            for outer, member in product(template.selectors, (None, *template.members)):
                for inner in member.selectors if member else UNGUARDED:
                    if guards := [each.guard for each in (outer, inner) if each.guard]:
                        body = tuple(literal for guard in guards for literal in guard.body)
                        holders = list(atoms((member or template).statement))
                        yield body, outer.ranged | inner.ranged, holders, template.clause.place


@dataclass
class Sorts:
    """The constants of each sort in one state of the knowledge base, with the `strangers` that a query brings."""

    program: Program
    facts: Facts
    evidence: Iterable[Formula]
    datalog: Datalog
    strangers: Strangers = frozenset()

    def __post_init__(self) -> None:
        self._constants: dict[Sort, dict[Constant, None]] = {}
        self._known: dict[Sort, dict[Constant, None]] = {}

    def sort(self, position: Position) -> Sort:
        return signature(self.program).sort(position)

    def constants(self, position: Position) -> dict[Constant, None]:
        """In a stable order."""
        if (sort := self.sort(position)) not in self._constants:
            self._work_out(sort)
        return self._constants[sort]

    def known(self, position: Position) -> dict[Constant, None]:
        """The constants of a sort or, if there may be no end to them, those that are stated."""
        if (sort := self.sort(position)) not in signature(self.program).open_ended:
            return self.constants(position)
        if sort not in self._known:
            self._known[sort] = dict.fromkeys(in_order(self._stated(sort)))
        return self._known[sort]

    def new_in(self, query: Any) -> Strangers:
        """The constants of a query that are new to their sorts."""
        return frozenset(
            (self.sort(position), arg)
            for atom in atoms(query)
            for position, arg in positions(atom)
            if type(arg) is not Var and arg not in self.known(position)
        )

    def _work_out(self, wanted: Sort) -> None:
        """A rule may compute members of one sort from those of others, or of the same, until none are new."""

        def listings(sort: Sort) -> list[Listing]:
            return [listing for listing in signature(self.program).computed if listing.position in sort]

        sorts = reachable([wanted], lambda sort: (self.sort(at) for listing in listings(sort) for at in listing.inputs))
        members, tried = {sort: self._stated(sort) for sort in sorts}, set[tuple[Derivation, Row]]()
        for rounds in count():
            known = len(tried)
            for position, rule, inputs in (listing for sort in sorts for listing in listings(sort)):
                domains = [list(members[self.sort(at)]) for at in inputs]
                limits.INSTANCES.check(prod(map(len, domains)), rule.place)
                for values in product(*domains):
                    if (rule, values) not in tried:
                        limits.SORT_ROUNDS.check(rounds, rule.place)
                        tried.add((rule, values))
                        members[self.sort(position)].update(
                            row[-1] for row in self.datalog.solve(rule, (*values, None))
                        )
            if len(tried) == known:
                break
        self._constants.update({sort: dict.fromkeys(in_order(found)) for sort, found in members.items()})

    def _stated(self, sort: Sort) -> set[Constant]:
        found = {arg for atom in atoms(tuple(self.evidence)) for at, arg in positions(atom) if at in sort}
        found = {arg for arg in found if type(arg) is not Var}
        found.update(constant for each, constant in self.strangers if each == sort)
        for predicate, column in sort:
            found |= signature(self.program).written.get((predicate, column), set())
            found.update(row[column] for row in self.facts.matching(predicate, (None,) * predicate[1]))
        return found


def signature(program: Program) -> Signature:
    return program.derived(Signature)


def in_order(constants: Collection[Constant]) -> list[Constant]:
    names: list[Any] = [constant for constant in constants if type(constant) is str]
    numbers: list[Any] = [constant for constant in constants if type(constant) is not str]
    return sorted(numbers) + sorted(names)
