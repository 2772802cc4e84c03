"""Places in the user's text, and the one exception for bad input."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

TYPED = "<input>"  # the source of text that came from no file
FAULT_TREE = "<fault tree>"  # the source of the statements that the reader of fault trees adds
EXCERPT_REACH = 60


class Source:
    """A named text. Composed and decomposed accents, and all line ends, read alike."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]


class Place(NamedTuple):
    """A stretch of a source."""

    source: Source
    start: int
    end: int

    @property
    def file(self) -> str:
        return self.source.name

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def find(self, word: str) -> Place:
        """The first use of `word` in this stretch, or else the stretch itself."""
        found = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", self.text)
        return Place(self.source, self.start + found.start(), self.start + found.end()) if found else self

    def excerpt(self) -> str:
        """The line, cut to a readable length, with a caret under the start."""
        before = self.source.text[self.start - min(self.column - 1, EXCERPT_REACH) : self.start]
        after = self.source.text[self.start : self.start + 2 * EXCERPT_REACH].partition("\n")[0]
        before, after = (printable(re.sub(r"\s", " ", part)) for part in (before, after))
        return f"  {before}{after}\n  {' ' * sum(map(_columns, before))}^"


class InputError(Exception):
    """Something that the user wrote cannot be used. Nothing was changed."""

    def __init__(self, message: str, place: Place | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.message, self.place, self.hint = message, place, hint

    def __str__(self) -> str:
        lines = [printable(self.message)]
        if place := self.place:
            lines = [f"{printable(place.file)}:{place.line}:{place.column}: {lines[0]}", place.excerpt()]
        if self.hint:
            lines.append(f"hint: {printable(self.hint)}")
        return "\n".join(lines)


class Unfinished(InputError):
    """The text ends in the middle of a statement."""


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else f"\\x{ord(c):x}\\" for c in text)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word[:100], sorted(set(known) - {word}), 1, 0.5)), None)


def _columns(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
