"""One query in every mode, with its prior and the reason for a disagreement."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from kb.deadline import OutOfTime
from kb.language.printer import show
from kb.language.syntax import Formula
from reasoner.answer import Answer
from reasoner.explain.hunter import conditions
from reasoner.inquiry import Inquiry, as_answer
from reasoner.outcome import IMPOSSIBLE

SECONDS = 5.0  # for the prior, and again for the conditions


@dataclass
class Comparison:
    """`prior` has the tight bounds with no evidence. `hunter` says which conditions of Hunter's theorem hold."""

    answers: dict[str, Answer]
    prior: Answer | None = None
    hunter: dict[str, bool] = field(default_factory=dict)

    def __str__(self) -> str:
        from reasoner.text.answers import comparison_lines
        from reasoner.text.lines import plain

        return plain(comparison_lines(self))


def compare(inquiry: Inquiry, formula: Formula, answers: Sequence[Answer]) -> Comparison:
    comparison = Comparison({answer.mode: answer for answer in answers})
    if inquiry.is_crisp(formula):
        return comparison
    with suppress(OutOfTime):
        with inquiry.timed(SECONDS):
            grounded = inquiry.ground(formula)
            if not grounded.names:
                return comparison
            prior = inquiry.outcome(grounded.without_evidence(), "bounds")
            comparison.prior = as_answer(show(grounded.query), "bounds", prior)
        with inquiry.timed(SECONDS):
            possible = comparison.answers["bounds"].status != IMPOSSIBLE
            comparison.hunter = conditions(grounded.problem, possible, inquiry.workspace)
    return comparison
