"""Stated facts, with indexes that are built when first needed and then kept up to date."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from operator import itemgetter
from typing import Any

from kb.language.syntax import Atom, Clause, Predicate, Row

Pattern = tuple[Any, ...]  # a row with None for each unknown argument
Index = tuple[Callable[[Row], Any], dict[Any, Any]]

STEP = "\0step "  # before a transitive predicate's name: what its other clauses, and its facts, give
_DERIVED = Clause(None, None)


def public(predicate: Predicate) -> Predicate:
    return predicate[0].removeprefix(STEP), predicate[1]


class Relation:
    """An index holds a lone row as it is, and several as a dict. Its key for one column is the bare value."""

    def __init__(self, derived: Iterable[Row] = ()) -> None:
        self.clauses: dict[Row, Clause] = dict.fromkeys(derived, _DERIVED)
        self._indexes: dict[tuple[int, ...], Index] = {}

    def add(self, row: Row, clause: Clause) -> None:
        if self._indexes and row not in self.clauses:
            for key, index in self._indexes.values():
                _insert([row], key, index)
        self.clauses[row] = clause

    def remove(self, row: Row) -> None:
        del self.clauses[row]
        for key, index in self._indexes.values():
            if type(rows := index[key(row)]) is dict and len(rows) > 1:
                del rows[row]
            else:
                del index[key(row)]

    def matching(self, pattern: Pattern) -> Collection[Row]:
        if None not in pattern:
            return (pattern,) if pattern in self.clauses else ()
        columns = tuple([column for column, value in enumerate(pattern) if value is not None])
        if not columns:
            return self.clauses
        if columns not in self._indexes:
            _insert(self.clauses, *(fresh := (itemgetter(*columns), dict[Any, Any]())))
            self._indexes[columns] = fresh
        key, index = self._indexes[columns]
        rows = index.get(key(pattern))
        return (rows,) if type(rows) is tuple else rows or ()


def _insert(rows: Iterable[Row], key: Callable[[Row], Any], index: dict[Any, Any]) -> None:
    for row in rows:
        if (held := index.setdefault(value := key(row), row)) is not row:
            if type(held) is dict:
                held[row] = None
            else:
                index[value] = {held: None, row: None}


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
