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
from kb.analysis.templates import positions
from kb.graphs import reachable
from kb.grounding.observations import Observations
from kb.language.syntax import Atom, Binding, Declaration, Rule, Var, atoms, match, substitute


def touched(program: Program, observations: Observations, statements: Iterable[Any], also: list[Atom]) -> list[Atom]:
    """Patterns for the atoms whose answers may differ once these statements, or the patterns `also`, change."""
    index = program.derived(_links)

    def onward(pattern: Atom) -> Iterator[Atom]:
        for linked, binding in index.matching(pattern):
            yield from (_pattern(atom, binding) for atom in linked)
        observed = [pattern] if None not in pattern.args else [a for a in observations.by_atom if covers(pattern, a)]
        for conjunct in [conjunct for atom in observed for conjunct in observations.by_atom.get(atom, ())]:
            yield from atoms(conjunct)
        for conjunct in observations.indirect:
            if any(covers(pattern, atom) for atom in atoms(conjunct)):
                yield from atoms(conjunct)

    return reachable([seed for statement in statements for seed in _seeds(program, statement)] + also, onward)


def covers(pattern: Atom, atom: Atom) -> bool:
    return pattern.predicate == atom.predicate and match(atom, pattern.args) is not None


def _seeds(program: Program, statement: Any) -> Iterator[Atom]:
    if type(statement) is Declaration:
        yield from (Atom(name, (None,) * arity) for name, arity in statement.predicates)
    for atom in atoms(statement):
        yield _pattern(atom, {})
        for position, arg in positions(atom) if program.reads_sorts else ():  # a constant may join or leave its sort
            for (name, arity), column in signature(program).sort(position) if type(arg) is not Var else ():
                yield Atom(name, tuple(arg if at == column else None for at in range(arity)))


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
        elif members := local.get(id(clause)):  # one member of a group touches all the others
            targets = [substitute(atom, dict.fromkeys(members)) for atom in targets]
        for atom in sources:
            index.add(atom, targets)
    return index
