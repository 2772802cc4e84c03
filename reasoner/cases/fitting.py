"""Filling in each weight `?` with a Clopper-Pearson interval. By Bonferroni's inequality they all hold together."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

from kb.errors import InputError, Place, Source
from kb.language.printer import show, show_weight
from kb.language.syntax import TRUE, Chance, Clause, Formula, Op, Unfitted, conjunction, variables
from kb.numbers import Number
from kb.stages import stage
from kb.store.base import Change, KnowledgeBase
from reasoner.cases.columns import Cases
from reasoner.cases.counting import Counts, Tally
from reasoner.cases.identification import Structure
from reasoner.results.lines import counted

TALLIES = frozenset(["count", "counts", "n", "freq", "frequency", "cases"])  # columns of a table of frequencies


class Estimate(NamedTuple):
    """The conditional `event` held in `held` of the `total` cases that settle it, and `gaps` more leave it open."""

    event: str
    lower: Number
    upper: Number
    held: int
    total: int
    gaps: int


@dataclass(frozen=True)
class Fit:
    """`texts` has the fitted text of each file that had a `?`. It prints as these."""

    weights: list[Estimate]
    texts: dict[str, str]
    change: Change

    def __str__(self) -> str:
        return "\n".join(self.texts.values())

    def __repr__(self) -> str:
        return f"<Fit of {counted(len(self.weights), 'weight')}>"


def fit(base: KnowledgeBase, cases: Cases, confidence: float, warn: Callable[[str], None]) -> Fit:
    """The base is not changed: apply the result's `change`."""
    if not hasattr(confidence, "__float__") or not 0 < confidence < 1:
        raise InputError("the confidence must lie between 0 and 1", hint="write 0.95 for 95%")
    clauses = base.program.unfitted
    if not clauses:
        raise InputError("there is no weight to fit", hint="write `?` for it, as in `? :: flies | bird.`")
    for title in sorted(set(cases.table.columns) - {column.title for column in cases.columns}):
        if title.strip().casefold() in TALLIES:
            warn(f"the column `{title}` is left aside: each row counts as one case")
    with stage("fitting", rows=len(cases), statements=len(clauses)):
        structure = Structure(base, cases)
        tally = Tally(cases, structure.definition)
        found = [entry for clause in clauses for entry in _counted(clause, structure, tally)]
    risk = (1 - confidence) / (2 * len(found))
    estimates: dict[Source, dict[int, Estimate]] = defaultdict(dict)  # by the offset of the `?`
    for where, event, counts in found:
        numbers = counts.surely_for, counts.surely_for + counts.surely_against, counts.open
        estimates[where.source][where.start] = Estimate(show(event), *counts.interval(risk), *numbers)
    summary = f"Fitted to {counted(len(cases), 'case')}. The intervals hold together with confidence {confidence}."
    edited = {source: _Edited(source, each, summary) for source, each in estimates.items()}
    fitted = [edited[clause.place.source].clause(clause) for clause in clauses if clause.place]
    weights = [each for by_offset in estimates.values() for each in by_offset.values()]
    return Fit(weights, {source.name: each.source.text for source, each in edited.items()}, Change(fitted, clauses))


def _counted(clause: Clause, structure: Structure, tally: Tally) -> Iterator[tuple[Place, Formula, Counts]]:
    statement, place, _ = clause
    assert place  # a `?` is always written somewhere
    if variables(statement) or any(each.guard != TRUE for each in getattr(statement, "heads", [statement])):
        hint = "a row is one case, so write `flies | bird` for `flies(X) | bird(X)`"
        raise InputError("a weight with variables or a guard cannot be fitted", place, hint)
    events = []
    if type(statement) is Chance:
        for head in (each for each in statement.heads if type(each.lower) is Unfitted):
            structure.check(clause, head.atom)
            events.append((head.lower, head.atom, statement.body))
    else:
        then, given = statement.formula, list[Formula]()
        while isinstance(then, Op) and then.symbol == "|":
            then, given = then.parts[0], [then.parts[1], *given]
        events.append((statement.lower, then, conjunction(given)))
    for mark, then, condition in events:
        try:
            counts = tally.counts(then, condition)
        except InputError as error:
            raise InputError(error.message, place, error.hint) from None
        event = then if condition == TRUE else Op("|", (then, condition))
        yield Place(place.source, mark.start, mark.start + 1), event, counts


class _Edited:
    """A text with its intervals filled in and their counts at the ends of the lines, which keep their numbers."""

    def __init__(self, original: Source, estimates: dict[int, Estimate], summary: str) -> None:
        self._estimates, text = estimates, original.text.rstrip("\n") + "\n"
        notes = defaultdict(list)
        for offset, each in sorted(estimates.items()):
            notes[text.index("\n", offset)].append(
                f"{each.held} of {each.total}" + f", {each.gaps} unknown" * bool(each.gaps)
            )
        edits = {offset: show_weight(each.lower, each.upper) for offset, each in estimates.items()}
        edits |= {offset: f"  % {'; '.join(said)}\n" for offset, said in notes.items()}
        self._offsets = sorted(edits)  # each edit replaces one character
        self._shifts = [0, *accumulate(len(edits[offset]) - 1 for offset in self._offsets)]
        starts = [0, *(offset + 1 for offset in self._offsets)]
        pieces = [text[start:offset] + edits[offset] for start, offset in zip(starts, self._offsets, strict=False)]
        self.source = Source(original.name, f"{''.join(pieces)}{text[starts[-1] :]}% {summary}\n")

    def clause(self, clause: Clause) -> Clause:
        statement, place, _ = clause
        assert place
        if type(statement) is Chance:
            statement = replace(statement, heads=tuple(head._replace(**self._ends(head)) for head in statement.heads))
        else:
            statement = replace(statement, **self._ends(statement))
        start, end = (offset + self._shifts[bisect_left(self._offsets, offset)] for offset in place[1:])
        return clause._replace(statement=statement, place=Place(self.source, start, end))

    def _ends(self, weighed: Any) -> dict[str, Any]:
        if type(weighed.lower) is not Unfitted:
            return {}
        estimate = self._estimates[weighed.lower.start]
        return {"lower": estimate.lower, "upper": estimate.upper}
