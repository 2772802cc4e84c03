"""A statement made ready for grounding: its variables, and how their values are chosen."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from kb.analysis.kinds import Kinds
from kb.datalog.bodies import Body, Derivation, alternatives, bindable, bound_by, check_safe, needed_by, wildcards
from kb.errors import InputError, Place
from kb.language.printer import show, show_predicate
from kb.language.syntax import (
    TRUE,
    Atom,
    Clause,
    Formula,
    Group,
    Member,
    Predicate,
    Query,
    Var,
    Weighted,
    atoms,
    variables,
)

Position = tuple[Predicate, int]


class Selector(NamedTuple):
    """One way to choose values: `ranged` variables run over their sorts, and the guard gives the rest."""

    ranged: dict[Var, Position]
    guard: Derivation | None


UNGUARDED = (Selector({}, None),)


@dataclass(frozen=True, eq=False)
class Template:
    clause: Clause
    statement: Any
    variables: tuple[Var, ...] = ()
    selectors: Sequence[Selector] = UNGUARDED
    members: Sequence[Template] = ()  # one for each member of a group, with the variables local to it
    wildcards: Collection[Var] = ()  # each `_` under `not` in an uncertain or defined atom

    @property
    def guarded(self) -> bool:
        """False if the statement is its own one instance."""
        return self.selectors is not UNGUARDED


def guarded_template(clause: Clause, kinds: Kinds) -> Template:
    """The template of a weighted statement, a group or a query."""
    statement: Weighted | Group | Query = clause.statement
    bare = statement if statement.guard is TRUE else replace(statement, guard=TRUE)
    if isinstance(bare, Group):
        return _group_template(clause, bare, kinds)
    weights = (bare.lower, bare.upper) if isinstance(bare, Weighted) else ()
    return _template(clause, bare, bare.formula, weights, statement.guard, kinds, ())


def _group_template(clause: Clause, bare: Group, kinds: Kinds) -> Template:
    guard = clause.statement.guard
    shared = set(variables(bare.given, guard))
    if bare.keyword != "mass":  # there, a variable that the comprehension does not bind picks the instance
        shared.update(v for formula, over, _ in bare.members for v in variables(formula) if v not in variables(over))
    masses = [member.mass for member in bare.members if member.mass in shared]
    outer = [variable for variable in variables(bare, _row_keys(clause, masses, guard)) if variable in shared]
    members = [
        _template(clause, Member(formula, TRUE, mass), formula, (mass,), over, kinds, outer)
        for formula, over, mass in bare.members
    ]
    selectors = _selectors(clause, outer, masses, guard, kinds, ())
    return Template(clause, bare, tuple(outer), selectors, members)


def _template(
    clause: Clause, bare: Any, formula: Any, weights: Any, guard: Formula, kinds: Kinds, outer: Sequence[Var]
) -> Template:
    terms = (*(arg for atom in atoms(formula) for arg in atom.args), *weights, *_row_keys(clause, weights, guard))
    own = tuple(dict.fromkeys(term for term in terms if type(term) is Var and term not in outer))
    if not own and guard is TRUE:
        return Template(clause, bare)
    return Template(clause, bare, own, _selectors(clause, own, variables(weights), guard, kinds, outer))


def _row_keys(clause: Clause, weights: Iterable[Any], guard: Formula) -> tuple[Var, ...]:
    """Where a guard supplies the weight, two of its solutions are two instances even if their weights agree."""
    if Var not in map(type, weights):
        return ()
    bound = [bound_by(body) for body in alternatives(guard, clause.place)]
    return tuple(variable for variable in variables(guard) if all(variable in each for each in bound))


def _selectors(
    clause: Clause, own: Sequence[Var], weights: Iterable[Var], guard: Formula, kinds: Kinds, outer: Sequence[Var]
) -> list[Selector]:
    check_crisp(guard, kinds, clause.place)
    wild, found = wildcards(clause.statement), []
    for body in alternatives(guard, clause.place):
        check_safe([*needed_by(body, wild), *weights], bound_by(body, outer), clause.place)
        found.append(selector(clause, own, body, wild, outer))
    return found


def selector(
    clause: Clause, own: Sequence[Var], body: Body, wild: Collection[Var], outer: Sequence[Var] = ()
) -> Selector:
    """Variables that the body does not bind run over the sort of a position where they stand."""
    needed = list(dict.fromkeys([*own, *needed_by(body, wild)]))
    ranged = ranged_variables(needed, body, atoms(clause.statement), outer)
    check_safe(needed, bound_by(body, [*outer, *ranged]), clause.place)
    exposed = {*own, *outer, *ranged}
    head = tuple(variable for variable in variables(body) if variable in exposed)
    return Selector(ranged, Derivation(head, body, clause.place) if body else None)


def ranged_variables(
    needed: Sequence[Var], body: Body, holders: Iterable[Atom], outer: Sequence[Var] = ()
) -> dict[Var, Position]:
    """Those that the body cannot bind, even once the others have values; each with a position in the `holders`."""
    bound = bound_by(body, outer)
    if bound.issuperset(needed):
        return {}
    where = {arg: position for atom in holders for position, arg in positions(atom)}
    loose = [variable for variable in needed if variable not in bound and variable in where]
    builtins = [literal for literal in body if type(literal) is not Atom]
    inputs = [v for v in loose if all(bindable(each, set(variables(each)) - {v}) != v for each in builtins)]
    bound = bound_by(body, [*outer, *inputs])
    return {variable: where[variable] for variable in loose if variable in inputs or variable not in bound}


def positions(atom: Atom) -> Iterator[tuple[Position, Any]]:
    return (((atom.predicate, column), arg) for column, arg in enumerate(atom.args))


def check_crisp(guard: Formula, kinds: Kinds, place: Place | None) -> None:
    for atom in atoms(guard):
        if atom.predicate in kinds:
            message = f"{show_predicate(atom.predicate)} is {kinds[atom.predicate]}, and a guard must be crisp"
            raise InputError(message, place and place.find(atom.name), f"make it a condition: `... | {show(atom)}`")
