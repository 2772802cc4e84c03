"""Breaking text for a terminal, in a way that a page can undo."""

import textwrap
from collections.abc import Sequence

WIDTH = 80


class Continued(str):
    """Text that is on a line of its own only because a terminal is narrow."""


def between_words(text: str, margin: str, later_margin: str) -> list[str]:
    return _marked(
        textwrap.wrap(
            text,
            WIDTH,
            initial_indent=margin,
            subsequent_indent=later_margin,
            break_long_words=False,
            break_on_hyphens=False,
        )
    )


def between_clauses(texts: Sequence[str], margin: str) -> list[str]:
    """They are set apart by semicolons."""
    rows = [margin + texts[0]]
    for text in texts[1:]:
        if len(rows[-1]) + len(text) + 3 <= WIDTH:
            rows[-1] += f"; {text}"
        else:
            rows[-1:] = f"{rows[-1]};", margin + text
    return _marked(rows)


def _marked(rows: list[str]) -> list[str]:
    return [*rows[:1], *map(Continued, rows[1:])]
