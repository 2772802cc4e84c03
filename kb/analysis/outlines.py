"""One pass over each statement, for what the analyses by predicate need to know of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from kb.errors import InputError
from kb.language.syntax import (
    BUILTINS,
    TRUE,
    Atom,
    Chance,
    Clause,
    Declaration,
    Evidence,
    Group,
    Member,
    Observation,
    Op,
    Predicate,
    Rule,
    Statement,
    Unfitted,
    Var,
    Weighted,
    unreachable,
)

LONG_COUNT = 1000  # members of an `at_least`, from which its cost has to be checked


class Outline(NamedTuple):
    clause: Clause
    subjects: list[Predicate]  # of the heads of a rule, or of what a constraint speaks of
    uses: list[Predicate]  # in its body and guards
    plain: bool  # it has only ground atoms, connectives and numbers
    counts: bool  # it has `at_least`
    unfitted: bool = False  # it has the weight `?`, for which this `clause` has [0, 1]

    @property
    def defines(self) -> bool:
        return type(self.clause.statement) in (Rule, Chance)


def outline(clause: Clause) -> Outline:
    statement: Statement = clause.statement
    match statement:
        case Rule(head, body):
            return _scan(clause, [head], [body], ())
        case Chance(heads, body, _):
            subjects, lower, upper, guards = zip(*heads, strict=True)
            return _scan(clause, list(subjects), [body, *guards], lower + upper)
        case Weighted(lower, upper, formula, guard, _):
            return _scan(clause, [formula], [guard], (lower, upper))
        case Group(_, members, given, guard):
            return _scan(clause, [given, *members], [guard], [member.mass for member in members])
        case Declaration():
            return Outline(clause, [], [], True, False)
        case Atom() | Evidence() | Observation():
            raise InputError("evidence cannot stand among the rules", clause.place)
    return unreachable(statement)


def _vacuous(statement: Weighted | Chance) -> Weighted | Chance:
    if isinstance(statement, Weighted):
        return replace(statement, lower=0, upper=1)
    heads = [head._replace(lower=0, upper=1) if type(head.lower) is Unfitted else head for head in statement.heads]
    return replace(statement, heads=tuple(heads))


def _scan(clause: Clause, subjects: list[Any], uses: list[Any], weights: Sequence[Any]) -> Outline:
    kinds = set(map(type, weights))
    if Unfitted in kinds:
        return outline(clause._replace(statement=_vacuous(clause.statement)))._replace(unfitted=True)
    plain, counts = Var not in kinds, False
    uses = [node for node in uses if node is not TRUE]
    found: list[list[Predicate]] = [[], []]
    for nodes, predicates in zip((subjects, uses), found, strict=True):
        for node in nodes:  # which grows
            kind = type(node)
            if kind is Atom:
                predicates.append((node.name, len(node.args)))
                plain = plain and Var not in map(type, node.args)
            elif kind is Op:
                if not node.parts or node.symbol in BUILTINS:
                    plain = False
                else:
                    nodes += node.parts
                    if node.symbol == "at_least":
                        counts, plain = True, plain and len(node.parts) < LONG_COUNT
            elif kind is not int:
                plain = False
                if kind is Member:
                    nodes.append(node.formula)
                    uses.append(node.guard)
                elif kind is not Var:
                    nodes += node.members
    return Outline(clause, found[0], found[1], plain, counts)
