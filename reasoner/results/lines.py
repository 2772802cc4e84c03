"""Lines as lists of (style, text). The style is never part of the text, so no text can act as markup."""

from collections.abc import Iterable, Iterator, Sequence

from kb.errors import printable
from reasoner.results.wrapping import between_clauses, between_words

MOST_LISTED = 25

Line = list[tuple[str, str]]


def line(text: str, style: str = "", indent: int = 0) -> Line:
    return [(style, " " * indent + text)]


def paragraph(text: str, style: str = "note", indent: int = 2) -> Iterator[Line]:
    """Wrapped to the width. Lines after the first are a list that belongs to it."""
    for number, part in enumerate(text.split("\n")):
        margin = " " * (indent + 2 * bool(number))
        yield from ([(style, each)] for each in between_words(part, margin, margin + "  " * bool(number)))


def clauses(texts: Sequence[str], indent: int) -> Iterator[Line]:
    return ([("note", each)] for each in between_clauses(texts, " " * indent))


def listing(heading: str, items: Sequence[object], indent: int = 2, style: str = "") -> Iterator[Line]:
    if items:
        yield line(heading, "heading", indent)
        yield from (line(str(item), style, indent + 2) for item in items[:MOST_LISTED])
    if len(items) > MOST_LISTED:
        yield line(f"and {len(items) - MOST_LISTED:,} more", "note", indent + 2)


def plain(lines: Iterable[Line]) -> str:
    return "\n".join([printable("".join([text for _, text in each])).rstrip() for each in lines])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class Result:
    """Prints as it does in the shell, and shows as a table in a notebook."""

    def lines(self) -> Iterator[Line]:
        raise NotImplementedError

    def __str__(self) -> str:
        return plain(self.lines())

    def _repr_html_(self) -> str:
        from reasoner.results.html import as_html

        return as_html(self.lines())
