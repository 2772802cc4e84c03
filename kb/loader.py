"""Reading files and what they include."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from kb import infocf, limits
from kb.errors import InputError, Place, Source
from kb.parser import parse
from kb.syntax import Clause, Include


def read_files(paths: Iterable[str | os.PathLike[str]], already: Iterable[str] = ()) -> tuple[list[Clause], set[str]]:
    return follow_includes([Clause(Include(os.fspath(path)), None) for path in paths], already)


def follow_includes(clauses: list[Clause], already: Iterable[str] = ()) -> tuple[list[Clause], set[str]]:
    """The clauses with each included file in its place, once; and the real paths of all files read."""
    found, seen = [], set(already)
    pending = clauses[::-1]
    while pending:
        clause = pending.pop()
        if type(clause.statement) is not Include:
            found.append(clause)
            continue
        path = Path(clause.place.file if clause.place else "").parent / clause.statement.path
        try:
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                read = infocf.parse if path.suffix.lower() in (".cl", ".clq") else parse
                pending += read(_source(path, clause.place))[::-1]
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}", clause.place) from None
    return found, seen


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
