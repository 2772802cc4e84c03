"""`reasoner run`."""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any

from kb.errors import InputError
from kb.language.syntax import Clause
from reasoner.api import Reasoner, as_query
from reasoner.modes import MODES
from reasoner.outcome import NO_ANSWER, OK
from reasoner.results.answer import Answer, exit_status
from reasoner.results.lines import line, plain

HEADINGS = {"narrow": "what to narrow", "importance": "importance", "cut_sets": "cut sets"}


def run(reasoner: Reasoner, options: argparse.Namespace) -> int:
    if options.each:
        return _each(reasoner, options)
    statuses, page = set[int](), None
    if options.report:
        from reasoner.cli.report import Page

        page = Page(reasoner, options.report, options.files, options.evidence)

    def answer(query: Clause) -> None:
        statuses.add(OK)
        for answers, text in (_json if options.json else _text)(reasoner, query, options):
            sys.stdout.write(text + "\n")
            statuses.add(exit_status(answers))
            if page and answers:
                page.add(answers[0])
        sys.stdout.flush()

    queries = [as_query(text) for text in options.queries]
    reasoner.load(*options.files, evidence=options.evidence, on_query=answer, queries=queries)
    if page:
        page.write()
    if not statuses:
        print("reasoner: nothing was asked; add `?- query.` to a file, or use -q", file=sys.stderr)
    return max(statuses, default=OK)


def _each(reasoner: Reasoner, options: argparse.Namespace) -> int:
    from reasoner.cases.columns import Cases
    from reasoner.cases.sheet import write_answers

    asked = [as_query(text) for text in options.queries]
    reasoner.load(*options.files, evidence=options.evidence, queries=asked)
    if not (queries := asked or reasoner.journal.queries):
        raise InputError("nothing was asked", hint="add `?- query.` to a file, or use -q")
    for query in queries:
        reasoner.slips.of_query(query)
    cases = Cases(reasoner.base, options.each, reasoner.slips.warn)
    return OK if write_answers(reasoner.inquiry, queries, cases, options.mode, sys.stdout, sys.stderr) else NO_ANSWER


def _text(reasoner: Reasoner, query: Clause, options: argparse.Namespace) -> Iterator[tuple[list[Answer], str]]:
    from reasoner.shell.queries import query_lines

    for answers, lines in query_lines(reasoner, query, options.mode, why=options.why):
        for name, ranking in _rankings(reasoner, answers[0], options) if answers else ():
            lines += [line(f"{HEADINGS[name]}, for the tight bounds:", "heading", 2), *ranking.details()]
        yield answers, plain(lines)


def _rankings(reasoner: Reasoner, answer: Answer, options: argparse.Namespace) -> Iterator[tuple[str, Any]]:
    """They are about the tight bounds, whatever the mode."""
    for name in (name for name in HEADINGS if getattr(options, name)):
        yield name, getattr(reasoner, name)(answer.query, *[options.limit] * (name == "cut_sets"))


def _json(reasoner: Reasoner, query: Clause, options: argparse.Namespace) -> Iterator[tuple[list[Answer], str]]:
    endings: dict[tuple[int, ...], tuple[Answer, str]] = {}  # like instances share all but their query

    ranked = any(getattr(options, name) for name in HEADINGS)

    def encoded(answer: Answer) -> str:
        if options.why or ranked:
            fields = reasoner.why(answer, brief=True).as_json() if options.why else answer.as_json()
            rankings = _rankings(reasoner, answer, options) if answer is answers[0] else ()
            return json.dumps(fields | {name: ranking.as_json() for name, ranking in rankings})
        if (key := tuple(map(id, answer[1:]))) not in endings:
            endings[key] = answer, json.dumps(answer._replace(query="").as_json()).removeprefix('{"query": ""')
        return f'{{"query": {json.dumps(answer.query)}{endings[key][1]}'

    for answers in reasoner.answers(query, MODES if options.mode == "all" else [options.mode]):
        yield answers, "\n".join(map(encoded, answers))
