"""Explanations, suggestions and the report of a check."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reasoner.answer import abridged
from reasoner.intervals import probability_text
from reasoner.text.answers import remarks, row
from reasoner.text.lines import Line, counted, line, listing, paragraph

if TYPE_CHECKING:
    from reasoner.explain.check import Report
    from reasoner.explain.evidence import Suggestions
    from reasoner.explain.why import Explanation
    from reasoner.explain.witnesses import World

MOST_WORLDS, MOST_SUGGESTIONS, MOST_NAMED = 12, 5, 20


def explanation_lines(explanation: Explanation) -> Iterator[Line]:
    yield from row(explanation.answer.query, explanation.answer)
    yield from remarks(explanation.answer)
    yield from detail_lines(explanation)


def detail_lines(explanation: Explanation) -> Iterator[Line]:
    because, behind = explanation.because, explanation.behind
    if behind and behind.get("lower") != behind.get("upper"):
        for side, citations in behind.items():
            yield from listing(f"the {side} bound rests on", citations)
            if not citations:
                yield line(f"the {side} bound needs no statement", "heading", 2)
        weighed = {citation for citations in behind.values() for citation in citations}
        yield from listing("with", [citation for citation in because if citation not in weighed])
    elif because:
        yield from listing("because", because)
    elif explanation.minimal:
        yield line("no statement is needed for this answer", "heading", 2)
    if not explanation.minimal:
        yield line("time ran out before this list was as short as it can be", "note", 2)
    for heading, evidence in (
        ("evidence used", explanation.evidence),
        ("set aside as unrelated", explanation.set_aside),
    ):
        if evidence:
            yield from paragraph(
                f"{heading}: {', '.join(evidence[:MOST_NAMED])}{', ...' * (len(evidence) > MOST_NAMED)}", ""
            )
    yield from listing("inherited", explanation.inherited)
    for statement, rivals, tied in explanation.overridden:
        yield from listing("kept by some best sets but not all" if tied else "overridden", [statement])
        yield from listing("in conflict with" if tied else "by", rivals or ["the evidence"], indent=4)
    yield from listing("sources", explanation.sources)
    masses = [f"{probability_text(mass):<11} {focus}" for mass, focus in explanation.masses]
    yield from listing("combined masses (each world is named by its true atoms)", masses)
    point = explanation.answer.lower == explanation.answer.upper
    for side, worlds in list(explanation.witnesses.items())[: 2 - point]:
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


def suggestion_lines(found: Suggestions) -> Iterator[Line]:
    yield from row(found.answer.query, found.answer, "now")
    yield from remarks(found.answer)
    for atom, if_true, if_false in found.ranked[:MOST_SUGGESTIONS]:
        yield line(f"observe {atom}", "heading", 2)
        yield from row("    if true", if_true, style="")
        yield from row("    if false", if_false, style="")
    if found.answer.settled and not found.ranked:
        advice = "; `:mode inherit` presumes more" if found.answer.mode == "bounds" else ""
        yield line(f"no single observation would move or narrow this{advice}", "note", 2)
    if found.left:
        yield line(f"time ran out with {counted(found.left, 'atom')} not tried", "note", 2)


def report_lines(report: Report) -> Iterator[Line]:
    for conflict in report.conflicts:
        yield from listing("conflict: no distribution satisfies", conflict.statements, indent=0)
        yield from paragraph(conflict.mend)
    for citation, message in report.warnings:
        yield [("warning", "warning: "), ("", str(citation or ""))]
        yield from paragraph(message)
    counts = [
        counted(len(found), noun)
        for found, noun in ((report.conflicts, "conflict"), (report.warnings, "warning"))
        if found
    ]
    unfinished = [] if report.complete else ["some parts could not be decided"]
    yield line(", ".join([report.status, *counts, *unfinished]), "error" if report.conflicts else "heading")
