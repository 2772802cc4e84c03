"""An answer and a cited statement, as values, as JSON and as a row with a bar."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from kb.errors import FAULT_TREE
from kb.formats.registry import NATIVE, format_of
from kb.language.printer import show, show_statement
from kb.language.syntax import Clause, Group, Rule, variables
from kb.numbers import ratio_text
from reasoner.outcome import APPROXIMATE, EXACT, NO_ANSWER, OK, PARTIAL, UNSUPPORTED, Interval
from reasoner.results.intervals import attained_text, bar, exact_text, interval_text, probability_text
from reasoner.results.lines import Line, Result, line, paragraph

LABEL_WIDTH, NUMBERS_WIDTH = 24, 20
MOST_ROWS = 100
COLUMNS = ["query", "mode", "status", "lower", "upper", "message"]
BELIEVED, DISBELIEVED, OPEN = "believed", "disbelieved", "open"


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
    estimated: bool = False  # near the true numbers, rather than proved to enclose them
    attained: Interval | None = None  # if partial: the least and greatest value that a known distribution gives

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
        return interval_text(self.lower, self.upper, about=self.estimated)

    def __str__(self) -> str:
        return f"{self.query}: {self.text}"

    def __repr__(self) -> str:
        return f"<Answer {self} ({self.mode}, {self.status})>"

    def _repr_html_(self) -> str:
        return Answers([self])._repr_html_()

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"query": self.query, "line": self.line, "mode": self.mode, "status": self.status}
        if self.lower is not None and self.upper is not None:
            outward = self.status != EXACT and self.lower != self.upper
            fields |= {"lower": _float(self.lower, 0, outward), "upper": _float(self.upper, 1, outward)}
            if self.status == EXACT:
                fields |= {"lower_exact": ratio_text(self.lower), "upper_exact": ratio_text(self.upper)}
            if self.conflict is not None:
                fields |= {
                    "conflict": _float(self.conflict, int(2 * self.conflict < 1), False),
                }
            if self.conflict is not None and self.status == EXACT:
                fields["conflict_exact"] = ratio_text(self.conflict)
        if self.attained:
            least, greatest = self.attained  # rounded inward, as far as that keeps them in order
            ends = sorted([_float(least, 1, least < greatest), _float(greatest, 0, least < greatest)])
            fields |= {"attained_lower": ends[0], "attained_upper": ends[1]}
        if self.message:
            fields["message"] = self.message
        if self.in_the_limit:
            fields["in_the_limit"] = True
        return fields


class Answers(list[Answer], Result):
    """A list that shows as a table."""

    _labelled: tuple[list[Answer], Any] = [], None  # a pandas index, and the answers that it is right for

    def for_rows_of(self, table: Any) -> Answers:
        """Keep a DataFrame's index: pandas joins by it, and would give a sorted table the answers of other rows."""
        if hasattr(table, "reset_index"):
            self._labelled = list(self), table.index
        return self

    def lines(self) -> Iterator[Line]:
        for answer in self[:MOST_ROWS]:
            yield from row(answer.query, answer, answer.mode)
            yield from remarks(answer)
        if len(self) > MOST_ROWS or not self:
            yield line(f"and {len(self) - MOST_ROWS:,} more" if self else "no instances", "note")

    def to_frame(self) -> Any:
        """A pandas DataFrame, with a row for each answer and the bounds as floats."""
        pandas = import_module("pandas")
        index = self._labelled[1] if self == self._labelled[0] else None
        frame = pandas.DataFrame([{"message": ""} | answer.as_json() for answer in self], index, COLUMNS)
        return frame.astype({"lower": float, "upper": float})


class Citation(NamedTuple):
    """A statement as it was written. `file` and `line` are None for rows given to `add_facts`."""

    file: str | None
    line: int | None
    text: str
    reading: str = ""  # in our language, if it is a row or an element of another format

    @classmethod
    def of(cls, clause: Clause) -> Citation:
        if place := clause.place:
            piece = format_of(place.file) is not NATIVE and not place.text.endswith(".")
            return cls(place.file, place.line, place.text, show_statement(clause.statement) if piece else "")
        return cls(None, None, show_statement(clause.statement))

    @classmethod
    def of_instance(cls, clause: Clause, statement: Any) -> Citation:
        """A ground statement, at the place of the clause that it is an instance of."""
        if not variables(clause.statement) or type(statement) is Group:
            return cls.of(clause)
        statement = Rule(*statement.formula.parts) if type(clause.statement) is Rule else statement
        return cls.of(clause)._replace(text=f"{show(statement)}.", reading="")

    @property
    def is_implied(self) -> bool:
        """Whether it is one of the statements by which the reader of a fault tree states independence."""
        return self.file == FAULT_TREE or (self.text.startswith("<") and self.reading.startswith("basic_event("))

    def __str__(self) -> str:
        if self.is_implied:
            return f"{FAULT_TREE}: the basic events are independent, unless coupled"
        where = "" if self.file is None else f"{self.file}: " if self.file[:1] == "<" else f"{self.file}:{self.line}: "
        return where + abridged(" ".join((self.reading or self.text).split()))

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "reading" or value}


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


def standing(answer: Answer, threshold: Fraction) -> str:
    if answer.lower is None or answer.upper is None:
        return OPEN
    return BELIEVED if answer.lower >= threshold else DISBELIEVED if answer.upper <= 1 - threshold else OPEN


def row(label: str, answer: Answer, tag: str = "", style: str = "query") -> Iterator[Line]:
    """The label, the numbers, the bar and a tag. What is too long for its column gets a line of its own."""
    return figure_row(label, *_figures(Answer("", *answer[1:5], estimated=answer.estimated)), tag, style)


def figure_row(label: str, numbers: str, drawn: str, tag: str = "", style: str = "query") -> Iterator[Line]:
    if len(label) >= LABEL_WIDTH or len(label) + len(numbers) >= LABEL_WIDTH + NUMBERS_WIDTH - 2:
        yield line(label, style)
        label = ""
    label = label.ljust(min(LABEL_WIDTH, LABEL_WIDTH + NUMBERS_WIDTH - len(numbers) - 1))
    numbers = numbers.ljust(LABEL_WIDTH + NUMBERS_WIDTH - len(label))
    yield [
        (style, label),
        ("number" if drawn else "error", numbers),
        ("bar", drawn),
        (tag.partition(" ")[0], f" {tag}"),
    ]


@lru_cache(maxsize=256)
def _figures(answer: Answer) -> tuple[str, str]:
    return answer.text, "" if answer.lower is None or answer.upper is None else bar(answer.lower, answer.upper)


def remarks(answer: Answer, indent: int = 2) -> Iterator[Line]:
    if answer.status == EXACT and answer.lower is not None and answer.upper is not None:
        if exact := _exact_text(answer.lower, answer.upper):
            yield line(f"exactly {exact}", "note", indent)
    elif answer.status == APPROXIMATE and not answer.estimated:
        yield line("approximate: proved, and at most 1e-6 wider than the tight bounds", "note", indent)
    if answer.attained:
        yield line(f"attained so far: {attained_text(*answer.attained)}", "note", indent)
    if answer.in_the_limit:
        yield line("not certain: this is the limit as `usually` tends to 1", "note", indent)
    if answer.conflict:
        yield line(f"conflict {probability_text(answer.conflict)}", "note", indent)
    if answer.message:
        yield from paragraph(
            f"partial: {answer.message}" if answer.status == PARTIAL else answer.message, indent=indent
        )


_exact_text = lru_cache(maxsize=256)(exact_text)
