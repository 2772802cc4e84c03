"""Asserted formulas, indexed by the atoms of their conjuncts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from kb.analysis.kinds import UNCERTAIN, Kinds
from kb.language.syntax import (
    FALSE,
    TRUE,
    Atom,
    Clause,
    Formula,
    Predicate,
    Row,
    Var,
    atoms,
    is_op,
    negation,
    operands,
    subtrees,
)

Holders = dict[Formula, set[Formula]]  # for each conjunct, the formulas that have it


class Observations:
    def __init__(self) -> None:
        self.clauses: dict[Formula, Clause] = {}
        self.reindex(Kinds())

    def __iter__(self) -> Iterator[Formula]:
        return iter(self.clauses)

    def reindex(self, kinds: Kinds) -> None:
        self._kinds = kinds
        self.by_atom: dict[Atom, Holders] = {}  # the conjuncts that have only uncertain atoms
        self.compound: Holders = {}  # those of them that are no literal
        self.denied: dict[Predicate, dict[Row, None]] = {}  # those that are a negated atom
        self.opposed: dict[Atom, None] = {}  # the atoms that are both affirmed and denied
        self.indirect: Holders = {}  # the conjuncts that rest on rules, facts or sorts too
        self.predicates: Counter[Predicate] = Counter()
        for clause in list(self.clauses.values()):
            self.add(clause)

    def add(self, clause: Clause) -> None:
        formula = clause.statement.formula
        self.clauses[formula] = clause
        self.predicates.update([atom.predicate for atom in atoms(formula)])
        for conjunct in dict.fromkeys(operands(formula, ",")):
            own = self._direct_atoms(conjunct)
            for index in self._indexes(conjunct, own):
                index.setdefault(conjunct, set()).add(formula)
            self._refresh(own)

    def remove(self, formula: Formula) -> None:
        del self.clauses[formula]
        for predicate in [atom.predicate for atom in atoms(formula)]:
            self.predicates[predicate] -= 1
            if not self.predicates[predicate]:
                del self.predicates[predicate]
        for conjunct in dict.fromkeys(operands(formula, ",")):
            own = self._direct_atoms(conjunct)
            for index in self._indexes(conjunct, own):
                index[conjunct].remove(formula)
                if not index[conjunct]:
                    del index[conjunct]
            self._refresh(own)

    def _direct_atoms(self, conjunct: Formula) -> list[Atom]:
        """No atoms, if the conjunct is indirect."""
        if type(conjunct) is Atom and self._kinds[conjunct.predicate] != UNCERTAIN:
            return []
        nodes = subtrees(conjunct)
        own = list(dict.fromkeys(node for node in nodes if type(node) is Atom))
        if any(type(node) is Var or node in (TRUE, FALSE) or is_op(node, "at_least") for node in nodes):
            return []
        return own if all(self._kinds[atom.predicate] == UNCERTAIN for atom in own) else []

    def _indexes(self, conjunct: Formula, own: list[Atom]) -> list[Holders]:
        if not own:
            return [self.indirect]
        indexes = [self.by_atom.setdefault(atom, {}) for atom in own]
        return indexes if conjunct in (own[0], negation(own[0])) else [*indexes, self.compound]

    def _refresh(self, own: list[Atom]) -> None:
        for atom in own:
            conjuncts, denied = self.by_atom[atom], self.denied.setdefault(atom.predicate, {})
            denied.pop(atom.args, None)
            self.opposed.pop(atom, None)
            if negation(atom) in conjuncts:
                denied[atom.args] = None
                self.opposed.update({atom: None} if atom in conjuncts else {})
            if not conjuncts:
                del self.by_atom[atom]
            if not denied:
                del self.denied[atom.predicate]
