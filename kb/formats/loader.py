"""Reading files and what they include."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from kb import limits
from kb.deadline import Deadline
from kb.errors import InputError, Place, Source
from kb.formats.registry import format_of
from kb.language.syntax import Clause, Include


def including(paths: Iterable[str | os.PathLike[str]]) -> list[Clause]:
    return [Clause(Include(os.fspath(path)), None) for path in paths]


def follow_includes(clauses: Iterable[Clause], seen: set[str], deadline: Deadline) -> list[Clause]:
    """The clauses with each included file in its place, unless its real path is in `seen`, which it joins."""
    found, pending = [], [iter(clauses)]
    while pending:
        deadline.check_cancelled()
        clause = next(pending[-1], None)
        if clause is None:
            pending.pop()
        elif type(clause.statement) is not Include:
            found.append(clause)
        else:
            path = Path(clause.place.file if clause.place else "").parent / clause.statement.path
            try:
                if (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    pending.append(iter(format_of(path).parse(_source(path, clause.place))))
            except (OSError, ValueError) as error:
                raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}", clause.place) from None
    return found


def _source(path: Path, place: Place | None) -> Source:
    with path.open("rb") as file:
        data = file.read(limits.FILE_SIZE.most + 1)
    limits.FILE_SIZE.check(len(data), place or Place(Source(str(path), ""), 0, 0))
    try:
        return Source(str(path), data.decode("utf-8"))
    except UnicodeDecodeError as error:
        readable = Source(str(path), data[: error.start].decode("utf-8"))
        stop = Place(readable, len(readable.text), len(readable.text))
        raise InputError("this file is not in UTF-8", stop, "save it with the encoding UTF-8") from None
