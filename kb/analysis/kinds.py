"""Which predicates are uncertain, defined or crisp, and whether their negation is stratified."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from kb import limits
from kb.errors import InputError
from kb.graphs import reachable, strong_components
from kb.language.printer import show_predicate
from kb.language.syntax import Atom, Clause, Declaration, Formula, Group, Predicate, Rule, Weighted, atoms

UNCERTAIN, DEFINED, CRISP = "uncertain", "defined", "crisp"


class Kinds(dict[Predicate, str]):
    def __missing__(self, predicate: Predicate) -> str:
        return CRISP

    def crisp(self, node: Any) -> bool:
        return all(atom.predicate not in self for atom in atoms(node))


def infer_kinds(clauses: Sequence[Clause]) -> Kinds:
    kinds, declared = Kinds(), Kinds()
    users: dict[Predicate, list[Predicate]] = defaultdict(list)
    for statement, place, _ in clauses:
        match statement:
            case Weighted(formula=formula):
                kinds.update({atom.predicate: UNCERTAIN for atom in atoms(formula)})
            case Group(_, members, given):
                formulas = (given, *[member.formula for member in members])
                kinds.update({atom.predicate: UNCERTAIN for atom in atoms(formulas)})
            case Rule(head, body):
                for atom in atoms(body):
                    users[atom.predicate].append(head.predicate)
            case Declaration("uncertain" | "defined" as kind, predicates):
                for predicate in predicates:
                    if declared.setdefault(predicate, kind) != kind:
                        raise InputError(f"{show_predicate(predicate)} is declared both uncertain and defined", place)
    kinds.update(declared)
    for predicate in reachable(kinds, lambda used: users.get(used, ())):
        kinds.setdefault(predicate, DEFINED)
    return kinds


def recursion_groups(rules: Sequence[Clause], kinds: Kinds) -> dict[Predicate, int]:
    """A number for each predicate, shared by those that are defined through one another."""
    uses: dict[Predicate, list[tuple[Predicate, bool, Clause]]] = defaultdict(list)
    for clause in rules:
        for atom, negated in _signed_atoms(clause.statement.body, False):
            if kinds[atom.predicate] != UNCERTAIN:
                uses[clause.statement.head.predicate].append((atom.predicate, negated, clause))
    groups: dict[Predicate, int] = {}
    strata: list[int] = []
    for members in strong_components(list(uses), lambda head: [used for used, _, _ in uses[head]]):
        groups.update(dict.fromkeys(members, len(strata)))
        strata.append(0)
        for head in members:
            for used, negated, clause in uses[head]:
                if negated and groups[used] == groups[head]:
                    message = f"{show_predicate(head)} depends on its own negation, through `not {used[0]}`"
                    raise InputError(message, clause.place, "negation must be stratified")
                strata[-1] = max(strata[-1], strata[groups[used]] + (negated and kinds[head] != DEFINED))
                limits.NEGATIONS.check(strata[-1], clause.place)
    return groups


def _signed_atoms(formula: Any, negated: bool) -> Iterator[tuple[Atom, bool]]:
    stack: list[tuple[Formula, bool]] = [(formula, negated)]
    while stack:
        node, negated = stack.pop()
        if isinstance(node, Atom):
            yield node, negated
        elif node.symbol in (",", ";", "not", "=>", "<=>"):
            for position, part in enumerate(node.parts):
                stack.append((part, negated or node.symbol in ("not", "<=>") or (node.symbol, position) == ("=>", 0)))
