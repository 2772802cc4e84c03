"""What matters most for an answer: the intervals to narrow, the important events, and the likeliest cut sets."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from reasoner.results.answer import Answer, Citation, abridged, figure_row, remarks, row
from reasoner.results.intervals import bar, measure_text
from reasoner.results.lines import Line, Result, clauses, counted, line, paragraph

MOST_SHOWN = 10
OF_TIGHT_BOUNDS = "rankings are about the tight bounds, whatever the mode"
ROUNDING = 1e-12
MEASURES = ("birnbaum", "criticality", "achievement", "reduction")
SLOPES = ("lower_by_lower", "lower_by_upper", "upper_by_lower", "upper_by_upper")

Range = tuple[float, float]


@dataclass
class Ranking(Result):
    """Best first. Time did not allow `left` more. `message` says why there is no ranking, if there is none."""

    answer: Answer
    left: int = 0
    message: str = ""

    def lines(self) -> Iterator[Line]:
        yield from row(self.answer.query, self.answer, "now")
        yield from remarks(self.answer)
        yield from self.details()

    def details(self) -> Iterator[Line]:
        yield from paragraph(self.message) if self.message else self._findings()
        if self.left:
            yield line(f"time did not allow {self.left:,} more", "note", 2)

    def as_json(self) -> dict[str, Any]:
        return self._fields() | {"left": self.left} | ({"message": self.message} if self.message else {})

    def _findings(self) -> Iterator[Line]:
        raise NotImplementedError

    def _fields(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass
class Weight:
    """An interval weight, with the derivative of each bound by each of its ends. `head` is that of a chance rule."""

    statement: Citation
    head: str | None
    lower_by_lower: float
    lower_by_upper: float
    upper_by_lower: float
    upper_by_upper: float
    solve: Callable[[], Answer] = field(repr=False, compare=False)

    @cached_property
    def answer(self) -> Answer:
        """If the weight were known to be its midpoint. It is worked out when first read."""
        return self.solve()


@dataclass
class Narrowing(Ranking):
    ranked: list[Weight] = field(default_factory=list)

    def _findings(self) -> Iterator[Line]:
        for weight in self.ranked[:MOST_SHOWN]:
            yield line(str(weight.statement), "heading", 2)
            yield from row("    at its midpoint", weight.answer, "" if weight.answer.settled else "partial", style="")
            slopes = [(name.split("_by_"), getattr(weight, name)) for name in SLOPES]
            moves = [f"{side} bound {measure_text(slope)} by {end} end" for (side, end), slope in slopes if slope]
            subject = f" for {weight.head}" if weight.head else ""
            yield from clauses([f"slopes{subject}: {''.join(moves[:1])}", *moves[1:]], 4)
        yield from _more(len(self.ranked), self.left, "no bound rests on an interval weight")

    def _fields(self) -> dict[str, Any]:
        ranked = []
        for at, weight in enumerate(self.ranked):
            ranked.append({"statement": weight.statement.as_json()} | ({"head": weight.head} if weight.head else {}))
            ranked[-1] |= {name: getattr(weight, name) for name in SLOPES}
            ranked[-1] |= {"answer": weight.answer.as_json()} if at < MOST_SHOWN else {}
        return {"ranked": ranked}


class Event(NamedTuple):
    """A basic atom, or a choice as `head <- body`. Each measure is an interval."""

    atom: str
    if_true: Answer
    if_false: Answer
    birnbaum: Range
    criticality: Range
    achievement: Range
    reduction: Range

    @property
    def matters(self) -> bool:
        """Whether the answer moves with it by more than rounding."""
        return max(map(abs, self.birnbaum)) > ROUNDING * (self.if_true.upper or 0)

    def criticality_row(self, indent: int = 2) -> Iterator[Line]:
        ends = sorted(Fraction(min(max(each, 0), 1)) for each in self.criticality)
        return figure_row(
            " " * indent + abridged(self.atom), _range_text(self.criticality), bar(*ends), "criticality", "heading"
        )


@dataclass
class Importance(Ranking):
    ranked: list[Event] = field(default_factory=list)

    def _findings(self) -> Iterator[Line]:
        events = [event for event in self.ranked if event.matters]
        for event in events[:MOST_SHOWN]:
            yield from event.criticality_row()
            yield from paragraph(f"if true {event.if_true.text}; if false {event.if_false.text}", indent=4)
            birnbaum, _, achievement, reduction = map(_range_text, event[3:])
            yield from clauses([f"Birnbaum {birnbaum}", f"achievement {achievement}", f"reduction {reduction}"], 4)
        if idle := [event.atom for event in self.ranked if not event.matters]:
            yield from paragraph(f"making no difference: {abridged('; '.join(idle))}")
        if events or not idle:
            yield from _more(len(events), self.left, "no basic event is open")

    def _fields(self) -> dict[str, Any]:
        return {
            "ranked": [
                {"atom": each.atom, "if_true": each.if_true.as_json(), "if_false": each.if_false.as_json()}
                | {name: [end if math.isfinite(end) else None for end in getattr(each, name)] for name in MEASURES}
                for each in self.ranked
            ]
        }


class CutSet(NamedTuple):
    """`answer` has the bounds on the probability that all the atoms hold."""

    atoms: tuple[str, ...]
    answer: Answer

    @property
    def lower(self) -> Fraction | None:
        return self.answer.lower

    @property
    def upper(self) -> Fraction | None:
        return self.answer.upper


@dataclass
class CutSets(Ranking):
    count: int | None = None
    sets: list[CutSet] = field(default_factory=list)

    def _findings(self) -> Iterator[Line]:
        likeliest = "; the likeliest are" if self.count and self.count > len(self.sets) > 0 else ""
        yield line(counted(self.count or 0, "minimal cut set") + likeliest, "heading", 2)
        for each in self.sets:
            yield from row(f"    {abridged(each.answer.query)}", each.answer, style="")

    def _fields(self) -> dict[str, Any]:
        return {"count": self.count, "sets": [{"atoms": each.atoms} | each.answer.as_json() for each in self.sets]}


def _more(count: int, left: int, if_none: str) -> Iterator[Line]:
    if count > MOST_SHOWN or not count + left:
        yield line(f"and {count - MOST_SHOWN:,} that matter less" if count else if_none, "note", 2)


def _range_text(ends: Range) -> str:
    return " to ".join(dict.fromkeys(map(measure_text, ends)))
