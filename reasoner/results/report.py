"""What a check finds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reasoner.outcome import INCONSISTENT, PARTIAL
from reasoner.results.answer import Citation
from reasoner.results.lines import Line, Result, counted, line, listing, paragraph


class Conflict(NamedTuple):
    statements: list[Citation]
    mend: str


class Caution(NamedTuple):
    statement: Citation | None
    message: str


@dataclass
class Report(Result):
    """`complete` is false if some part could not be decided."""

    conflicts: list[Conflict] = field(default_factory=list)
    warnings: list[Caution] = field(default_factory=list)
    complete: bool = True

    @property
    def status(self) -> str:
        return INCONSISTENT if self.conflicts else "consistent" if self.complete else PARTIAL

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "conflicts": [[citation.as_json() for citation in conflict.statements] for conflict in self.conflicts],
            "mends": [conflict.mend for conflict in self.conflicts],
            "warnings": [(cited.as_json() if cited else {}) | {"message": said} for cited, said in self.warnings],
        }

    def lines(self) -> Iterator[Line]:
        for conflict in self.conflicts:
            yield from listing("conflict: no distribution satisfies", conflict.statements, indent=0)
            yield from paragraph(conflict.mend)
        for citation, message in self.warnings:
            yield [("warning", "warning: "), ("", str(citation or ""))]
            yield from paragraph(message)
        counts = [
            counted(len(found), noun)
            for found, noun in ((self.conflicts, "conflict"), (self.warnings, "warning"))
            if found
        ]
        unfinished = [] if self.complete else ["some parts could not be decided"]
        yield line(", ".join([self.status, *counts, *unfinished]), "error" if self.conflicts else "heading")
