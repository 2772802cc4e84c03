"""Reading files and what they include."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from kb import limits
from kb.deadline import Deadline
from kb.errors import InputError, Place, Source
from kb.formats.registry import Context, Format, format_of
from kb.language.syntax import Clause, Include, Remark

XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["'](iso-8859-(?:[1-9]|1[3-6])|windows-125[0-8])["']""", re.I)


def including(paths: Iterable[str | os.PathLike[str]]) -> list[Clause]:
    return [Clause(Include(os.fspath(path)), None) for path in paths]


def follow_includes(
    clauses: Iterable[Clause], seen: set[str], deadline: Deadline, context: Context | None = None
) -> list[Clause]:
    """The clauses with each included file in its place, unless its real path is in `seen`, which it joins."""
    context = context or Context()
    found, pending, used = [], [iter(clauses)], dict[Format, None]()
    while pending:
        deadline.check_cancelled()
        clause = next(pending[-1], None)
        if clause is None:
            pending.pop()
        elif type(clause.statement) is Include:
            used[format_of(clause.statement.path)] = None
            pending.append(iter(_included(clause.statement, clause.place, seen)))
        elif type(clause.statement) is Remark:
            context.remarks.append(clause)
        else:
            found.append(clause)
    for form in used:
        if form.linked:
            found = form.link(found, context)
    return found


def _included(include: Include, place: Place | None, seen: set[str]) -> Iterable[Clause]:
    path, form = Path(place.file if place else "").parent / include.path, format_of(include.path)
    if include.name is not None and not form.tabular:
        raise InputError("`as` names the facts of a table", place, "a table is a .csv or .tsv file")
    name = path.stem if include.name is None else include.name
    try:
        key = os.path.realpath(path) + f" as {name}" * form.tabular  # one table may be read under two names
    except ValueError as error:
        raise InputError(f"cannot read {path}: {error}", place) from None
    if key in seen:
        return ()
    seen.add(key)
    if form.tabular:
        return form.parse(read_source(path, place, limits.TABLE_SIZE), name)
    return form.parse(read_source(path, place))


def read_source(path: Path, place: Place | None = None, limit: limits.Limit = limits.FILE_SIZE) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(limit.most + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}", place) from None
    limit.check(len(data), place or Place(Source(str(path), ""), 0, 0))
    try:
        return Source(str(path), data.decode("utf-8"))
    except UnicodeDecodeError as error:
        if declared := XML_ENCODING.match(data):
            return Source(str(path), data.decode(declared[1].decode(), "replace"))
        readable = Source(str(path), data[: error.start].decode("utf-8"))
        stop = Place(readable, len(readable.text), len(readable.text))
        raise InputError("this file is not in UTF-8", stop, "save it with the encoding UTF-8") from None
