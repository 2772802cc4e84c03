"""What users get back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from kb.language.printer import show_statement
from kb.language.syntax import Clause
from kb.numbers import ratio_text
from reasoner.intervals import interval_text
from reasoner.outcome import APPROXIMATE, EXACT, NO_ANSWER, OK, UNSUPPORTED


class Answer(NamedTuple):
    """`lower` and `upper` are None unless the status is `exact`, `approximate` or `partial`."""

    query: str
    mode: str
    status: str
    lower: Fraction | None = None
    upper: Fraction | None = None
    conflict: Fraction | None = None
    message: str = ""
    in_the_limit: bool = False  # a 0 or 1 that rests on `usually`
    line: int | None = None

    @property
    def settled(self) -> bool:
        return self.status in (EXACT, APPROXIMATE)

    @property
    def vacuous(self) -> bool:
        return self.status == EXACT and self.lower == 0 and self.upper == 1

    @property
    def text(self) -> str:
        """The interval, rounded outward, or else the status."""
        if self.lower is None or self.upper is None:
            return self.status
        return interval_text(self.lower, self.upper, about=self.mode == "maxent" and self.status == APPROXIMATE)

    def __str__(self) -> str:
        return f"{self.query}: {self.text}"

    def __repr__(self) -> str:
        return f"<Answer {self} ({self.mode}, {self.status})>"

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"query": self.query, "line": self.line, "mode": self.mode, "status": self.status}
        if self.lower is not None and self.upper is not None:
            outward = self.status != EXACT and self.lower != self.upper
            fields |= {"lower": _float(self.lower, 0, outward), "upper": _float(self.upper, 1, outward)}
            if self.status == EXACT:
                fields |= {"lower_exact": ratio_text(self.lower), "upper_exact": ratio_text(self.upper)}
            if self.conflict is not None:
                fields |= {"conflict": float(self.conflict), "conflict_exact": ratio_text(self.conflict)}
        if self.message:
            fields["message"] = self.message
        if self.in_the_limit:
            fields["in_the_limit"] = True
        return fields


class Citation(NamedTuple):
    """A statement as it was written. `file` and `line` are None for rows given to `add_facts`."""

    file: str | None
    line: int | None
    text: str

    @classmethod
    def of(cls, clause: Clause) -> Citation:
        if place := clause.place:
            return cls(place.file, place.line, place.text)
        return cls(None, None, show_statement(clause.statement))

    def __str__(self) -> str:
        where = "" if self.file is None else f"{self.file}: " if self.file[:1] == "<" else f"{self.file}:{self.line}: "
        return where + abridged(" ".join(self.text.split()))


def exit_status(answers: Sequence[Answer]) -> int:
    """For one instance. Side by side with others, a mode may be unsupported."""
    return (
        OK if all(each.settled or (each.status == UNSUPPORTED and len(answers) > 1) for each in answers) else NO_ANSWER
    )


def abridged(text: str, most: int = 200) -> str:
    return text if len(text) <= most else f"{text[: most - 4]} ..."


def _float(value: Fraction, outside: int, outward: bool) -> float:
    """The nearest float, moved outward if asked to, or if it would claim a certainty that is not there."""
    nearest = float(value)
    inward = (outward or nearest == 1 - outside) and (nearest < value if outside else nearest > value)
    return math.nextafter(nearest, outside) if inward else nearest
