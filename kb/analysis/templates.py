"""A statement made ready for grounding: its variables, and how their values are chosen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from kb.analysis.kinds import CRISP, Kinds
from kb.datalog.bodies import Body, Derivation, alternatives, bindable, bound_by, needed_by
from kb.datalog.facts import public
from kb.datalog.rules import Rules
from kb.errors import InputError, Place
from kb.language.printer import show, show_predicate
from kb.language.syntax import (
    LOCAL,
    TRUE,
    Atom,
    Block,
    Clause,
    Formula,
    Group,
    Member,
    Op,
    Predicate,
    Query,
    Var,
    Weighted,
    atoms,
    is_op,
    negated_wildcards,
    substitute,
    subtrees,
    variables,
    wildcards,
)

Position = tuple[Predicate, int]


class Selector(NamedTuple):
    """One way to choose values: `ranged` variables run over their sorts, and the guard gives the rest."""

    ranged: dict[Var, Position]
    guard: Derivation | None


UNGUARDED = (Selector({}, None),)


@dataclass(eq=False, slots=True)
class Template:
    clause: Clause
    statement: Any
    variables: tuple[Var, ...] = ()
    selectors: Sequence[Selector] = UNGUARDED
    members: Sequence[Template] = ()  # one for each member of a group, with the variables local to it
    implicit: bool = False  # it has `at_least`, or `_` under `not`, which are spelt out in each instance
    counts_on: bool = False  # it computes from its head what its body asks for, which may go on for ever
    block: tuple[int, int] | None = None  # which block a member is in, and how many of its variables tell blocks apart

    @property
    def guarded(self) -> bool:
        """False if the statement is its own one instance."""
        return self.selectors is not UNGUARDED


class Compiler:
    """Makes the templates of one clause. The `rules` that its guards call must have been analysed."""

    def __init__(self, clause: Clause, kinds: Kinds, rules: Rules) -> None:
        self.clause, self.place, self.kinds, self.rules = clause, clause.place, kinds, rules
        self.wild, self.unnamed = wildcards(clause.statement), negated_wildcards(clause.statement)

    def guarded(self) -> Template:
        """The template of a weighted statement, a group or a query."""
        statement: Weighted | Group | Query = self.clause.statement
        bare = statement if statement.guard is TRUE else replace(statement, guard=TRUE)
        if isinstance(bare, Group):
            return self._group(bare, statement.guard)
        weights = (bare.lower, bare.upper) if isinstance(bare, Weighted) else ()
        return self.template(bare, bare.formula, weights, statement.guard, ())

    def template(
        self, bare: Any, formula: Any, weights: Sequence[Any], guard: Formula, outer: Sequence[Var], first: Any = ()
    ) -> Template:
        found = variables(first, formula, weights, self._row_keys(weights, guard))
        own = tuple([variable for variable in found if variable not in outer and variable not in self.unnamed])
        if not own and guard is TRUE:
            return Template(self.clause, bare, implicit=self.is_implicit(formula))
        selectors = self._selectors(own, variables(weights), guard, outer)
        return Template(self.clause, bare, own, selectors, implicit=self.is_implicit(formula))

    def is_implicit(self, formula: Any) -> bool:
        return any(node in self.unnamed if type(node) is Var else is_op(node, "at_least") for node in subtrees(formula))

    def selector(self, own: Sequence[Var], body: Body, outer: Sequence[Var] = ()) -> Selector:
        """Variables that the body does not bind run over the sort of a position where they stand."""
        needed = list(dict.fromkeys([*own, *needed_by(body, self.wild)]))
        holders = [atom for atom in atoms(self.clause.statement) if atom.predicate not in self.kinds.library]
        ranged = ranged_variables(needed, body, holders, self.rules, outer)
        self.rules.check(body, [*outer, *ranged], needed, self.place)
        exposed = {*own, *outer, *ranged}
        head = tuple([variable for variable in variables(body) if variable in exposed])
        return Selector(ranged, Derivation(head, body, self.place) if body else None)

    def check_comprehensions(self) -> None:
        """Those of `at_least`, which are compiled for each instance."""
        for node in subtrees(self.clause.statement):
            for member in (part for part in node.parts if type(part) is Member) if is_op(node, "at_least") else ():
                check_crisp(member.guard, self.kinds, self.place)

    def _group(self, bare: Group, guard: Formula) -> Template:
        entries = list(_entries(bare.members))
        shared = set(variables(bare.given, guard))
        if bare.keyword != "mass":  # there, a variable that the comprehension does not bind picks the instance
            shared.update(v for (inner, over, _), _ in entries for v in set(variables(inner)) - set(variables(over)))
        masses = [member.mass for member in bare.members if member.mass in shared]
        found = variables(bare, self._row_keys(masses, guard))
        outer = [variable for variable in found if variable in shared and variable not in self.unnamed]
        members = []
        for (formula, over, mass), at in entries:
            inside, around = (bare.members[at][:2]) if at is not None else (TRUE, TRUE)
            keys = tuple([v for v in variables(around) if v in variables(inside) and v not in outer])
            members.append(self.template(Member(formula, TRUE, mass), formula, (mass,), over, outer, keys))
            members[-1].block = None if at is None else (at, len(keys))
        selectors = self._selectors(outer, masses, guard, ())
        return Template(self.clause, bare, tuple(outer), selectors, members, self.is_implicit(bare))

    def _row_keys(self, weights: Iterable[Any], guard: Formula) -> tuple[Var, ...]:
        """Where a guard supplies the weight, two of its solutions are two instances even if their weights agree."""
        if Var not in map(type, weights):
            return ()
        bound = [bound_by(body) for body in alternatives(guard, self.place)]
        return tuple(variable for variable in variables(guard) if all(variable in each for each in bound))

    def _selectors(
        self, own: Sequence[Var], weights: Sequence[Var], guard: Formula, outer: Sequence[Var]
    ) -> list[Selector]:
        check_crisp(guard, self.kinds, self.place)
        found = []
        for body in alternatives(guard, self.place):
            self.rules.check(body, outer, [*needed_by(body, self.wild), *weights], self.place)
            found.append(self.selector(own, body, outer))
        return found


def comprehension(member: Member, place: Place | None, kinds: Kinds, rules: Rules) -> Template:
    """The template of a comprehension in an `at_least` whose other variables have their values."""
    own = [node for node in subtrees(member.guard) if type(node) is Var]
    formula, guard, _ = substitute(member, {variable: Var(variable.name.removesuffix(LOCAL)) for variable in own})
    return Compiler(Clause(Query(formula, guard), place), kinds, rules).guarded()  # type: ignore[arg-type]


def ranged_variables(
    needed: Sequence[Var], body: Body, holders: Iterable[Atom], rules: Rules, outer: Sequence[Var] = ()
) -> dict[Var, Position]:
    """Those that the body cannot bind, even once the others have values; each with a position in the `holders`."""
    bound = rules.bound_by(body, outer)
    if bound.issuperset(needed):
        return {}
    where = {arg: position for atom in holders for position, arg in positions(atom)}
    loose = [variable for variable in needed if variable not in bound and variable in where]

    def gives(literal: Formula, variable: Var) -> bool:
        others = set(variables(literal)) - {variable}
        if isinstance(literal, Atom):
            return variable in literal.args and rules.accepts(literal, others)
        return bindable(literal, others) == variable

    inputs = [variable for variable in loose if not any(gives(literal, variable) for literal in body)]
    bound = rules.bound_by(body, [*outer, *inputs])
    return {variable: where[variable] for variable in loose if variable in inputs or variable not in bound}


def positions(atom: Atom) -> list[tuple[Position, Any]]:
    predicate = public(atom.predicate)
    return [((predicate, column), arg) for column, arg in enumerate(atom.args)]


def check_crisp(guard: Formula, kinds: Kinds, place: Place | None) -> None:
    for node in subtrees(guard):
        if is_op(node, "at_least"):
            raise InputError("`at_least` cannot stand in a guard", place and place.find("at_least"))
        if type(node) is Atom and (kind := kinds[node.predicate]) != CRISP:
            message = f"{show_predicate(node.predicate)} is {kind}, and a guard must be crisp"
            hint = f"make it a condition: `... {'<-' if kinds.is_chancy(node) else '|'} {show(node)}`"
            raise InputError(message, place and place.find(node.name), hint)


def _entries(members: Sequence[Member]) -> Iterator[tuple[Member, int | None]]:
    """Each formula with all the guards around it, and the place of its block in the list."""
    for at, member in enumerate(members):
        if isinstance(member.formula, Block):
            for inner in member.formula.members:
                guards = [guard for guard in (member.guard, inner.guard) if guard != TRUE]
                yield Member(inner.formula, Op(",", tuple(guards)) if guards else TRUE), at
        else:
            yield member, None
