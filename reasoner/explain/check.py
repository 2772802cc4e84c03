"""Checking a whole knowledge base: its conflicts with ways to mend them, and its likely mistakes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kb.deadline import OutOfRoom, OutOfTime
from kb.errors import InputError
from kb.grounding.relevance import Grounded
from kb.language.printer import show
from kb.language.syntax import Clause
from kb.store.survey import every_part
from reasoner.explain.mending import mend
from reasoner.explain.reasons import Reasons
from reasoner.explain.warnings import all_can_happen, idle_conditions, lookalike_definitions
from reasoner.explain.why import citations
from reasoner.inquiry import Inquiry
from reasoner.inquiry.blame import conflict_hint, message
from reasoner.inquiry.slips import Slips, every_slip
from reasoner.outcome import IMPOSSIBLE, INCONSISTENT, PARTIAL, UNSUPPORTED
from reasoner.results.answer import Citation
from reasoner.results.report import Caution, Conflict, Report

MOST_INSTANCES = 20  # of each query


def check(inquiry: Inquiry, queries: Sequence[Clause]) -> Report:
    """The constants of `queries` count as members of their sorts."""
    report, seen = Report(), set()
    warnings: dict[Any, Caution] = {}
    parts = every_part(inquiry.base, queries)
    while True:
        try:
            with inquiry.timed():
                if (found := next(parts, None)) is None:
                    break
                grounded, imagined = found
                if (key := (grounded.problem, *(id(clause) for clause, _ in grounded.instances))) not in seen:
                    seen.add(key)
                    warnings = dict(_examine(inquiry, grounded, imagined, report)) | warnings
        except (OutOfTime, OutOfRoom):
            report.complete = False
    cautions = [*warnings.values(), *(Caution(*each) for each in lookalike_definitions(inquiry.base))]
    cautions += [Caution(clause and Citation.of(clause), said) for clause, said in every_slip(inquiry.base, queries)]
    cautions += _of_queries(inquiry, queries)
    report.warnings = sorted(cautions, key=lambda each: (each[0].file or "", each[0].line or 0) if each[0] else ("", 0))
    return report


def _of_queries(inquiry: Inquiry, queries: Sequence[Clause]) -> list[Caution]:
    """What only grounding shows, such as an atom that rests on its own negation or has no weight."""
    cautions: list[Caution] = []
    slips = Slips(inquiry.base, lambda said: cautions.append(Caution(Citation.of(query), said)))
    with suppress(OutOfTime), inquiry.timed():
        for query in queries:
            try:
                found = inquiry.instances(query)
                for row in () if found.crisp else found.rows[:MOST_INSTANCES]:
                    slips.of_grounded(inquiry.ground(found.instance(row)))
            except InputError as error:
                slips.tell([(None, f"this cannot be answered: {error.message}")])
    return cautions


def _examine(inquiry: Inquiry, grounded: Grounded, imagined: bool, report: Report) -> Iterator[tuple[Any, Caution]]:
    """Add the part's conflicts to the report, and yield its warnings, each with a key that tells repeats."""
    bare = grounded.without_evidence()
    bare = replace(bare, problem=bare.problem._replace(mechanisms=()), choices=())  # no constraint rests on one
    if all_can_happen(grounded.problem, inquiry.workspace):
        return
    outcome = inquiry.solve(bare.problem, "bounds")
    if outcome.status in (PARTIAL, UNSUPPORTED):
        report.complete = False
        yield outcome.note, Caution(None, f"a part could not be checked: {message(outcome, bare, 'bounds')}")
    elif outcome.status == INCONSISTENT:
        for conflict in _conflicts(inquiry, bare):
            if imagined:
                said = "as soon as this applies to anything, no distribution satisfies:"
                yield (
                    tuple(conflict.statements),
                    Caution(conflict.statements[0], "\n".join([said, *map(str, conflict[0])])),
                )
            elif all(conflict.statements != known.statements for known in report.conflicts):
                report.conflicts.append(conflict)
    else:
        for index in idle_conditions(bare.problem, inquiry.workspace):
            clause, statement = grounded.instances[index]
            condition = show(statement.formula.parts[-1]) if getattr(statement.formula, "symbol", "") == "|" else ""
            said = f"the condition {condition + ' ' * bool(condition)}is forced to probability 0, so this says nothing"
            yield id(clause), Caution(Citation.of(clause), said)
        if grounded.evidence and (outcome := inquiry.solve(grounded.problem, "bounds")).status == IMPOSSIBLE:
            yield (said := message(outcome, grounded, "bounds")), Caution(None, said)


def _conflicts(inquiry: Inquiry, grounded: Grounded) -> Iterator[Conflict]:
    """Conflicts that share no statement, until what is left is consistent."""
    while (outcome := inquiry.solve(grounded.problem, "bounds")).status == INCONSISTENT:
        reasons = Reasons(inquiry, grounded, "bounds", replace(outcome, support=frozenset(outcome.noted)))
        involved = reasons.indexes(reasons.weighed)
        advice = mend(inquiry, grounded, involved) + conflict_hint(grounded, involved)
        yield Conflict(citations(reasons.because), advice.strip())
        grounded = grounded.keeping(sorted(set(range(len(grounded.instances))) - set(involved)))
