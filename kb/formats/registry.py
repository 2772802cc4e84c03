"""The one table of formats. A format's module is imported when a file first needs it.

Its `parse` turns one Source into clauses. Where several files make one model, `parse` leaves statements of its own
kind, and the module's `link` replaces them once every file has been read.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import PurePath
from typing import Any, NamedTuple

from kb.language.syntax import Clause
from kb.numbers import Number

MISSION_TIME = 8760


class Format(NamedTuple):
    module: str
    function: str = "parse"
    linked: bool = False
    tabular: bool = False  # `parse` also takes the name of a predicate

    def parse(self, *arguments: Any) -> Iterable[Clause]:
        return getattr(import_module(self.module), self.function)(*arguments)

    def link(self, clauses: list[Clause], context: Context) -> list[Clause]:
        return import_module(self.module).link(clauses, context)


NATIVE = Format("kb.language.parser")
FORMATS = {
    ".kb": NATIVE,
    ".cl": Format("kb.formats.infocf"),
    ".clq": Format("kb.formats.infocf", "parse_queries"),
    **dict.fromkeys([".pl", ".problog"], Format("kb.formats.problog", linked=True)),
    ".bif": Format("kb.formats.bif"),
    ".xml": Format("kb.formats.openpsa", linked=True),
    **dict.fromkeys([".csv", ".tsv"], Format("kb.formats.rows", tabular=True)),
}


def format_of(path: str | os.PathLike[str]) -> Format:
    """A file with any other suffix is in our own language."""
    return FORMATS.get(PurePath(path).suffix.lower(), NATIVE)


class Context:
    """What readers may need beyond their files. `remarks` collects their warnings, as clauses of Remark."""

    def __init__(self, held: Iterable[Clause] = (), mission_time: Number = MISSION_TIME) -> None:
        self.held = held  # what the knowledge base has already
        self.mission_time = mission_time  # in hours, for fault trees
        self.remarks: list[Clause] = []
