"""`run --report`: one page that an analyst can hand on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kb.deadline import OutOfRoom, OutOfTime
from kb.errors import InputError
from kb.formats.registry import MISSION_TIME
from kb.numbers import number_text
from reasoner.api import Reasoner, as_query
from reasoner.explain.history import history
from reasoner.results.answer import MOST_ROWS, Answer, remarks, row
from reasoner.results.html import page
from reasoner.results.lines import Line, line, paragraph
from reasoner.results.rankings import OF_TIGHT_BOUNDS, CutSets, Importance, Ranking
from reasoner.version import VERSION

MOST_DETAILED = 12  # answers
PRESUMING = "Only bounds is a guarantee. The other modes presume more, such as independence."
SECONDS = 5.0  # for each section about one


class Page:
    def __init__(self, reasoner: Reasoner, path: str, files: Sequence[str], given: Sequence[str]) -> None:
        self._given = given
        self._reasoner, self._path, self._title = reasoner, Path(path), ", ".join(Path(each).name for each in files)
        if self._path.suffix.lower() not in (".html", ".htm") or not self._path.parent.is_dir():
            raise InputError(f"cannot write the report to {path}", hint="name an .html file in a folder that exists")
        self._answers: list[Answer] = []
        self._details: list[tuple[int, str, list[Line]]] = []
        self._warnings: list[Line] = []
        warn = reasoner.slips.warn

        def note(text: str) -> None:
            self._warnings += paragraph(text, "warning", indent=0)
            warn(text)

        reasoner.slips.warn = note

    def add(self, answer: Answer) -> None:
        """At the query's turn, while the evidence is that of its answer."""
        self._answers.append(answer)
        if len(self._answers) > MOST_DETAILED:
            return
        title = answer.query + (f" (line {answer.line})" if answer.line else "")
        self._details.append((2, title, [*row(answer.mode, answer), *remarks(answer)]))
        for heading, lines in self._sections(answer).items():
            found = [line("there was not enough time for this", "note")]
            with suppress(OutOfTime, OutOfRoom), self._reasoner.inquiry.timed(SECONDS):
                found = list(lines())
            self._details += [(3, heading, found)] if found else []

    def write(self) -> None:
        overview = [(2, "Answers", list(self._overview())), *[(2, "Warnings", self._warnings)] * bool(self._warnings)]
        try:
            self._path.write_text(page(self._title, [*overview, *self._details]), "utf-8")
        except OSError as error:
            raise InputError(f"cannot write the report to {self._path}: {error.strerror}") from None

    def _overview(self) -> Iterator[Line]:
        for answer in self._answers[:MOST_ROWS]:
            said = [answer.status] * (not answer.settled) + [f"line {answer.line}"] * bool(answer.line)
            yield from row(answer.query, answer, ", ".join(said))
        if len(self._answers) > MOST_DETAILED:
            shown = min(len(self._answers), MOST_ROWS)
            yield line(f"Of {len(self._answers):,} answers, {shown} are listed and {MOST_DETAILED} explained.", "note")
        if self._given:
            yield from paragraph(f"Given: {'; '.join(each.strip().removesuffix('.') for each in self._given)}.", "", 0)
        if (hours := self._reasoner.journal.mission_time) != MISSION_TIME:
            yield line(f"The mission time is {number_text(hours)} hours.")
        if (widening := self._reasoner.base.widening).amount:
            yield line(f"Every weight is widened by {widening}.")
        mode = "".join(f", in the mode {answer.mode}" for answer in self._answers[:1])
        yield line(f"Answered by reasoner {VERSION}{mode}.", "note")
        if any(answer.mode != "bounds" for answer in self._answers):
            yield line(f"{OF_TIGHT_BOUNDS.capitalize()}.", "note")

    def _sections(self, answer: Answer) -> dict[str, Callable[[], Iterable[Line]]]:
        reasoner, formula = self._reasoner, as_query(answer.query).statement.formula
        reasons = {"What the bounds rest on": lambda: replace(reasoner.why(answer, patience=1), witnesses={}).details()}
        if reasoner.inquiry.is_crisp(formula):
            return {**reasons}

        def arrival() -> Iterator[Line]:
            for label, then in history(reasoner.inquiry, reasoner.journal, formula, answer.mode):
                yield from row(label, then, "" if then.settled else then.status, style="")

        return {
            "As the evidence arrived": arrival,
            "The modes side by side": lambda: [
                *list(reasoner.compare(answer.query).lines())[1:],
                line(PRESUMING, "note", 2),
            ],
            **reasons,
            "The most important events": lambda: _charted(reasoner.importance(answer.query)),
            "The intervals to narrow": lambda: _charted(reasoner.narrow(answer.query)),
            "The likeliest cut sets": lambda: _charted(reasoner.cut_sets(answer.query, 10)),
        }


def _charted(ranking: Ranking) -> list[Line]:
    """Nothing, where an atom that is asked about would only rank itself."""
    names = [each.answer.query for each in ranking.sets] if isinstance(ranking, CutSets) else []
    names += [each.atom for each in ranking.ranked] if isinstance(ranking, Importance) else []
    return [] if names == [ranking.answer.query] else list(ranking.details())
