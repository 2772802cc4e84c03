"""Finding, among many atoms with variables, those that match a given atom."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

from kb.language.syntax import Atom, Predicate, Row, Var, match

Item = TypeVar("Item")


class PatternIndex(Generic[Item]):
    def __init__(self) -> None:
        self._shapes: dict[Predicate, dict[tuple[int, ...], dict[Row, list[tuple[Atom, Item]]]]] = {}

    def __contains__(self, predicate: Predicate) -> bool:
        return predicate in self._shapes

    def add(self, pattern: Atom, item: Item) -> None:
        args = pattern.args
        columns = tuple([column for column, arg in enumerate(args) if type(arg) is not Var]) if args else ()
        rows = self._shapes.setdefault(pattern.predicate, {}).setdefault(columns, {})
        rows.setdefault(tuple([args[column] for column in columns]) if args else (), []).append((pattern, item))

    def candidates(self, atom: Atom) -> Sequence[tuple[Atom, Item]]:
        """The patterns that have the constants of this atom, with their items. None as an argument matches anything."""
        name, args = atom
        found: list[tuple[Atom, Item]] = []
        if shapes := self._shapes.get((name, len(args))):
            for columns, rows in shapes.items():
                key = args if len(columns) == len(args) else tuple([args[column] for column in columns])
                found += chain(*rows.values()) if None in key else rows.get(key, ())
        return found

    def matching(self, atom: Atom) -> Iterator[tuple[Item, dict[Var, Any]]]:
        """Each item whose pattern matches, with the binding."""
        for pattern, item in self.candidates(atom):
            if (binding := match(pattern, atom.args) if atom.args else {}) is not None:
                yield item, binding
