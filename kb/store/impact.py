"""Which atoms a change can bear on, found without grounding anything.

A touched atom touches every other atom of a statement that it could stand in. The result errs on the
large side: a variable that the touched atom does not fix becomes None, which matches anything.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from kb.analysis.kinds import CRISP
from kb.analysis.patterns import PatternIndex
from kb.analysis.program import Program
from kb.analysis.sorts import signature
from kb.analysis.templates import Position, positions
from kb.graphs import reachable
from kb.grounding.observations import Observations
from kb.language.syntax import (
    Atom,
    Binding,
    Declaration,
    Formula,
    Head,
    Member,
    Predicate,
    Rule,
    Var,
    atoms,
    match,
    negated_wildcards,
    substitute,
    subtrees,
    variables,
)


def touched(
    program: Program, observations: Observations, statements: Iterable[Any], also: list[Atom], sorts_are_read: bool
) -> list[Atom]:
    """Patterns for the atoms whose answers may differ once these statements, or the patterns `also`, change.

    `sorts_are_read` says that some query of interest runs through the constants of a sort.
    """
    index, indirect = program.derived(_links), PatternIndex[Formula]()
    for conjunct in observations.indirect:
        for atom in atoms(conjunct):
            indirect.add(atom, conjunct)
    sorts_are_read = (
        sorts_are_read
        or program.reads_sorts
        or bool(collective(tuple(observations.indirect)) or variables(*observations.indirect))
    )
    computed = program.derived(_computed) if sorts_are_read else {}

    def onward(pattern: Atom) -> Iterator[Atom]:
        for linked, binding in index.matching(pattern):
            yield from (_pattern(atom, binding) for atom in linked)
        observed = [pattern] if None not in pattern.args else [a for a in observations.by_atom if covers(pattern, a)]
        conjuncts = [conjunct for atom in observed for conjunct in observations.by_atom.get(atom, ())]
        conjuncts += [conjunct for conjunct, _ in indirect.matching(pattern)]
        yield from (_pattern(atom, {}) for atom in atoms(tuple(conjuncts)))
        for position in computed.get(pattern.predicate, ()):
            yield from _in_sort(program, position, None)

    seeds = dict.fromkeys([*(seed for statement in statements for seed in _seeds(statement)), *also])
    # A constant may join or leave its sort, and a variable may bring a whole other sort to it.
    entries = dict.fromkeys(entry for seed in seeds for entry in positions(seed)) if sorts_are_read else {}
    return reachable([*seeds, *(each for entry in entries for each in _in_sort(program, *entry))], onward)


def collective(statement: Any) -> set[Var]:
    """The variables that stand for all their values at once: in a comprehension, or as `_` under `not`."""
    nodes = subtrees(statement)
    if Var not in map(type, nodes):
        return set()
    guards = tuple(node.guard for node in nodes if isinstance(node, Member | Head))
    return negated_wildcards(statement).union(node for node in subtrees(guards) if type(node) is Var)


def covers(pattern: Atom, atom: Atom) -> bool:
    return pattern.predicate == atom.predicate and match(atom, pattern.args) is not None


def _seeds(statement: Any) -> Iterator[Atom]:
    if type(statement) is Declaration:
        yield from (Atom(name, (None,) * arity) for name, arity in statement.predicates)
    yield from (_pattern(atom, {}) for atom in atoms(statement))


def _in_sort(program: Program, position: Position, constant: Any) -> Iterator[Atom]:
    for (name, arity), column in sorted(signature(program).sort(position)):
        yield Atom(name, tuple(constant if at == column else None for at in range(arity)))


def _computed(program: Program) -> dict[Predicate, set[Position]]:
    """For each predicate, the positions whose constants `is`, `=` or `between` computes from it."""
    found: dict[Predicate, set[Position]] = {}
    for position, rule, inputs in signature(program).computed:
        ranged = [predicate for each in inputs for predicate, _ in signature(program).sort(each)]
        for predicate in [*ranged, *(atom.predicate for atom in atoms(rule.body))]:
            found.setdefault(predicate, set()).add(position)
    return found


def _pattern(atom: Atom, binding: Binding) -> Atom:
    return Atom(atom.name, tuple([binding.get(arg) if type(arg) is Var else arg for arg in atom.args]))


def _links(program: Program) -> PatternIndex[list[Atom]]:
    index: PatternIndex[list[Atom]] = PatternIndex()
    local = {id(each.clause): {v for member in each.members for v in member.variables} for each in program.constraints}
    for clause in program.clauses:
        statement, sources = clause.statement, list(atoms(clause.statement))
        targets = [atom for atom in sources if atom.predicate in program.kinds]
        if type(statement) is Rule and program.kinds[statement.head.predicate] == CRISP:
            sources, targets = sources[1:], [statement.head]
        elif members := collective(statement).union(local.get(id(clause), ())):  # one of them touches all the others
            targets = [substitute(atom, dict.fromkeys(members)) for atom in targets]
        for atom in sources:
            index.add(atom, targets)
    return index
