"""Writing the translation of other formats in our own language."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from kb.collector import paused_collector
from kb.deadline import Deadline
from kb.formats.loader import follow_includes, including
from kb.formats.registry import Context
from kb.language.printer import show, show_statement
from kb.language.syntax import Clause, Evidence, Observation, Query, Update


def convert(paths: Iterable[str | os.PathLike[str]], context: Context | None = None) -> Iterator[str]:
    """The lines of one file that loads to the same answers as these, with all that they include."""
    with paused_collector():
        return translation(follow_includes(including(paths), set(), Deadline(), context))


def translation(clauses: Iterable[Clause]) -> Iterator[str]:
    statements = [clause.statement for clause in clauses]
    # Stated evidence holds before any command runs, but it is written as a command.
    for statement in sorted(statements, key=lambda each: {Evidence: 1, Query: 2, Update: 2}.get(type(each), 0)):
        if type(statement) is Query:
            yield f"?- {show(statement)}."
        elif type(statement) is not Update:
            yield show_statement(statement)
        elif type(statement.statement) is Observation and statement.keyword == "assert":
            yield show_statement(statement.statement)
        else:
            yield f"{statement.keyword} {show(statement.statement)}."
