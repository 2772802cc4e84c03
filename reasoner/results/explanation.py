"""Why an answer is what it is."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from reasoner.results.answer import Answer, Citation, abridged, remarks, row
from reasoner.results.intervals import probability_text
from reasoner.results.lines import MOST_LISTED, Line, Result, line, listing, paragraph
from reasoner.results.rankings import Event

MOST_WORLDS, MOST_NAMED = 12, 20


class World(NamedTuple):
    """`true` lists the atoms that hold; all others are false."""

    probability: Fraction
    true: tuple[str, ...]
    evidence: bool
    query: bool

    def __repr__(self) -> str:
        return f"<World {probability_text(self.probability)}: {', '.join(self.true) or 'no atom is true'}>"


class FocalMass(NamedTuple):
    mass: Fraction
    focus: str

    def __repr__(self) -> str:
        return f"<FocalMass {probability_text(self.mass)}: {self.focus}>"


class Overridden(NamedTuple):
    statement: Citation
    by: list[Citation]
    tied: bool  # another best set keeps it


class RuledOut(NamedTuple):
    """A conditional that was no candidate, since the evidence mentions these of its effects."""

    statement: Citation
    evidence: list[str]


class Case(NamedTuple):
    """One way for the uncertain observations to turn out, with its share in a mixture that attains each bound."""

    case: str
    answer: Answer
    share_at_lower: Fraction
    share_at_upper: Fraction

    def __repr__(self) -> str:
        return f"<Case {self.case}: {self.answer.text}, {self.share}>"

    @property
    def share(self) -> str:
        low, high = map(probability_text, (self.share_at_lower, self.share_at_upper))
        return f"share {low}" if low == high else f"share {low} at the lower bound and {high} at the upper"


@dataclass
class Explanation(Result):
    """`behind` and `witnesses` are keyed by `lower` and `upper`. `minimal` is false if time ran out."""

    answer: Answer
    because: list[Citation] = field(default_factory=list)
    minimal: bool = False
    facts: set[Citation] = field(default_factory=set, repr=False)  # of `because`
    behind: dict[str, list[Citation]] = field(default_factory=dict)
    witnesses: dict[str, list[World]] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)  # at most MOST_NAMED, and one more if there are more
    leading: list[Event] = field(default_factory=list)  # of a large model, its most critical events
    steepest: list[Citation] = field(default_factory=list)  # or else the weights that its bounds depend on most
    cases: list[Case] = field(default_factory=list)
    inherited: list[Citation] = field(default_factory=list)
    overridden: list[Overridden] = field(default_factory=list)
    ruled_out: list[RuledOut] = field(default_factory=list)
    sources: list[Citation] = field(default_factory=list)
    masses: list[FocalMass] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        because = [citation.as_json() for citation in self.because]
        return self.answer.as_json() | {"because": because} | ({} if self.minimal else {"because_minimal": False})

    def lines(self) -> Iterator[Line]:
        yield from row(self.answer.query, self.answer)
        yield from remarks(self.answer)
        yield from self.details()

    def _digest(self, citations: list[Citation]) -> list[Citation]:
        """What a reader implies comes last, and once. A list that will be cut short has its facts after the rest."""
        stated = [each for each in citations if not each.is_implied]
        if len(stated) > MOST_LISTED:
            stated.sort(key=self.facts.__contains__)
        return stated + [each for each in citations if each.is_implied][:1]

    def details(self) -> Iterator[Line]:
        because, behind = self.because, self.behind
        if self.leading:
            yield line("the answer owes most to", "heading", 2)
            yield from (each for event in self.leading for each in event.criticality_row(indent=4))
        yield from listing("the bounds depend most on", self.steepest)
        if behind and behind.get("lower") != behind.get("upper"):
            for side, citations in behind.items():
                yield from listing(f"the {side} bound rests on", self._digest(citations))
                if not citations:
                    yield line(f"the {side} bound needs no statement", "heading", 2)
            weighed = {citation for citations in behind.values() for citation in citations}
            yield from listing("with", self._digest([each for each in because if each not in weighed]))
        elif because:
            yield from listing("because", self._digest(because))
        elif self.minimal:
            yield line("no statement is needed for this answer", "heading", 2)
        if not self.minimal:
            yield line("this list suffices, but was not made as short as it can be", "note", 2)
        for heading, evidence in (
            ("evidence used", self.evidence),
            ("set aside as unrelated", self.set_aside),
        ):
            if evidence:
                yield from paragraph(
                    f"{heading}: {', '.join(evidence[:MOST_NAMED])}{', ...' * (len(evidence) > MOST_NAMED)}", ""
                )
        shared = [case for case in self.cases if case.share_at_lower or case.share_at_upper or len(self.cases) <= 8]
        for case in shared[:MOST_NAMED]:
            yield from row(f"  case {abridged(case.case)}", case.answer, style="heading")
            yield line(case.share, "note", 4)
        if more := len(self.cases) - len(shared[:MOST_NAMED]):
            yield line(f"and {more:,} more cases", "note", 2)
        yield from listing("inherited", self.inherited)
        for statement, rivals, tied in self.overridden:
            yield from listing("kept by some best sets but not all" if tied else "overridden", [statement])
            yield from listing("in conflict with" if tied else "by", rivals or ["the evidence"], indent=4)
        for statement, effects in self.ruled_out[:MOST_NAMED]:
            yield from listing("no candidate", [statement])
            yield from paragraph(f"since the evidence speaks of its effect {abridged(', '.join(effects))}", indent=4)
        if len(self.ruled_out) > MOST_NAMED:
            yield line(f"and {len(self.ruled_out) - MOST_NAMED:,} more were no candidates", "note", 2)
        yield from listing("sources", self.sources)
        masses = [f"{probability_text(mass):<11} {focus}" for mass, focus in self.masses]
        yield from listing("combined masses (each world is named by its true atoms)", masses)
        point = self.answer.lower == self.answer.upper
        for side, worlds in list(self.witnesses.items())[: 2 - point]:
            yield from _witness_lines("this value" if point else f"the {side} bound", worlds)


def _witness_lines(what: str, worlds: list[World]) -> Iterator[Line]:
    if len(worlds) > MOST_WORLDS:
        yield line(f"{what} is attained by a distribution over {len(worlds):,} worlds", "heading", 2)
        return
    rows = []
    for probability, true, evidence, query in worlds:
        role = "query true" if evidence and query else "query false" if evidence else "ruled out"
        rows.append(
            f"{probability_text(probability):<11} {role:<12} {abridged(', '.join(true), 120) or 'no atom is true'}"
        )
    yield from listing(f"{what} is attained by these worlds", rows)
