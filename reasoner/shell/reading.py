"""Deciding when typed input is ready to run."""

import re

from kb.errors import TYPED, InputError, Source, Unfinished
from kb.language.parser import parse_typed

COMMAND = re.compile(r"\s*:(?!-|:)(\S*)\s*(.*)", re.S)


def is_complete(text: str) -> bool:
    """One line is ready unless it stops in mid-statement. More lines need the full stop."""
    first_line = "\n" not in text.strip()
    if COMMAND.match(text):
        return True
    if not first_line and not re.search(r"[.}]|\*/", text.rpartition("\n")[2]):
        return False
    try:
        clauses = parse_typed(Source(TYPED, text), bare="query")
    except InputError as error:
        return not isinstance(error, Unfinished)
    return first_line or not clauses or clauses[-1].place.text.endswith((".", "}"))  # type: ignore[union-attr]
