"""Answering a query with each row of a table as evidence. Equal rows are solved once, and a network's in batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from kb.analysis.kinds import DEFINED
from kb.deadline import OutOfTime
from kb.ground.problem import Problem
from kb.language.printer import show
from kb.language.syntax import Clause, Evidence, Formula, Op, atoms, negation
from reasoner.cases.columns import Cases
from reasoner.inquiry import Inquiry, as_answer
from reasoner.outcome import APPROXIMATE, EXACT
from reasoner.results.answer import Answer

BATCH = 4096  # rows
BATCHED_FROM = 16  # different rows; fewer are answered one by one, and so exactly

Case = tuple[int, ...]


def answer_each(inquiry: Inquiry, queries: Sequence[Formula], cases: Cases, mode: str) -> Iterator[list[Answer]]:
    """For each row in turn, as soon as it is known, the answer to each of these ground queries."""
    known: dict[Case, list[Answer | None]] = {}
    batchers = [_Batcher(inquiry, query, cases) for query in queries] if mode == "bounds" else []
    rows = iter(cases)
    while chunk := list(islice(rows, BATCH)):
        fresh = [case for case in dict.fromkeys(chunk) if case not in known]
        known.update({case: [None] * len(queries) for case in fresh})
        for at, batcher in enumerate(batchers if len(known) >= BATCHED_FROM and fresh else ()):
            for case, answer in batcher.answers(fresh):
                known[case][at] = answer
        for case in chunk:
            inquiry.workspace.deadline.check_cancelled()
            if None in known[case]:
                said = [Evidence(each) if isinstance(each, Op) else each for each in cases.literals(case)]
                with inquiry.base.supposing([Clause(each, None) for each in said]):
                    known[case] = [
                        found or inquiry.answer(query, mode) for found, query in zip(known[case], queries, strict=True)
                    ]
            yield [answer for answer in known[case] if answer]


class _Batcher:
    """One Problem for all rows, where the model is a network.

    There, evidence that a row would set aside is independent of the query, and changes the answer only if it is
    impossible. So the rows that get no number here are left to be answered one by one.
    """

    def __init__(self, inquiry: Inquiry, query: Formula, cases: Cases) -> None:
        self.inquiry, self.query, self.cases = inquiry, query, cases
        self._problem: Problem | None = None
        self._literals: list[list[int]] = []  # by column and code
        self._tried = False

    def answers(self, fresh: list[Case]) -> list[tuple[Case, Answer]]:
        from reasoner.independence.batches import answer_each

        outcomes = None
        with suppress(OutOfTime), self.inquiry.timed():
            if not self._tried:
                self._tried = True
                self._ground()
            if self._problem:
                observed = [tuple(filter(None, map(list.__getitem__, self._literals, case))) for case in fresh]
                outcomes = answer_each(self._problem, observed, self.inquiry.workspace)
        if outcomes is None:
            self._problem = None
            return []
        text, settled = show(self.query), (EXACT, APPROXIMATE)
        pairs = zip(fresh, outcomes, strict=True)
        return [(case, as_answer(text, "bounds", outcome)) for case, outcome in pairs if outcome.status in settled]

    def _ground(self) -> None:
        said = [literal for column in self.cases.columns for literal in column.codes]
        kinds = self.inquiry.base.program.kinds
        if (
            not said
            or self.inquiry.base.weighed
            or any(kinds[atom.predicate] != DEFINED for atom in atoms(tuple(said)))
        ):
            return
        probes = [negation(negation(literal)) for literal in said]  # so that none is taken for asserted evidence
        grounded = self.inquiry.ground(Op("|", (self.query, Op(",", tuple(probes)))))
        problem, kept = grounded.problem, len(grounded.evidence) - len(probes)
        if not problem.constraints and list(grounded.evidence[kept:]) == probes:
            literals = iter(problem.evidence[kept:])
            self._literals = [[0, *islice(literals, len(column.codes))] for column in self.cases.columns]
            self._problem = problem._replace(evidence=problem.evidence[:kept])
