"""A statement made ready for grounding: its variables, and how their values are chosen."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from kb.bodies import Body, Derivation, alternatives, bound_by, check_safe, needed_by, wildcards
from kb.errors import InputError, Place
from kb.kinds import Kinds
from kb.printer import show, show_predicate
from kb.syntax import TRUE, Atom, Clause, Formula, Group, Member, Predicate, Query, Var, Weighted, atoms, variables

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
    outer = [variable for variable in variables(bare) if variable in shared]
    members = [
        _template(clause, Member(formula, TRUE, mass), formula, (mass,), over, kinds, outer)
        for formula, over, mass in bare.members
    ]
    masses = [member.mass for member in bare.members if member.mass in shared]
    selectors = _selectors(clause, outer, masses, guard, kinds, ())
    return Template(clause, bare, tuple(outer), selectors, members)


def _template(
    clause: Clause, bare: Any, formula: Formula, weights: Any, guard: Formula, kinds: Kinds, outer: Sequence[Var]
) -> Template:
    terms = (*(arg for atom in atoms(formula) for arg in atom.args), *weights)
    own = tuple(dict.fromkeys(term for term in terms if type(term) is Var and term not in outer))
    if not own and guard is TRUE:
        return Template(clause, bare)
    return Template(clause, bare, own, _selectors(clause, own, variables(weights), guard, kinds, outer))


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
    ranged: dict[Var, Position] = {}
    needed = dict.fromkeys([*own, *needed_by(body, wild)])
    loose = needed.keys() - bound_by(body, outer)
    # Body first: in `next(Y) :- up(X), Y is X + 1` it is X that must range.
    for atom in sorted(atoms(clause.statement), key=lambda atom: atom is getattr(clause.statement, "head", None)):
        for column, arg in enumerate(atom.args if loose else ()):
            if arg in loose:
                ranged[arg] = atom.predicate, column
                loose -= bound_by(body, [*outer, *ranged])
    check_safe(needed, needed.keys() - loose, clause.place)
    exposed = {*own, *outer, *ranged}
    head = tuple(variable for variable in variables(body) if variable in exposed)
    return Selector(ranged, Derivation(head, body, clause.place) if body else None)


def check_crisp(guard: Formula, kinds: Kinds, place: Place | None) -> None:
    atom: Atom
    for atom in atoms(guard):
        if atom.predicate in kinds:
            message = f"{show_predicate(atom.predicate)} is {kinds[atom.predicate]}, and a guard must be crisp"
            raise InputError(message, place and place.find(atom.name), f"make it a condition: `... | {show(atom)}`")
