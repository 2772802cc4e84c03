"""Answering a query with each row of a table as evidence. Equal rows are solved once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kb.language.syntax import Clause, Evidence, Formula, Op
from kb.store.base import Change, KnowledgeBase
from reasoner.cases.columns import Cases
from reasoner.inquiry import Inquiry
from reasoner.results.answer import Answer

Case = tuple[int, ...]


def answer_each(inquiry: Inquiry, queries: Sequence[Formula], cases: Cases, mode: str) -> Iterator[list[Answer]]:
    """For each row in turn, as soon as it is known, the answer to each of these ground queries."""
    known: dict[Case, list[Answer]] = {}
    for case in cases:
        inquiry.workspace.deadline.check_cancelled()
        if case not in known:
            with _assuming(inquiry.base, cases.literals(case)):
                known[case] = [inquiry.answer(query, mode) for query in queries]
        yield known[case]


@contextmanager
def _assuming(base: KnowledgeBase, literals: list[Formula]) -> Iterator[None]:
    clauses = [Clause(Evidence(each) if isinstance(each, Op) else each, None) for each in literals]
    change = Change([added for clause in clauses for added in base.asserting(clause).added])
    base.apply(change)
    try:
        yield
    finally:
        base.restore(change.inverse())
