"""Asserted formulas, indexed by the atoms of their conjuncts."""

from __future__ import annotations

from collections.abc import Iterator

from kb.analysis.kinds import UNCERTAIN, Kinds
from kb.language.syntax import FALSE, TRUE, Atom, Clause, Formula, atoms, operands, subtrees


class Observations:
    def __init__(self) -> None:
        self.clauses: dict[Formula, Clause] = {}
        self.reindex(Kinds())

    def __iter__(self) -> Iterator[Formula]:
        return iter(self.clauses)

    def reindex(self, kinds: Kinds) -> None:
        self._kinds = kinds
        # Each maps a conjunct to the formulas that hold it. Those `indirect` rest on rules or facts too.
        self.by_atom: dict[Atom, dict[Formula, set[Formula]]] = {}
        self.indirect: dict[Formula, set[Formula]] = {}
        for clause in list(self.clauses.values()):
            self.add(clause)

    def add(self, clause: Clause) -> None:
        formula = clause.statement.formula
        self.clauses[formula] = clause
        for conjunct, index in self._entries(formula):
            index.setdefault(conjunct, set()).add(formula)

    def remove(self, formula: Formula) -> None:
        del self.clauses[formula]
        for conjunct, index in self._entries(formula):
            index[conjunct].remove(formula)
            if not index[conjunct]:
                del index[conjunct]

    def _entries(self, formula: Formula) -> Iterator[tuple[Formula, dict[Formula, set[Formula]]]]:
        for conjunct in dict.fromkeys(operands(formula, ",")):
            own = set(atoms(conjunct))
            constant = any(node in (TRUE, FALSE) for node in subtrees(conjunct))
            if constant or any(self._kinds[atom.predicate] != UNCERTAIN for atom in own):
                yield conjunct, self.indirect
            else:
                yield from ((conjunct, self.by_atom.setdefault(atom, {})) for atom in own)
