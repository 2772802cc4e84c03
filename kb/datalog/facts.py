"""Stated facts, with indexes that are built when first needed and then kept up to date."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from kb.language.syntax import Atom, Clause, Predicate, Row

Pattern = tuple[Any, ...]  # a row with None for each unknown argument

STEP = "\0step "  # before a transitive predicate's name: what its other clauses, and its facts, give


def public(predicate: Predicate) -> Predicate:
    return predicate[0].removeprefix(STEP), predicate[1]


class Relation:
    def __init__(self) -> None:
        self.clauses: dict[Row, Clause] = {}
        self._indexes: dict[tuple[int, ...], dict[Row, dict[Row, None]]] = {}

    def add(self, row: Row, clause: Clause) -> None:
        self.clauses[row] = clause
        for columns, index in self._indexes.items():
            index.setdefault(tuple([row[column] for column in columns]), {})[row] = None

    def remove(self, row: Row) -> None:
        del self.clauses[row]
        for columns, index in self._indexes.items():
            del index[key := tuple([row[column] for column in columns])][row]
            if not index[key]:
                del index[key]

    def matching(self, pattern: Pattern) -> Collection[Row]:
        if None not in pattern:
            return (pattern,) if pattern in self.clauses else ()
        columns = tuple([column for column, value in enumerate(pattern) if value is not None])
        if not columns:
            return self.clauses
        if columns not in self._indexes:
            index: dict[Row, dict[Row, None]] = {}
            for row in self.clauses:
                index.setdefault(tuple([row[column] for column in columns]), {})[row] = None
            self._indexes[columns] = index
        return self._indexes[columns].get(tuple([pattern[column] for column in columns]), ())


class Facts:
    def __init__(self) -> None:
        self.relations: dict[Predicate, Relation] = {}

    def __iter__(self) -> Iterator[Clause]:
        return (clause for relation in self.relations.values() for clause in relation.clauses.values())

    def add(self, clause: Clause) -> None:
        predicate = clause.statement.predicate
        if predicate not in self.relations:
            self.relations[predicate] = Relation()
        self.relations[predicate].add(clause.statement.args, clause)

    def remove(self, atom: Atom) -> None:
        relation = self.relations[atom.predicate]
        relation.remove(atom.args)
        if not relation.clauses:
            del self.relations[atom.predicate]

    def clause(self, atom: Atom) -> Clause | None:
        relation = self.relations.get(atom.predicate)
        return relation.clauses.get(atom.args) if relation else None

    def matching(self, predicate: Predicate, pattern: Pattern) -> Collection[Row]:
        relation = self.relations.get(predicate)
        return relation.matching(pattern) if relation else ()
