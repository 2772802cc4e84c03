"""A cursor over the tokens of a source, with errors that point at them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from kb.errors import InputError, Place, Source, Unfinished

NAME_PART = r"[^\s\x00-/:-@\[-^`{-\x7f]"
NUMBER = rf"(?:[0-9]+(?:\.[0-9]+)?|(?<!{NAME_PART})(?<![)\]}}'\"])\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
QUOTED = r"'(?:[^'\\\n]|\\x[0-9a-fA-F]+\\|\\[^\nx]|'')*'" + r'|"[^"\n]*"'
SYMBOL = r"<=>|\\==|=\\=|=:=|:-|\?-|::|=>|=<|>=|<=|->|<-|==|\\=|\\\+|!="
PERCENTAGE = r"[0-9.]{1,20}%(?=[ \t]*(?:::|\]|,[ \t]*[0-9.]{1,20}%))"
COMMENT = r"%[^\n]*|/\*.*?\*/"
TOKEN = re.compile(rf"\s*(?:{COMMENT}|({PERCENTAGE}|{NUMBER}|{NAME_PART}+|{QUOTED}|{SYMBOL}|/\*.*|.)|\Z)", re.S)

HINTS = {
    "->": "write `=>` for implication, or `B | A` for B given A",
    "<-": "a rule is written `head :- body.`, and a chance rule `0.9 :: head <- body.`",
    "<=": "write `=<` for at most",
    "&": "write `,` for and",
    "and": "write `,` for and",
    "or": "write `;` for or",
    "if": "a rule is written `head :- body.`",
    "given": "write `|` for given",
    "~": "write `not`",
    "!": "write `not` for negation; there is no cut",
    "#": "a comment starts with `%`",
    "/": "a comment starts with `%`",
    ":": "a weight is followed by `::`, and the head of a rule by `:-`",
    "?": "a query starts with `?-`",
    "'": "this quote is not closed on its line",
    '"': "this quote is not closed on its line",
    "\0": "the file looks like UTF-16; save it as UTF-8",
}
CURLY_QUOTES = "‘’“”„‚"

Item = TypeVar("Item")


class Tokens:
    """`token` is the text of the current token, and is empty at the end."""

    def __init__(self, source: Source, pattern: re.Pattern[str] = TOKEN) -> None:
        self.source = source
        self._texts: list[str] = []
        self._starts: list[int] = []
        for found in pattern.finditer(source.text):
            if text := found[1]:
                self._texts.append(text)
                self._starts.append(found.start(1))
        self._texts += ["", ""]
        self._starts += [len(source.text)] * 2
        self.index, self.token = 0, self._texts[0]

    def advance(self) -> str:
        passed = self.token
        self.index += 1
        self.token = self._texts[self.index]
        return passed

    def peek(self, ahead: int = 1) -> str:
        return self._texts[at] if (at := self.index + ahead) < len(self._texts) else ""

    def accept(self, token: str) -> bool:
        return self.token == token and bool(self.advance())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"`{token}`")

    def separated(self, read: Callable[[], Item]) -> list[Item]:
        items = [read()]
        while self.token == ",":
            self.advance()
            items.append(read())
        return items

    def touches_next(self) -> bool:
        return self._starts[self.index] + len(self.token) == self._starts[self.index + 1]

    def place(self, first: int | None = None) -> Place:
        """The tokens from `first` to the last one read; by default, the current token."""
        first, last = (self.index, self.index) if first is None else (first, self.index - (first < self.index))
        return Place(self.source, self._starts[first], self._starts[last] + len(self._texts[last]))

    def unexpected(self, wanted: str, ends_statement: bool = False) -> InputError:
        here, last = self.place(), self.place(max(self.index - 1, 0))
        token = self.token
        if not token:
            return Unfinished(f"the text ends where {wanted} should follow", last)
        if token.startswith("/*"):
            return Unfinished("this comment is never closed with `*/`", here)
        if token.endswith("%") and re.fullmatch(r"[0-9]*\.?[0-9]+%", token):
            return InputError("`%` starts a comment", here, f"write {float(token[:-1]) / 100:g} for {token}")
        if token[0] not in "'\"" and (odd := next((c for c in token if _is_stray(c)), None)):
            here = here._replace(start=here.start + token.index(odd))
            if odd in CURLY_QUOTES:
                return InputError(f"{odd} is a curly quote", here, "use the straight quote '")
            name = unicodedata.name(odd, "unnamed").lower()
            return InputError(
                f"unexpected character U+{ord(odd):04X} ({name})", here, "a name that has it needs quotes"
            )
        if ends_statement and here.line > last.line and token not in HINTS:
            return InputError(f"expected {wanted} after this", last)
        return InputError(f"expected {wanted}, found `{token[:40]}`", here, HINTS.get(token, ""))


def _is_stray(character: str) -> bool:
    return not character.isascii() and not ("a" + character).isidentifier()
