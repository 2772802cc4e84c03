"""Writing a table with each row's answers, as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from time import monotonic
from typing import Any, TextIO

from kb.errors import printable
from kb.formats.tables.cells import decimal_marks
from kb.language.printer import show
from kb.language.syntax import Clause
from reasoner.cases.columns import Cases
from reasoner.cases.each import answer_each
from reasoner.inquiry import Inquiry
from reasoner.results.answer import Answer

FIELDS = ("lower", "upper", "status")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
PATIENCE = 2.0  # seconds between reports of progress


def write_answers(
    inquiry: Inquiry, queries: Sequence[Clause], cases: Cases, mode: str, out: TextIO, progress: TextIO
) -> bool:
    """Each instance of each query gets its columns. True if every answer is settled."""
    found = [inquiry.instances(query) for query in queries]
    formulas = [each.instance(row) for each in found for row in each.rows or [()] * (not each.variables)]
    prefixes = [f"{show(each)} " for each in formulas] if len(formulas) > 1 else [""] * len(formulas)
    if prefixes == [""] and set(FIELDS) & {title.lower() for title in cases.table.columns}:
        prefixes = [f"{show(formulas[0])} "]
    writer, shown = csv.writer(out, lineterminator="\n"), out.isatty()

    def as_text(cell: Any) -> str:
        text = printable(str(cell)) if shown else str(cell)
        return f"'{text}" if text.startswith(FORMULA_STARTS) and not decimal_marks(text) else text

    writer.writerow(map(as_text, [*cases.table.columns, *(each + field for each in prefixes for field in FIELDS)]))
    settled, meter = True, _Meter(len(cases), out, progress)
    for (_, cells), answers in zip(cases.table.with_gaps(), answer_each(inquiry, formulas, cases, mode), strict=True):
        writer.writerow([*map(as_text, cells), *(field for answer in answers for field in _fields(answer))])
        settled = settled and all(answer.settled for answer in answers)
        meter.advance()
    meter.finish()
    return settled


def _fields(answer: Answer) -> Iterator[Any]:
    fields = answer.as_json()
    return (fields.get(name, "") for name in FIELDS)


class _Meter:
    """Passes the rows on promptly, and tells how far a long run has come."""

    def __init__(self, total: int, out: TextIO, progress: TextIO) -> None:
        self.total, self.out, self.progress = total, out, progress
        self.done, self.told = 0, False
        self._flushed = self._reported = monotonic()

    def advance(self) -> None:
        self.done += 1
        if (now := monotonic()) > self._flushed + 0.02:
            self.out.flush()
            self._flushed = now
            if now > self._reported + PATIENCE and not self.out.isatty():
                self._report("\r" if self.progress.isatty() else "\n")
                self._reported = now + 4 * PATIENCE * (not self.progress.isatty())

    def finish(self) -> None:
        if self.told:
            self._report("\n")

    def _report(self, end: str) -> None:
        print(f"{self.done:,} of {self.total:,} rows", end=end, file=self.progress, flush=True)
        self.told = True
