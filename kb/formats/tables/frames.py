"""The one way in for tables: files, data frames, dicts of columns and rows of dicts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from kb import limits
from kb.errors import InputError
from kb.formats.loader import read_source
from kb.formats.tables.sheets import Sheet


class Frame:
    """A table of Python values. Iterating gives each row's number, from 1, and its cells."""

    def __init__(self, columns: Iterable[Any], rows: Sequence[Sequence[Any]]) -> None:
        self.columns, self.rows = list(map(str, columns)), rows

    def __iter__(self) -> Iterator[tuple[int, Sequence[Any]]]:
        return enumerate(self.rows, 1)

    with_gaps = __iter__  # it has no rows that only look empty

    def error(self, message: str, row: int | None = None, hint: str = "") -> InputError:
        return InputError(message if row is None else f"row {row}: {message}", hint=hint)


Table = Sheet | Frame


def read_table(table: Any) -> Table:
    if isinstance(table, str | os.PathLike):
        return Sheet(read_source(Path(table), None, limits.TABLE_SIZE))
    return columnar(table) or of_dicts(list(table) if isinstance(table, Iterable) else [table])


def of_dicts(rows: Sequence[Any]) -> Frame:
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError("a table is a CSV file, a DataFrame, a dict of columns or rows of dicts")
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    return Frame(names, [tuple(map(row.get, names)) for row in rows])


def columnar(data: Any) -> Frame | None:
    """The table in a frame, a record array or a dict of columns. No library is imported to recognise its types."""
    if hasattr(type(data), "collect"):  # a lazy frame
        data = data.collect()
    if hasattr(data, "reset_index") and (any(data.index.names) or data.index.dtype.kind not in "iu"):
        data = data.reset_index(allow_duplicates=True)  # labels of rows are data
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        named = [(name, data.iloc[:, at]) for at, name in enumerate(data.columns)]
    elif isinstance(data, Mapping):
        named = list(data.items())
    elif names := _column_names(data):
        named = [(name, data[name]) for name in names]
    else:
        return None
    columns = [_cells(name, column) for name, column in named]
    if len(set(map(len, columns))) > 1:
        raise InputError("the columns of this table differ in length")
    return Frame([name for name, _ in named], list(zip(*columns, strict=True)))


def _column_names(data: Any) -> Sequence[str] | None:
    in_records = getattr(getattr(data, "dtype", None), "names", None)
    return in_records or getattr(data, "column_names", None) or getattr(data, "columns", None)


def _cells(name: Any, column: Any) -> list[Any]:
    if isinstance(column, str | bytes | Mapping | set) or not isinstance(column, Iterable):
        raise InputError(f"the column {name} is not a list of cells")
    if str(getattr(column, "dtype", "")).lower() in ("float16", "float32"):  # as doubles, they would gain digits
        return list(column.to_numpy() if hasattr(column, "to_numpy") else column)
    listed = next((getattr(column, way) for way in ("tolist", "to_pylist") if hasattr(column, way)), None)
    return listed() if listed else list(column)
