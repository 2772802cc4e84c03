"""A fact for each row of a table."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kb import limits
from kb.errors import InputError, Source
from kb.formats.tables.cells import Values, constant, decimal_marks
from kb.formats.tables.frames import columnar, of_dicts
from kb.formats.tables.sheets import Sheet
from kb.language.syntax import Atom, Clause, Remark

TOTALS = ("total", "totals", "grand total", "sum")


def parse(source: Source, name: str) -> Iterator[Clause]:
    sheet, name = Sheet(source), unicodedata.normalize("NFC", name)
    if number := next(filter(decimal_marks, sheet.columns), None):
        message = f"this row is read as the header, but {number} is no name for a column"
        raise sheet.error(message, hint="put a row of names above the data")
    yield from (Clause(Remark(message), sheet.place(line)) for line, message in sheet.doubts.items())
    value, count = Values(sheet).__getitem__, 0
    for count, (line, cells) in enumerate(sheet, 1):
        if "" in cells:
            raise sheet.error(f"the cell under `{sheet.columns[cells.index('')]}` is empty", line, "a fact has no gaps")
        if cells == sheet.columns:
            raise sheet.error("this row repeats the header", line)
        try:
            limits.TABLE_FACTS.check(count, None)
            row = tuple(map(value, cells))
        except InputError as error:
            raise sheet.error(error.message, line, error.hint) from None
        yield Clause(Atom(name, row), sheet.place(line))
    if count > 1 and cells[0].lower().rstrip(":") in TOTALS:
        yield Clause(Remark("this last row is read as a fact; delete it if it is a total"), sheet.place(line))


def facts_from(name: str, rows: Any) -> list[Clause]:
    """From a table, or from rows. A row is a sequence of values; a lone value is a row of one."""
    if not isinstance(name, str):
        raise InputError("add_facts takes the name of a predicate and a list of rows")
    name, facts = unicodedata.normalize("NFC", name), list[Clause]()
    for number, row in enumerate(_rows(rows), 1):
        values = [row] if _is_single(row) or isinstance(row, Mapping | set | frozenset) else row
        try:
            fact = Atom(name, tuple([constant(value) for value in values]))
        except InputError as error:
            raise InputError(f"row {number} of {name}: {error.message}") from None
        if facts and len(fact.args) != len(first := facts[0].statement.args):
            raise InputError(f"row {number} of {name} has {len(fact.args)} values, but the first has {len(first)}")
        facts.append(Clause(fact, None, asserted=True))
    return facts


def _rows(data: Any) -> Iterable[Any]:
    if isinstance(data, Mapping) and all(map(_is_single, data.values())):
        return data.items()
    if isinstance(data, Mapping) and any(isinstance(value, tuple) for value in data.values()):
        hint = "give columns as lists, or rows as [(key, *values) for key, values in data.items()]"
        raise InputError("the tuples in this dict may be columns or rows", hint=hint)
    if frame := columnar(data):
        return frame.rows
    if _is_single(data):
        raise InputError("add_facts takes the name of a predicate and a list of rows")
    rows = list(data)
    return of_dicts(rows).rows if rows and all(isinstance(row, Mapping) for row in rows) else rows


def _is_single(value: Any) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable)
