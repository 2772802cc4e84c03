"""Lines as lists of (style, text). The style is never part of the text, so no text can act as markup."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from kb.errors import printable

WIDTH = 80
MOST_LISTED = 25

Line = list[tuple[str, str]]


class Continued(str):
    """Text that is on a line of its own only because a terminal is narrow."""


def line(text: str, style: str = "", indent: int = 0) -> Line:
    return [(style, " " * indent + text)]


def paragraph(text: str, style: str = "note", indent: int = 2) -> Iterator[Line]:
    """Wrapped to the width. Lines after the first are a list that belongs to it."""
    for number, part in enumerate(text.split("\n")):
        margin = " " * (indent + 2 * bool(number))
        wrapped = textwrap.wrap(
            part,
            WIDTH,
            initial_indent=margin,
            subsequent_indent=margin + "  " * bool(number),
            break_long_words=False,
            break_on_hyphens=False,
        )
        yield from ([(style, Continued(each) if at else each)] for at, each in enumerate(wrapped))


def clauses(texts: Sequence[str], indent: int) -> Iterator[Line]:
    """Set apart by semicolons, and wrapped only between them."""
    rows = [" " * indent + texts[0]]
    for text in texts[1:]:
        if len(rows[-1]) + len(text) + 3 <= WIDTH:
            rows[-1] += f"; {text}"
        else:
            rows[-1:] = f"{rows[-1]};", " " * indent + text
    return ([("note", Continued(each) if at else each)] for at, each in enumerate(rows))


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
