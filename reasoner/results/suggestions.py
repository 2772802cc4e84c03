"""Evidence that blurs an answer, and observations that would sharpen it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from reasoner.results.answer import Answer, remarks, row
from reasoner.results.lines import Line, Result, counted, line

MOST_SUGGESTIONS = 5


class Blur(NamedTuple):
    """Without `evidence`, the query has the answer `without`."""

    evidence: list[str]
    without: Answer


class Suggestion(NamedTuple):
    atom: str
    if_true: Answer
    if_false: Answer


@dataclass
class Suggestions(Result):
    """The most telling first. `left` atoms were not tried for lack of time."""

    answer: Answer
    ranked: list[Suggestion] = field(default_factory=list)
    left: int = 0
    chosen: bool = False  # the user named the candidates

    def lines(self) -> Iterator[Line]:
        yield from row(self.answer.query, self.answer, "now")
        yield from remarks(self.answer)
        for atom, if_true, if_false in self.ranked[:MOST_SUGGESTIONS]:
            yield line(f"observe {atom}", "heading", 2)
            yield from row("    if true", if_true, style="")
            yield from row("    if false", if_false, style="")
        if self.answer.settled and not self.ranked and not self.left:
            subject = "none of those observations" if self.chosen else "no single observation"
            yield line(f"{subject} would move or narrow this; :compare shows other modes", "note", 2)
        if self.left:
            yield line(f"time ran out with {counted(self.left, 'atom')} not tried", "note", 2)
