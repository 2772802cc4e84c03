"""CSV and TSV files as spreadsheets save them: any of three delimiters, titles, margins, padding and empty rows."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice

from kb.errors import InputError, Place, Source

DELIMITERS = "\t;,"  # a later one is likelier to be part of a cell
SAMPLE = 200  # rows from which the layout is told
LONGEST_TITLE = 10  # in rows
EMPTY_ROW = "an empty row between others is read as a case with nothing observed; delete it if it is none, or write NA"

Record = tuple[int, list[str]]  # its first line and its cells


class Sheet:
    """Iterating gives the line and the cells of each row below the header that is not empty.

    `doubts` has, by line, a warning for each guess at the layout.
    """

    def __init__(self, source: Source) -> None:
        self.source, self.doubts = source, dict[int, str]()
        self._skipped = 0
        if "\0" in source.text:
            raise InputError("this file has NUL characters", self.place(1), "it may be UTF-16; save it as CSV in UTF-8")
        if stated := re.match(r'"?sep=([^"\n])"?\n', source.text):
            self.delimiter, self._skipped = stated[1], 1
        elif source.name.lower().endswith(".tsv"):
            self.delimiter = "\t"
        else:
            self.delimiter = max(",", *DELIMITERS, key=self._regularity)
        sample = self._without_title(list(islice(self._records(self.delimiter), SAMPLE)))
        self.header, names = sample[0]
        first = min(_filled(cells)[0] for _, cells in sample if any(cells))  # labels of rows may have no name
        self._kept = sorted({first, *_filled(names)})
        self.columns = [names[column] for column in self._kept]

    def __iter__(self) -> Iterator[Record]:
        return self._rows(keep_gaps=False)

    def with_gaps(self) -> Iterator[Record]:
        """Also the rows of empty cells that stand between others. To drop cases with no data would bias a sample."""
        return self._rows(keep_gaps=True)

    def _rows(self, keep_gaps: bool) -> Iterator[Record]:
        kept, width, empty, doubted = self._kept, len(self.columns), list[int](), False
        for line, cells in self._records(self.delimiter):
            if line <= self.header:
                continue
            if not any(cells):
                empty += [line] * (keep_gaps and (len(cells) > 1 or width == 1))
                continue
            if len(cells) != width or kept[-1] >= width:
                if not set(kept).issuperset(_filled(cells)):
                    hint = f"name every column, and put double quotes around a cell that holds `{self.delimiter}`"
                    raise self.error(f"this row has a cell under no name of the header, line {self.header}", line, hint)
                cells = [cells[column] if column < len(cells) else "" for column in kept]
            if empty:
                if not doubted:
                    self.doubts[empty[0]] = EMPTY_ROW
                yield from ((each, [""] * width) for each in empty)
                empty, doubted = [], True
            yield line, cells

    def place(self, line: int) -> Place:
        starts = self.source.line_starts
        return Place(self.source, starts[line - 1], starts[line] - 1 if line < len(starts) else len(self.source.text))

    def error(self, message: str, row: int | None = None, hint: str = "") -> InputError:
        return InputError(message, self.place(row or self.header), hint)

    def _records(self, delimiter: str) -> Iterator[Record]:
        lines = map(re.Match.group, re.finditer(r".*\n|.+", self.source.text))
        # The extra line makes a last record with an open quote span two lines.
        reader = csv.reader(chain(islice(lines, self._skipped, None), "\n"), delimiter=delimiter, skipinitialspace=True)
        line = first = self._skipped + 1
        try:
            for cells in reader:
                if (following := first + reader.line_num) > line + 1:
                    self._check_quotes(line, following, delimiter)
                yield line, [*map(str.strip, cells)]
                line = following
        except csv.Error as error:
            hint = 'is a double quote left open? Inside quotes, one is written ""'
            raise InputError(f"cannot read this row: {error}", self.place(line), hint) from None

    def _check_quotes(self, line: int, following: int, delimiter: str) -> None:
        """A cell may span lines, but a stray quote must not swallow rows."""
        starts = self.source.line_starts
        text = self.source.text[starts[line - 1] : starts[following - 1] if following <= len(starts) else None]
        next(csv.reader([text], delimiter=delimiter, skipinitialspace=True, strict=True))

    def _regularity(self, delimiter: str) -> tuple[int, int]:
        """The longest run of rows that a delimiter splits alike."""
        try:
            widths = [len(cells) for _, cells in islice(self._records(delimiter), SAMPLE) if any(cells)]
        except InputError:
            widths = [2] * (delimiter in self.source.text[:1000])  # it may still be the best, and be reported then
        run = max((len(list(run)) for width, run in groupby(widths) if width > 1), default=0)
        return run, -DELIMITERS.index(delimiter) if run else 0

    def _without_title(self, sample: list[Record]) -> list[Record]:
        """The rows from the header on."""
        rows = [(at, _filled(cells)) for at, (_, cells) in enumerate(sample) if any(cells)]
        if not rows:
            raise InputError("this table has no header", self.place(1))
        used = sorted({column for _, filled in rows for column in filled})
        header = next((at for at, filled in rows[:LONGEST_TITLE] if len(filled) > 1 or filled == used[1:]), rows[0][0])
        for (above, _), (at, filled) in zip(rows, rows[1:-1][:LONGEST_TITLE], strict=False):
            if at > above + 1 and all(len(other) < len(filled) for index, other in rows if index < at):
                header = at  # a block of narrower rows, set off by an empty one
        if header == rows[-1][0] or (header > rows[0][0] and len(sample[rows[-1][0]][1]) == 1):
            header = rows[0][0]  # one column, with a delimiter in some cell
        (line, names), title = sample[header], [cells for _, cells in sample[:header] if any(cells)]
        if len(used) == 1 and len(rows) > 2 and rows[1][0] > header + 1:
            hint = "remove the title, or the empty row below the header"
            raise InputError("in a table of one column, this may be a title or the header", self.place(line), hint)
        abuts = header and any(last := sample[header - 1][1]) and len(last) < len(names)
        if abuts or any(len(_filled(cells)) > 1 for cells in title):
            self.doubts[line] = "this row is read as the header, and what stands above it as a title"
        return sample[header:]


def _filled(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell]
