"""Finding, among many atoms with variables, those that match a given atom."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from kb.language.syntax import Atom, Predicate, Row, Var, match

Item = TypeVar("Item")


class PatternIndex(Generic[Item]):
    def __init__(self) -> None:
        self._shapes: dict[Predicate, dict[tuple[int, ...], dict[Row, list[tuple[Atom, Item]]]]] = {}

    def add(self, pattern: Atom, item: Item) -> None:
        args = pattern.args
        columns = tuple([column for column, arg in enumerate(args) if type(arg) is not Var]) if args else ()
        rows = self._shapes.setdefault(pattern.predicate, {}).setdefault(columns, {})
        rows.setdefault(tuple([args[column] for column in columns]) if args else (), []).append((pattern, item))

    def matching(self, atom: Atom) -> Iterator[tuple[Item, dict[Var, Any]]]:
        """Each item whose pattern matches, with the binding. None as an argument matches anything."""
        for columns, rows in self._shapes.get(atom.predicate, {}).items():
            key = tuple([atom.args[column] for column in columns])
            for entries in rows.values() if None in key else [rows.get(key, [])]:
                for pattern, item in entries:
                    if (binding := match(pattern, atom.args) if atom.args else {}) is not None:
                        yield item, binding
